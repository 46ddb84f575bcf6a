"""What `encoder distil` does: from a model's name and a corpus to a saved table."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sentsift.corpus.text.sample import sampled
from sentsift.encoders.distil.source_models import load_source_model
from sentsift.encoders.distil.tables import MIN_FIT_ROWS, fitted_table, general_table
from sentsift.encoders.folders import unfinished_folder
from sentsift.encoders.options import DistilOptions
from sentsift.encoders.readability import check_readable
from sentsift.errors import warn


class DistilRun(NamedTuple):
    dimensions: int
    fitted_rows: int
    """How many rows the table was fitted on, which is 0 for a general table."""


def distil_table(model: str, batches: Iterable[pa.Table] | None, out: Path, options: DistilOptions) -> DistilRun:
    """Save a table of the model in `out`, fitted on a sample of the batches' `text` if there is enough of it."""
    with unfinished_folder(out):
        sample = [text for text in sampled(batches or [], options.rows, seed=options.seed) if text.strip()]
        source = load_source_model(model, sample, options.device)
        table = general_table(source, options.dimensions)
        warn(check_readable(table, sample))
        fitted_rows = 0
        if len(sample) >= min(MIN_FIT_ROWS, options.rows):
            table = fitted_table(source, sample, options.dimensions)
            fitted_rows = len(sample)
        elif batches is not None:
            warn(f"The table is not fitted: that takes {MIN_FIT_ROWS:,} rows, and the corpus has {len(sample):,}.")
        table.save(out)
    return DistilRun(table.dimensions, fitted_rows)
