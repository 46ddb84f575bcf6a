"""What `score` returns."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sentsift.corpus.io.write import write_rows
from sentsift.errors import InputError
from sentsift.files import StrPath
from sentsift.training.scoring.summary import ScoreSummary


@dataclass(frozen=True)
class ScoredQuestions:
    """Multiple-choice questions with a model's answers."""

    table: pa.Table
    """The file's own columns, with each choice's score in `scores` and the best one's index in `prediction`."""
    summary: ScoreSummary
    """What `sentsift score --json` prints."""

    def write(self, path: StrPath) -> None:
        """Write the table to a file whose name ends in .jsonl, .parquet or .csv."""
        check_scores_format(Path(path))
        write_rows(Path(path), self.table.schema, [self.table])


def check_scores_format(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".jsonl", ".csv"):
        raise InputError(f"{path} is of no format that holds scores. End its name in .parquet, .jsonl or .csv.")
