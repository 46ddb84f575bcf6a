"""What a report says in sentences."""

from sentsift.selection.modes.table import MODES
from sentsift.selection.report.model import Figure, Relevance
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary


def findings_of(summary: Summary, relevance: Relevance | None) -> list[str]:
    findings = []
    if summary.auto:
        findings.append(summary.auto.reason)
    if relevance and relevance.falls_off_at:
        findings.append(
            f"Relevance falls off after {_roughly(relevance.falls_off_at)} sentences. "
            "That many, together, match the examples."
        )
    return findings


def warnings_of(
    request: Request, summary: Summary, relevance: Relevance | None, figures: dict[str, Figure]
) -> list[str]:
    """The report's own warnings, and then the selection's."""
    warnings = []
    # Relevance counts sentences, so it cannot be set against a number of documents.
    if relevance and relevance.falls_off_at < summary.rows and not request.documents:
        warnings.append(_too_little_relevant_text(request, relevance.falls_off_at, summary.rows))
    perplexity = figures.get("perplexity")
    if perplexity and perplexity.selection >= perplexity.random and MODES[summary.mode].ranks_rows:
        warnings.append(
            "These rows fit unseen task text no better than random ones. Try --mode auto, or more examples."
        )
    return [*warnings, *summary.notices()]


def _too_little_relevant_text(request: Request, relevant: int, selected: int) -> str:
    if request.source or request.skip_source or request.where:
        searched = "The part of the bank that was searched"
        remedy = "search more sources"
    else:
        searched = "The bank"
        remedy = "index text that is closer to the task"
    problem = f"{searched} holds too little that is like this task"
    if relevant == 0:
        return f"{problem}: no sentence matches. {remedy.capitalize()}."
    return f"{problem}: {_roughly(relevant)} sentences, against the {selected:,} selected. Ask for fewer, or {remedy}."


def _roughly(count: int) -> str:
    """A count to two significant digits, such as "87" or "about 1,200"."""
    if count < 100:
        return str(count)
    dropped_digits = len(str(count)) - 2
    return f"about {round(count, -dropped_digits):,}"
