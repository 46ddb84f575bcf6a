"""The prose of a report: findings, which state a result, and warnings, which name a problem and its remedy."""

from sentsift.selection.modes.table import MODES
from sentsift.selection.report.model import Figure, Relevance
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary


def findings_of(summary: Summary, relevance: Relevance | None) -> list[str]:
    """Why --mode auto chose its mode, and how many relevant sentences the bank has, where each is known."""
    findings = []
    if summary.auto:
        findings.append(summary.auto.reason)
    if relevance and relevance.falls_off_at > 0:
        # These sentences "match" in that their median relevance is the examples'. If there are none, a warning says so.
        findings.append(
            f"Relevance falls off after {_roughly(relevance.falls_off_at)} sentences. "
            "That many, together, match the examples."
        )
    return findings


def warnings_of(
    request: Request, summary: Summary, relevance: Relevance | None, figures: dict[str, Figure]
) -> list[str]:
    """The report's own warnings, and then those that were given when the selection was made.

    The report warns if more rows were selected than the bank has relevant sentences, and if the rows predict the
    task's text no better than random rows do.
    """
    warnings = []
    # Relevance counts sentences, so it cannot be set against a number of documents.
    if relevance and relevance.falls_off_at < summary.rows and not request.documents:
        warnings.append(_too_little_relevant_text(request, relevance.falls_off_at, summary.rows))
    perplexity = figures.get("perplexity")  # absent if there was no unseen text to measure it on
    should_beat_random = MODES[summary.mode].ranks_rows  # false for --mode random
    if should_beat_random and perplexity and perplexity.selection >= perplexity.random:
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
