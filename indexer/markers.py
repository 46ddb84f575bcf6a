"""Marker files, which let an interrupted command skip the work that it has already done."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from sentsift.files import write_whole

Outcome = TypeVar("Outcome", bound=BaseModel)


def once(marker: Path, outcome_type: type[Outcome], work: Callable[[], Outcome]) -> Outcome:
    """Do the work and store its outcome in the marker, or return the outcome that the marker already holds.

    The marker is written last and whole, so if it exists, so do the files that the work wrote.
    """
    if marker.exists():
        return outcome_type.model_validate_json(marker.read_bytes())
    outcome = work()
    write_whole(marker, outcome.model_dump_json().encode())
    return outcome
