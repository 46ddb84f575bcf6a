"""Running a shipped model on the CPU, without PyTorch."""

from pathlib import Path

import numpy as np
from scipy.special import softmax

from sentsift.arrays import Floats, batches_of_like_length, slices
from sentsift.encoders.neural.onnx_session import cpu_session
from sentsift.parallel import in_parallel
from sentsift.progress import progress
from sentsift.selection.teachers.model_folder import (
    TOKENIZER_FILE,
    ModelRecord,
    checked_file,
    damaged_file,
    read_tokenizer,
)
from sentsift.selection.teachers.onnx.files import IDS, MASK, MODEL_FILE

BATCH_TOKENS = 256
TOKENIZED_ROWS = 1 << 14
CHARACTERS_A_TOKEN = 20
"""A text is cut to this many characters for each token that is read, so that a huge one is not tokenized whole."""


class OnnxClassifier:
    """Threads may share one."""

    def __init__(self, folder: Path, record: ModelRecord) -> None:
        self.name = str(folder)
        self.labels = record.labels
        path = checked_file(folder / MODEL_FILE, record)
        self.size_bytes = path.stat().st_size

        self._tokenizer = read_tokenizer(folder)
        padding = self._tokenizer.padding
        truncation = self._tokenizer.truncation
        if padding is None or truncation is None:
            raise damaged_file(folder / TOKENIZER_FILE)
        self._padding_id = padding["pad_id"]
        self._max_characters = CHARACTERS_A_TOKEN * truncation["max_length"]
        self._tokenizer.no_padding()

        self._session = cpu_session(path)

    def probabilities(self, texts: list[str]) -> Floats:
        logits = np.empty((len(texts), len(self.labels)))
        with progress("Running the model", len(texts)) as advance:
            for part in slices(len(texts), TOKENIZED_ROWS):
                beginnings = [text[: self._max_characters] for text in texts[part]]
                tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(beginnings)]
                batches = batches_of_like_length(np.array(list(map(len, tokens))), BATCH_TOKENS)
                token_batches = ([tokens[row] for row in rows] for rows in batches)
                for rows, batch_logits in zip(batches, in_parallel(self._logits, token_batches), strict=True):
                    logits[part.start + rows] = batch_logits
                    advance(len(rows))
        return np.asarray(softmax(logits, axis=1))

    def _logits(self, tokens: list[list[int]]) -> Floats:
        lengths = np.array(list(map(len, tokens)))
        is_token = np.arange(max(1, lengths.max())) < lengths[:, None]
        ids = np.full(is_token.shape, self._padding_id, np.int64)
        ids[is_token] = np.concatenate(tokens)
        return np.asarray(self._session.run(None, {IDS: ids, MASK: is_token.astype(np.int64)})[0])
