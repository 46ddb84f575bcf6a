"""The sentence vectors that heads are fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from sentsift.arrays import Floats
from sentsift.devices import Device, model_device
from sentsift.encoders import options as model_names
from sentsift.encoders.load import load_named
from sentsift.encoders.neural import minilm
from sentsift.encoders.readability import REFUSED_UNREADABLE_SHARE, in_latin_script
from sentsift.errors import InputError
from sentsift.selection.teachers.cache import TextCache
from sentsift.selection.teachers.model_folder import folder_stamp

MAX_CHARACTERS = 1500
"""About as much of a text as a student reads."""
LOADED_MODELS = 4
"""How many models stay in memory for later teachers."""


@dataclass(frozen=True)
class SentenceVectors:
    """The unit vectors that a model gives. They are cached on disk, and the model is loaded only when one is not."""

    model: str
    """Any encoder's folder, or its name on the hub."""
    device: Device

    def of(self, texts: Sequence[str]) -> Floats:
        """An array of shape (texts, dimensions)."""
        vectors, _ = self._vectors_and_openings(texts)
        return vectors

    def openings_of(self, texts: Sequence[str]) -> Floats:
        """The state of each text's first token, which tells its form (a question of time, say) apart from its topic.

        It comes from the same pass as the vector. A model that has no such state gives no columns.
        """
        _, openings = self._vectors_and_openings(texts)
        return openings

    def download(self) -> None:
        """Load the model now, so that the first request need not wait for it."""
        self._encode(["Download it now."])

    def check_script(self, texts: Sequence[str]) -> None:
        """Refuse texts that the model would turn into noise."""
        readable = in_latin_script(texts)
        if not readable.all() and not self._is_quantised_minilm:
            readable = _load(self.model, self.device).reads(texts)
        if np.mean(~readable) >= REFUSED_UNREADABLE_SHARE:
            raise InputError(
                f"{self.model} does not know the script of these texts. Use a model such as {model_names.MULTILINGUAL}."
            )

    @property
    def size_bytes(self) -> int | None:
        """The size of the model's weights, if it is a transformer."""
        if self._is_quantised_minilm:
            return minilm.model_file().stat().st_size
        return getattr(_load(self.model, self.device), "size_bytes", None)

    @property
    def has_openings(self) -> bool:
        return self.openings_of(["A text."]).size > 0

    @property
    def _is_quantised_minilm(self) -> bool:
        """That model needs no PyTorch, and is three times as fast on a CPU."""
        return self.model == model_names.MINILM and model_device(self.device) == "cpu"

    @cached_property
    def _cache(self) -> TextCache:
        return TextCache(
            ["vectors and openings", folder_stamp(self.model, Path(self.model)), self._is_quantised_minilm]
        )

    def _vectors_and_openings(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        rows = self._cache.computed(texts, self._encode, f"Encoding with {Path(self.model).name}")
        end_of_vector = 1 + int(rows[0, 0])
        return rows[:, 1:end_of_vector], rows[:, end_of_vector:]

    def _encode(self, texts: Sequence[str]) -> Floats:
        """Each row has the vector's length, the vector and the opening. So the cache can be read without the model."""
        beginnings = [text[:MAX_CHARACTERS] for text in texts]
        if self._is_quantised_minilm:
            return np.insert(_quantised_minilm().encode_each(beginnings), 0, minilm.DIMENSIONS, axis=1)
        encoder = _load(self.model, self.device)
        # Only a transformer has openings, and isinstance would import PyTorch even for a table.
        encode = getattr(encoder, "encode_with_openings", encoder.encode)
        return np.insert(encode(beginnings), 0, encoder.dimensions, axis=1)


_load = lru_cache(LOADED_MODELS)(load_named)
_quantised_minilm = lru_cache(1)(minilm.MiniLM)
