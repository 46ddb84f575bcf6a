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
        return self._cache.computed(texts, self._encode, f"Encoding with {Path(self.model).name}")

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
    def _is_quantised_minilm(self) -> bool:
        """That model needs no PyTorch, and is three times as fast on a CPU."""
        return self.model == model_names.MINILM and model_device(self.device) == "cpu"

    @cached_property
    def _cache(self) -> TextCache:
        return TextCache(["vectors", folder_stamp(self.model, Path(self.model)), self._is_quantised_minilm])

    def _encode(self, texts: Sequence[str]) -> Floats:
        if self._is_quantised_minilm:
            return _quantised_minilm().encode_each(texts)
        encoder = _load(self.model, self.device)
        # Only a transformer has a prompt for classifying, and isinstance would import PyTorch even for a table.
        encode = getattr(encoder, "encode_for_classifying", encoder.encode)
        return np.asarray(encode(texts))


_load = lru_cache(LOADED_MODELS)(load_named)
_quantised_minilm = lru_cache(1)(minilm.MiniLM)
