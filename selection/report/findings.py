"""The prose of a report: findings, which state a result, and warnings, which name a problem and its remedy."""

from sentsift.selection.modes.table import MODES
from sentsift.selection.report.model import Figure, Relevance, Verdict
from sentsift.selection.request import Request
from sentsift.selection.summary import Summary


def findings_of(summary: Summary, relevance: Relevance | None) -> list[str]:
    """Why --mode auto chose its mode, and how many relevant sentences the bank has, where each is known."""
    findings = []
    if summary.auto:
        findings.append(summary.auto.reason)
    if relevance and relevance.falls_off_between and relevance.falls_off_between[1] > 0:
        # These sentences "match" in that their median relevance is the examples'. If there are none, a warning says so.
        findings.append(
            f"Relevance falls off after {_range(*relevance.falls_off_between)} sentences. "
            "That many, together, match the examples."
        )
    return findings


def fit_findings(summary: Summary, figures: dict[str, Figure], has_test: bool) -> list[str]:
    """That the fit proves nothing either way, if that is so."""
    if _verdict_on_fit(summary, figures) != "unclear":
        return []
    texts = "test texts" if has_test else "examples"
    return [f"There are too few {texts} to tell whether these rows fit the task better than random ones."]


def warnings_of(
    request: Request, summary: Summary, relevance: Relevance | None, figures: dict[str, Figure]
) -> list[str]:
    """The report's own warnings, and then those that were given when the selection was made.

    The report warns if more rows were selected than the bank can have relevant sentences, and if the verdict on the
    fit is that they predict the task's text no better than random rows do.
    """
    warnings = []
    relevant = relevance.falls_off_between if relevance else None
    # Relevance counts sentences, so it cannot be set against a number of documents.
    if relevant and _rounded_up(relevant[1]) < summary.rows and not request.documents:
        warnings.append(_too_little_relevant_text(request, relevant, summary.rows))
    if _verdict_on_fit(summary, figures) in ("level", "worse"):
        warnings.append(
            "These rows fit unseen task text no better than random ones. Try --mode auto, or more examples."
        )
    return [*warnings, *summary.notices()]


def _verdict_on_fit(summary: Summary, figures: dict[str, Figure]) -> Verdict | None:
    """None if there was no unseen text to measure it on, or if the rows are themselves random."""
    perplexity = figures.get("perplexity")
    if perplexity is None or not MODES[summary.mode].ranks_rows:
        return None
    # If the search found no more relevant rows than chance does, then it is not examples that are lacking.
    found_nothing = "relevant" in figures and figures["relevant"].verdict != "better"
    return "level" if perplexity.verdict == "unclear" and found_nothing else perplexity.verdict


def _too_little_relevant_text(request: Request, relevant: tuple[int, int], selected: int) -> str:
    if request.source or request.skip_source or request.where:
        searched = "The part of the bank that was searched"
        remedy = "search more sources"
    else:
        searched = "The bank"
        remedy = "index text that is closer to the task"
    problem = f"{searched} holds too little that is like this task"
    if relevant[1] == 0:
        return f"{problem}: no sentence matches. {remedy.capitalize()}."
    return f"{problem}: {_range(*relevant)} sentences, against the {selected:,} selected. Ask for fewer, or {remedy}."


def _range(least: int, most: int) -> str:
    """Such as "87 to 1,300", with both rounded outwards to two significant digits."""
    low = least - least % _last_significant_place(least)
    high = _rounded_up(most)
    return f"{low:,} to {high:,}" if low < high else f"about {low:,}"


def _rounded_up(count: int) -> int:
    return count + -count % _last_significant_place(count)


def _last_significant_place(count: int) -> int:
    return int(10 ** max(0, len(str(count)) - 2))
