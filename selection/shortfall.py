"""The messages that say why a selection has fewer rows than were asked for."""

from collections.abc import Mapping

from sentsift.errors import counted, listed
from sentsift.selection.summary import FILTERS, Mixture


def used_up(rows: int, size: int, bank_rows: int, removed: Mapping[str, int]) -> str:
    """Say that no more of the bank's rows pass the filters. `removed` is how many each filter took."""
    return _used_up(_only(rows, size), bank_rows, removed)


def _used_up(got: str, bank_rows: int, removed: Mapping[str, int]) -> str:
    opening = f"{got}: the bank is used up. It has {counted(bank_rows, 'row')}"
    causes = ", ".join(f"{count:,} {FILTERS[name]}" for name, count in removed.items() if count)
    if not causes:
        return f"{opening}. Index more text, or ask for fewer."
    return f"{opening}, and the filters removed {causes}. Loosen a filter, index more text, or ask for fewer."


def mixture_short(
    mixture: Mixture, size: int | None, bank_rows: int, removed: Mapping[str, int], is_used_up: bool
) -> str:
    """Say why a mixture is not full."""
    if size is not None:
        return used_up(mixture.total.rows, size, bank_rows, removed)
    got = _only_tokens(mixture)
    if is_used_up:
        return _used_up(got, bank_rows, removed)
    return f"{got}: no further candidate is short enough to fit, and no row is cut. Ask for more tokens."


def sources_full(mixture: Mixture, size: int | None, sources: list[str]) -> str:
    """Say that the cap on sources is why a mixture is not full."""
    got = _only_tokens(mixture) if size is None else _only(mixture.total.rows, size)
    return f"{got}: all the rows that are left are over --max-source-share, in {listed(sources)}. Raise it."


def too_few_confident(rows: int, size: int, pool_size: int) -> str:
    """Say that there were candidates enough, but that the teacher was sure of too few."""
    return (
        f"{_only(rows, size)}: the teacher was less confident than --min-confidence of the other candidates among "
        f"{pool_size:,}. Lower it, or ask for fewer."
    )


def too_few_of_label(rows: int, size: int, pool_size: int) -> str:
    """Say that there were candidates enough, but that the teacher gave too few the label that is kept."""
    return (
        f"{_only(rows, size)}: no more of {pool_size:,} candidates are of --keep-label. Raise --pool, or ask for fewer."
    )


def too_few_labelled(rows: int, size: int, pool_size: int) -> str:
    """Say that there were candidates enough, but that the teacher abstained on too many."""
    return (
        f"{_only(rows, size)}: the teacher gave no label to the other candidates among {pool_size:,}. "
        "Try another teacher, or ask for fewer."
    )


def _only_tokens(mixture: Mixture) -> str:
    return f"Only {mixture.total.tokens:,} of {counted(mixture.budget or 0, 'token')}"


def _only(rows: int, size: int) -> str:
    return f"Only {rows:,} of {counted(size, 'row')}"
