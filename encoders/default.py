"""The encoder for some text when none is named."""

from collections.abc import Sequence

from sentsift.corpus.text.scripts import is_multilingual
from sentsift.devices import Device, has_pytorch
from sentsift.encoders import options
from sentsift.encoders.readability import check_readable
from sentsift.encoders.static.table import TokenTable

FIT_ROWS = 20_000
"""The size of the sample that the default table is fitted on."""
MULTILINGUAL_FIT_ROWS = 10_000
"""The multilingual model is twice as deep, so its table is fitted on half as many rows."""
QUICK_FIT_ROWS = 10_000
"""How many rows a quick fit takes an excerpt of."""


def default_transformer(sample: Sequence[str]) -> str:
    """The name of the English MiniLM, or of the multilingual one if the sample needs it and it can be run."""
    if is_multilingual(sample) and has_pytorch("sentence_transformers"):
        return options.MULTILINGUAL
    return options.MINILM


def default_table(
    sample: Sequence[str], device: Device, workers: int | None = None, fitted: bool = True, quick: bool = False
) -> tuple[TokenTable, str]:
    """Distil the default transformer into a token table. Returns the table, and a name that describes it.

    The table is fitted on the sample, unless that is too small or `fitted` is false. A `quick` fit of the English
    table reads only excerpts, and takes a third of the time.
    """
    # These import SciPy, which is slow to import and not needed with a named encoder.
    from sentsift.encoders.distil.source_models import load_source_model
    from sentsift.encoders.distil.tables import MIN_FIT_ROWS, fitted_table, general_table

    model_name = default_transformer(sample)
    source = load_source_model(model_name, sample, device, workers)
    name = "MiniLM table"
    if model_name != options.MINILM:
        name = "multilingual MiniLM table"
        sample = sample[:MULTILINGUAL_FIT_ROWS]
    general = general_table(source)
    check_readable(general, sample)  # so that a refusal comes before the slow part
    if len(sample) < MIN_FIT_ROWS or not fitted:
        return general, name
    is_quick = quick and model_name == options.MINILM
    if is_quick:
        sample = sample[:QUICK_FIT_ROWS]
    return fitted_table(source, sample, quick=is_quick), f"{name}, fitted on {len(sample):,} rows"
