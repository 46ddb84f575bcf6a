"""Giving a labelling project's rows, within the operator's limits."""

from sentsift.labelling.backend import FoundRows
from sentsift.labelling.models import Wanted
from sentsift.service.context import ServiceContext
from sentsift.service.errors import OverLimitError


def found_within_limits(service: ServiceContext, name: str, wanted: Wanted) -> FoundRows:
    found = service.projects.get(name).found(wanted)
    size = sum(found.counts.values())
    if size > service.limits.max_rows:
        message = f"That is {size:,} rows, and the limit is {service.limits.max_rows:,}. Raise min_confidence."
        raise OverLimitError(message, "max_rows")
    return found
