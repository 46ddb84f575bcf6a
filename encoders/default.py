"""The encoder for some text, when none is named."""

from collections.abc import Sequence

import numpy as np

from sentsift.corpus.text.scripts import is_multilingual
from sentsift.devices import INSTALL, Device, has_pytorch
from sentsift.encoders import options
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable
from sentsift.errors import EncoderError

UNREADABLE_SHARE = 0.3
"""Text is refused if its encoder cannot read this much of it."""
FIT_ROWS = 20_000
MULTILINGUAL_ROWS = 10_000
"""That model is twice as deep, so it is fitted on half as many rows."""


def default_transformer(sample: Sequence[str]) -> str:
    return options.MULTILINGUAL if is_multilingual(sample) and has_pytorch("sentence_transformers") else options.MINILM


def default_table(
    sample: Sequence[str], device: Device, workers: int | None = None, fitted: bool = True
) -> tuple[TokenTable, str]:
    """And what to call it."""
    from sentsift.encoders.distil import tables as distil
    from sentsift.encoders.distil.source_models import teacher_named

    model, name = default_transformer(sample), "MiniLM table"
    teacher = teacher_named(model, sample, device, workers)
    if model != options.MINILM:
        name, sample = f"multilingual {name}", sample[:MULTILINGUAL_ROWS]
    general = distil.general_table(teacher)
    check_readable(general, sample)  # before the slow part
    if len(sample) < distil.MIN_FIT_ROWS or not fitted:
        return general, name
    return distil.fitted_table(teacher, sample), f"{name}, fitted on {len(sample):,} rows"


def check_readable(encoder: Encoder, sample: Sequence[str]) -> list[str]:
    """Refuse text that the encoder would turn into noise, or warn if that is only a part of it."""
    share = np.count_nonzero(~encoder.reads(sample)) / max(len(sample), 1)
    message = (
        f"The encoder cannot read {share:.0%} of the rows, which are in Chinese or another script that it does "
        f"not know. {multilingual_remedy()}"
    )
    if share >= UNREADABLE_SHARE:
        raise EncoderError(message)
    return [message] if share >= 0.01 else []


def multilingual_remedy() -> str:
    if not has_pytorch("sentence_transformers"):
        return f"{INSTALL}, and build the bank again: it then gets a multilingual encoder by itself."
    return f"Make a multilingual one with: sentsift encoder distil {options.MULTILINGUAL} CORPUS --out DIR"
