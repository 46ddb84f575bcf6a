"""MiniLM through onnxruntime: what the default table is made from, and what `head` is fitted on."""

import io
import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints, slices, unit
from sentsift.corpus.io.http_status import status_behind
from sentsift.encoders.folders import write_to_cache
from sentsift.encoders.hub import hub_failure
from sentsift.encoders.neural.onnx_session import cpu_session
from sentsift.errors import EncoderError
from sentsift.files import cache_folder
from sentsift.parallel import in_parallel
from sentsift.progress import progress

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
MAX_TOKENS = 128
SPECIAL_TOKENS = 2
"""[CLS] and [SEP], which count towards MAX_TOKENS."""
MAX_CHARACTERS = 10 * MAX_TOKENS
BATCH_TOKENS = 256


class MiniLM:
    """all-MiniLM-L6-v2, quantised to 8 bits. It runs on the CPU, on `workers` threads, and needs no PyTorch."""

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers
        self.tokenizer = Tokenizer.from_file(_download("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, 384) unit vectors. The model rounds to 8 bits by batch, so they depend a little on each other."""
        return self._run(self._tokenize(texts), "Fitting the encoder", " rows")

    def encode_each(self, texts: Sequence[str]) -> Floats:
        """Like `encode`, but with one text in each batch, so that a text always gets the same vector."""
        return self._run(self._tokenize(texts), "Encoding", " rows", batch_tokens=1)

    def token_vectors(self) -> Floats:
        """(vocabulary, 384): each token encoded alone. They are kept in the user's cache folder."""
        path = cache_folder() / f"minilm-{REVISION[:8]}-tokens.npy"
        try:
            vectors = np.load(path)
        except (OSError, ValueError, EOFError):
            single_tokens = [[token] for token in range(self.tokenizer.get_vocab_size())]
            vectors = self._run(single_tokens, "Encoding the vocabulary (once)", " tokens").astype(np.float16)
            buffer = io.BytesIO()
            np.save(buffer, vectors)
            write_to_cache(path, buffer.getbuffer())
        return np.asarray(vectors, np.float32)

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        beginnings = [text[:MAX_CHARACTERS] for text in texts]
        encodings = self.tokenizer.encode_batch_fast(beginnings, add_special_tokens=False)
        return [encoding.ids[: MAX_TOKENS - SPECIAL_TOKENS] for encoding in encodings]

    def _run(
        self, tokens: list[list[int]], description: str, unit_name: str, batch_tokens: int = BATCH_TOKENS
    ) -> Floats:
        """Encode lists of tokens, under a progress bar with this description and unit."""
        session = self._session  # made here, once, and not by each thread
        opening = self.tokenizer.token_to_id("[CLS]")
        closing = self.tokenizer.token_to_id("[SEP]")

        def mean_states(rows: Ints) -> Any:
            ids = np.array([[opening, *tokens[row], closing] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            return session.run(None, inputs)[0].mean(axis=1)

        batches = _batches_of_equal_length(np.array(list(map(len, tokens))), batch_tokens)
        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        with progress(description, len(tokens), unit_name) as advance:
            for rows, means in zip(batches, in_parallel(mean_states, batches, self._workers), strict=True):
                vectors[rows] = means
                advance(len(rows))
        return unit(vectors)

    @cached_property
    def _session(self) -> Any:
        return cpu_session(model_file())


def model_file(quantised: bool = True) -> Path:
    """The ONNX file, in 8 bits (23 MB) or in float32 (90 MB). It is downloaded once."""
    return Path(_download("onnx/model_quantized.onnx" if quantised else "onnx/model.onnx"))


def _batches_of_equal_length(lengths: Ints, batch_tokens: int) -> list[Ints]:
    """Group the rows so that no batch needs padding."""
    batches: list[Ints] = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        batch_rows = max(1, batch_tokens // (length + SPECIAL_TOKENS))
        batches.extend(rows[part] for part in slices(len(rows), batch_rows))
    # With short and long batches mixed, the progress bar's estimate of the time left is true.
    random.Random(0).shuffle(batches)
    return batches


def _download(file_name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(REPOSITORY, file_name, revision=REVISION)
    except Exception as error:  # the hub passes on the errors of its HTTP library
        raise EncoderError(
            f"The default encoder and head need {REPOSITORY} from huggingface.co once, but {_why_failed(error)}. "
            "Or pass --encoder with another bank or a model2vec folder, or another --teacher."
        ) from None


def _why_failed(error: Exception) -> str:
    known_cause = hub_failure(error)
    if known_cause:
        return known_cause
    status = status_behind(error)
    if status:  # the name is right, so the login or the address is not
        return f"the hub answered {status}. Check HF_TOKEN and HF_ENDPOINT"
    return f"the download failed ({type(error).__name__}). Connect to the network"
