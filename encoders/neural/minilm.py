"""MiniLM through onnxruntime: what the default table is made from, and what `head` is fitted on."""

import io
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints, slices, unit
from sentsift.errors import EncoderError
from sentsift.files import cache_folder, write_whole
from sentsift.parallel import in_parallel
from sentsift.progress import progress

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
MAX_TOKENS = 128
BATCH_TOKENS = 256


class MiniLM:
    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers
        self.tokenizer = Tokenizer.from_file(_download("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, 384) unit vectors. Texts of one length go together, so nothing is padded."""
        return self._run(self._tokens(texts), "Fitting the encoder", " rows")

    def encode_each(self, texts: Sequence[str]) -> Floats:
        """One text at a time. The model rounds to 8 bits by batch, so only then is a vector always the same."""
        return self._run(self._tokens(texts), "Encoding", " rows", batch_tokens=1)

    def token_vectors(self) -> Floats:
        """(vocabulary, 384): each token encoded alone. Kept in the user's cache folder."""
        path = cache_folder() / f"minilm-{REVISION[:8]}-tokens.npy"
        try:
            vectors = np.load(path)
        except (OSError, ValueError, EOFError):
            tokens = [[token] for token in range(self.tokenizer.get_vocab_size())]
            vectors = self._run(tokens, "Encoding the vocabulary (once)", " tokens").astype(np.float16)
            np.save(buffer := io.BytesIO(), vectors)
            with suppress(OSError):  # a read-only home folder only costs time
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, buffer.getbuffer())
        return np.asarray(vectors, np.float32)

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        starts = [text[: MAX_TOKENS * 10] for text in texts]
        encodings = self.tokenizer.encode_batch_fast(starts, add_special_tokens=False)
        return [encoding.ids[: MAX_TOKENS - 2] for encoding in encodings]

    def _run(
        self, tokens: list[list[int]], description: str, unit_name: str, batch_tokens: int = BATCH_TOKENS
    ) -> Floats:
        session = self._session
        opening, closing = self.tokenizer.token_to_id("[CLS]"), self.tokenizer.token_to_id("[SEP]")
        lengths = np.array(list(map(len, tokens)))
        batches = [
            rows[part]
            for length in np.unique(lengths)
            for rows in [np.flatnonzero(lengths == length)]
            for part in slices(len(rows), max(1, batch_tokens // (length + 2)))
        ]
        random.Random(0).shuffle(batches)  # short and long mixed, so that the bar's estimate is true

        def run(rows: Ints) -> Any:
            ids = np.array([[opening, *tokens[row], closing] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            return session.run(None, inputs)[0].mean(axis=1)

        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        with progress(description, len(tokens), unit_name) as advance:
            for rows, means in zip(batches, in_parallel(run, batches, self._workers), strict=True):
                vectors[rows] = means
                advance(len(rows))
        return unit(vectors)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch on each core beats all cores on a batch
        options.log_severity_level = 3
        path = _download("onnx/model_quantized.onnx")
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(REPOSITORY, name, revision=REVISION)
    except Exception as error:  # the hub passes on the errors of its HTTP library
        raise EncoderError(
            f"The default encoder and head need {REPOSITORY} (23 MB) from huggingface.co once, and the download "
            f"failed ({type(error).__name__}). Connect to the network, or pass --encoder with another bank "
            "or a model2vec folder, or another --teacher."
        ) from None
