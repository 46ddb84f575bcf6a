"""From a selection to its report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sentsift.arrays import Floats, Ints
from sentsift.corpus.text.tokens import Tokens
from sentsift.corpus.text.words import copy_keys, word_counts
from sentsift.errors import InputError, counted, cut
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.report import counts
from sentsift.selection.report.model import Figure, LabelSamples, Relevance, Report, Sample, Subject
from sentsift.selection.report.relevance import Yardstick
from sentsift.selection.request import Request
from sentsift.selection.retrieval.filters import Blocklist
from sentsift.selection.retrieval.perplexity import ENOUGH, coverage, holding_back, like_samples, perplexity
from sentsift.selection.retrieval.retrieval import Candidates, Retrieval
from sentsift.selection.rows import Rows, rows_of
from sentsift.selection.summary import Summary
from sentsift.selection.task import Task, redacted

SHOWN = 3
"""Samples from each of the top, the middle and the tail."""
SHOWN_LABELS = 20


@dataclass(frozen=True)
class _Side:
    """The selection, or the random rows."""

    ids: Ints
    scores: Floats
    texts: list[str]
    vectors: Floats
    sources: list[str]

    @classmethod
    def of(cls, rows: Rows, ids: Ints, scores: Floats) -> "_Side":
        return cls(ids, scores, rows.texts(ids), rows.vectors(ids), rows.provenance(ids)["source"].to_pylist())

    def samples(self, places: Sequence[int]) -> list[Sample]:
        return [
            Sample(
                id=self.ids[at], text=cut(self.texts[at], 400), score=round(self.scores[at], 6), source=self.sources[at]
            )
            for at in places
        ]

    def mean_cosine(self) -> float:
        total, count = self.vectors.sum(axis=0, dtype=np.float64), len(self.ids)
        return float((total @ total - (self.vectors**2).sum()) / max(count * (count - 1), 1))


def make_report(store: Store, subject: Subject) -> Report:
    assert subject.rows is not None
    assert subject.summary
    request = redacted(subject) if store.manifest.redacted else subject
    summary, rows = subject.summary, rows_of(store, subject.documents)
    ids = np.array([row.id for row in subject.rows], np.int64)
    if not len(ids):
        raise InputError("The selection has no rows, so there is nothing to report. Loosen a filter, and select again.")
    if not rows.has(ids) or (store.removed.contains(ids).any() and not subject.documents):
        raise InputError("The bank does not have all rows of the selection, or no longer. Select again.")
    chosen = _Side.of(rows, ids, np.array([row.score for row in subject.rows]))
    baseline = _found(rows, request, "random", len(ids))
    if not len(baseline.picks):
        raise InputError("No row of the bank passes the selection's filters any more. Select again.")
    random = _Side.of(rows, baseline.picks.ids, baseline.picks.scores.astype(np.float64))

    yardstick = Yardstick(Task.from_request(request, store), store)
    relevance = yardstick.curve(Scope(store, request.source, request.skip_source, request.where))
    fit, notes = _fit(rows, request, subject.test, summary, chosen, random)
    figures = _likeness(yardstick, chosen, random) | fit | _variety(chosen, random)
    findings, warnings = _findings(summary, figures, relevance, request)
    commoner, rarer = counts.telling_words(*Tokens.of_each(chosen.texts, random.texts))
    return Report(
        summary=summary,
        rows_read=len(ids),
        findings=[*findings, *notes],
        warnings=[*warnings, *summary.notices()],
        figures=figures,
        samples=_samples(chosen, [row.label for row in subject.rows], summary),
        random_samples=random.samples(range(min(SHOWN, len(random.ids)))),
        sources=counts.source_shares(chosen.sources, random.sources),
        scores=counts.histogram(chosen.scores, random.scores),
        lengths=counts.histogram(word_counts(chosen.texts), word_counts(random.texts)),
        removed=counts.removed(summary.removed, baseline.removed, summary.rows / len(random.ids)),
        commoner_words=commoner,
        rarer_words=rarer,
        relevance=relevance,
        map=yardstick.map((chosen.texts, chosen.vectors), (random.texts, random.vectors)),
    )


def _found(rows: Rows, request: Request, mode: str, size: int) -> Candidates:
    changes = {"mode": mode, "size": size, "neighbours": None} | ({"shares": "examples"} if mode == "random" else {})
    return Retrieval(rows, request.model_copy(update=changes)).find(size)


def _likeness(yardstick: Yardstick, *sides: _Side) -> dict[str, Figure]:
    if yardstick.bar is None:
        return {}
    shares = [float((yardstick.of(side.vectors) >= yardstick.bar).mean()) for side in sides]
    return {"relevant": _figure("Rows as relevant as the examples", shares, is_share=True, better="higher")}


def _fit(
    rows: Rows, request: Request, test: Sequence[str], summary: Summary, chosen: _Side, random: _Side
) -> tuple[dict[str, Figure], list[str]]:
    """Never on a text that the rows hold, or that they were found by."""
    corpora, unseen = [chosen.texts, random.texts], list(filter(str.strip, test))
    if test:
        seen = Blocklist([*chosen.texts, *random.texts, *(one.text for one in request.examples)], rows.store.manifest)
        unseen = list(compress(unseen, ~seen.blocks(copy_keys(unseen))))
        if not unseen:
            raise InputError("Every test text is also an example or a row. Name another file for --test, or none.")
        left_out = f", leaving out {len(test) - len(unseen):,} that are examples or rows" * (len(unseen) < len(test))
        note = f"The fit is to {counted(len(unseen), 'test text')}{left_out}."
    else:
        if split := holding_back(request, Task.from_request(request, rows.store)):
            trial, unseen = split
            modes = summary.mode, "random"
            corpora = [rows.texts(_found(rows, trial, mode, len(chosen.ids)).picks.ids) for mode in modes]
        if not (unseen and all(corpora)):
            return {}, [f"The fit was not measured. That takes {ENOUGH}, or a test set (--test)."]
        untaught = " and without the teacher" * bool(summary.teacher) + " and without reranking" * bool(request.rerank)
        note = (
            f"The fit is to {counted(len(unseen), 'held-back example')}, of rows selected again without them{untaught}."
        )
    samples, target = like_samples(corpora, unseen)
    losses, shares = ([measure(sample, target) for sample in samples] for measure in (perplexity, coverage))
    return {
        "perplexity": _figure("Perplexity of unseen task text", losses, better="lower"),
        "vocabulary": _figure("Its vocabulary covered", shares, is_share=True, better="higher"),
    }, [note]


def _variety(*sides: _Side) -> dict[str, Figure]:
    samples, _ = like_samples([side.texts for side in sides], [])
    distinct = [len(np.unique(sample.pairs())) / len(sample) for sample in samples]
    return {
        "distinct_pairs": _figure("Distinct word pairs", distinct, is_share=True),
        "mean_cosine": _figure("Mean cosine between rows", [side.mean_cosine() for side in sides]),
        "median_words": _figure("Median words in a row", [np.median(word_counts(side.texts)) for side in sides]),
    }


def _figure(title: str, values: Sequence[float], **how: object) -> Figure:
    ours, theirs = (round(float(value), 4) for value in values)
    return Figure.model_validate({"title": title, "selection": ours, "random": theirs, **how})


def _samples(chosen: _Side, labels: list[str | None], summary: Summary) -> list[LabelSamples]:
    members = defaultdict(list)
    for place in np.argsort(-chosen.scores, kind="stable").tolist():
        members[labels[place]].append(place)
    found = []
    for label, places in sorted(members.items(), key=lambda item: (-len(item[1]), item[0] or ""))[:SHOWN_LABELS]:
        top, middle, tail = (part.tolist() for part in np.array_split(places, 3))
        parts = top[:SHOWN], middle[max(0, (len(middle) - SHOWN) // 2) :][:SHOWN], tail[-SHOWN:]
        rows = summary.labels.get(label or "", summary.rows - sum(summary.labels.values()))
        top, middle, tail = map(chosen.samples, parts)
        found.append(LabelSamples(label=label, rows=rows, top=top, middle=middle, tail=tail))
    return found


def _findings(
    summary: Summary, figures: dict[str, Figure], relevance: Relevance | None, request: Request
) -> tuple[list[str], list[str]]:
    findings, warnings = [summary.auto.reason] if summary.auto else [], []
    if relevance:
        count = relevance.falls_off_at
        about = f"about {round(count, 2 - len(str(count))):,}" if count >= 100 else str(count)
        narrowed = request.source or request.skip_source or request.where
        searched = "The part of the bank that was searched" if narrowed else "The bank"
        if count:
            findings.append(f"Relevance falls off after {about} sentences. That many, together, match the examples.")
        if count < summary.rows and not request.documents:
            held = f"{about} sentences, against the {summary.rows:,} selected" if count else "no sentence matches"
            remedy = "search more sources" if narrowed else "index text that is closer to the task"
            warnings.append(
                f"{searched} holds too little that is like this task: {held}. "
                + (f"Ask for fewer, or {remedy}." if count else f"{remedy.capitalize()}.")
            )
    if (fit := figures.get("perplexity")) and fit.selection >= fit.random and summary.mode != "random":
        warnings.append(
            "These rows fit unseen task text no better than random ones. Try --mode auto, or more examples."
        )
    return findings, warnings
