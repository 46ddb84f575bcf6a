"""Any sentence-transformers model."""

import copy
import re
import shutil
import tempfile
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from sentsift.arrays import Floats, Ints, Mask, slices, slices_by_weight, unit
from sentsift.encoders.neural.pretrained import (
    BATCH_TOKENS,
    TOKENIZED_ROWS,
    enough_memory,
    has_bfloat16,
    loading,
    quietly,
)
from sentsift.encoders.protocol import Kind
from sentsift.encoders.static.table import known_scripts
from sentsift.errors import EncoderError
from sentsift.files import replacing
from sentsift.progress import progress

SAFE_COSINE = 0.998
_PROBES = "Is it safe?", "Rain fell on 12 of the 30 days, and the harvest (mostly barley) came in late.", "今天下雨了。"
_UNDECLARED_PROMPTS = {
    r"(.*/)?(multilingual-)?e5-(small|base|large)(-v2)?/?": {"query": "query: ", "document": "passage: "}
}
"""These models need prompts, but their files name none."""


class SentenceModel:
    """Queries are encoded in full precision, and passages in bfloat16 where that is quicker and changes little."""

    kind: ClassVar[Kind] = "transformer"

    def __init__(self, model: Any) -> None:
        self.model, self._lock = model.eval(), threading.RLock()
        self.tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._max_tokens = min(model.max_seq_length or 512, 1 << 15)

    @classmethod
    def load(cls, name: str, device: str) -> "SentenceModel":
        """Code that comes with a model is never run."""
        with loading(name):
            options: dict[str, Any] = {"trust_remote_code": False, "model_kwargs": {"dtype": torch.float32}}
            encoder = cls(SentenceTransformer(name, device=device, **options))
        config, tokenizer = encoder.model.transformers_model.config, encoder.model.tokenizer
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise EncoderError(f"The model {name} has no tokenizer files. Save its tokenizer in the same folder.")
        if config.num_labels == 1 and "SequenceClassification" in str(config.architectures):
            raise EncoderError(f"{name} scores pairs of texts, and gives no vectors. Name a sentence embedding model.")
        for pattern, prompts in _UNDECLARED_PROMPTS.items():
            if re.fullmatch(pattern, name) and not any(encoder.model.prompts.values()):
                encoder.model.prompts = dict(prompts)
        return encoder

    def save(self, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch, self._lock, quietly():
            self.model.save(scratch, create_model_card=False)
            for path in filter(Path.is_file, Path(scratch).rglob("*")):
                (target := folder / path.relative_to(scratch)).parent.mkdir(parents=True, exist_ok=True)
                with path.open("rb") as source, replacing(target) as file:
                    shutil.copyfileobj(source, file)

    @cached_property
    def dimensions(self) -> int:
        return int(self._vectors(self.model, _PROBES[:1], False).shape[1])

    def prompt(self, query: bool) -> str:
        names = ("query",) if query else ("document", "passage", "corpus")
        return next(filter(None, map(self.model.prompts.get, [*names, self.model.default_prompt_name])), "")

    def encode(self, texts: Sequence[str], *, query: bool = False) -> Floats:
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        with progress("Running the encoder", len(texts)) as advance:
            for part in slices(len(texts), TOKENIZED_ROWS):
                starts = np.array([text[: 20 * self._max_tokens] for text in texts[part]], object)
                for rows in self._batches(starts.tolist()):
                    found = self._vectors(self.model if query else self._quick, starts[rows].tolist(), query)
                    vectors[part.start + rows] = found
                    advance(len(rows))
        return vectors

    def encode_tokens(self, tokens: Ints) -> Floats:
        """Each token as a text of its own, between the model's marks."""
        frame, vectors = self.tokenizer.encode("a"), np.empty((len(tokens), self.dimensions), np.float32)
        place, marks = frame.special_tokens_mask.index(0), np.array(frame.ids)[np.array(frame.special_tokens_mask) > 0]
        with progress("Encoding the vocabulary (once)", len(tokens), " tokens") as advance, torch.inference_mode():
            for part in slices(len(tokens), BATCH_TOKENS[self.model.device.type] // 2):
                rows = np.insert(np.tile(marks, (len(tokens[part]), 1)), place, tokens[part], axis=1)
                ids = torch.from_numpy(rows).to(self.model.device)
                found = self._quick({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]
                vectors[part] = found.float().cpu().numpy()
                advance(len(ids))
        return unit(vectors)

    def reads(self, texts: Sequence[str]) -> Mask:
        return known_scripts(texts, lambda: self.tokenizer, self.model.tokenizer.unk_token_id)

    def _batches(self, texts: list[str]) -> list[Ints]:
        """Of like length and like cost. A text with no token is in none."""
        lengths = np.array(list(map(len, self.tokenizer.encode_batch_fast(texts, add_special_tokens=False))))
        order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
        weights = lengths[order].clip(max=self._max_tokens) + 2
        return [order[part] for part in slices_by_weight(weights, BATCH_TOKENS[self.model.device.type])]

    def _vectors(self, model: Any, texts: Sequence[str], query: bool) -> Floats:
        encode = model.encode_query if query else model.encode_document
        with self._lock, enough_memory():
            options = {"batch_size": len(texts), "convert_to_tensor": True, "show_progress_bar": False}
            return unit(encode(list(texts), prompt=self.prompt(query), **options).float().cpu().numpy())

    @cached_property
    def _quick(self) -> Any:
        if not has_bfloat16(self.model.device.type):
            return self.model
        with self._lock:
            halved = copy.deepcopy(self.model).to(torch.bfloat16)
        rough, true = (self._vectors(model, _PROBES, False) for model in (halved, self.model))
        return halved if (rough * true).sum(axis=1).min() >= SAFE_COSINE else self.model
