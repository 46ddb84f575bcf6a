"""From a selection to its report."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sentsift.corpus.text.tokens import Tokens
from sentsift.corpus.text.words import word_counts
from sentsift.errors import InputError
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.storage.store import Store
from sentsift.selection.exclusion_room import with_room_for
from sentsift.selection.modes.table import BASELINE_MODE
from sentsift.selection.record_rows import rows_of
from sentsift.selection.report import counts
from sentsift.selection.report.figures import relevance_figures, variety_figures
from sentsift.selection.report.findings import findings_of, fit_findings, warnings_of
from sentsift.selection.report.fit import fit_to_held_back, fit_to_test
from sentsift.selection.report.model import LabelSamples, Report, SelectedRow, Subject
from sentsift.selection.report.relevance import RelevanceScale
from sentsift.selection.report.sides import Side, readable_places, select_again
from sentsift.selection.rows import Rows
from sentsift.selection.summary import Summary
from sentsift.selection.task import Task, redacted

SHOWN_ROWS = 3
"""How many samples are shown of the random rows, and of each label's top, middle and tail."""
SHOWN_LABELS = 20


def make_report(store: Store, subject: Subject) -> Report:
    """Compare a selection of this bank with as many random rows. The subject must have its rows and summary."""
    assert subject.rows is not None
    assert subject.summary is not None
    summary = subject.summary
    store = with_room_for(subject, store)
    request = redacted(subject) if store.manifest.redacted else subject
    rows = rows_of(store, subject.documents, subject.records)

    selected = _rows_to_read(rows, subject.rows, subject.documents)
    chosen = Side.read(rows, np.array([row.id for row in selected]), np.array([row.score for row in selected]))
    baseline = select_again(rows, request, BASELINE_MODE, len(chosen))
    if len(baseline.picks) == 0:
        raise InputError("No row of the bank passes the selection's filters any more. Select again.")
    random_picks = baseline.picks[readable_places(rows, baseline.picks.ids)]
    random = Side.read(rows, random_picks.ids, random_picks.scores.astype(np.float64))

    task = Task.from_request(request, store)
    scale = RelevanceScale(task, store)
    relevance = scale.curve(Scope(store, request.source, request.skip_source, request.where))
    if subject.test:
        fit = fit_to_test(rows, request, subject.test, chosen, random)
    else:
        fit = fit_to_held_back(rows, request, task, summary, len(subject.rows))
    figures = relevance_figures(scale, chosen, random) | fit.figures | variety_figures(rows, chosen, random)
    commoner_words, rarer_words = counts.telling_words(*Tokens.of_each(chosen.texts, random.texts))
    return Report(
        summary=summary,
        rows_read=len(chosen),
        findings=[
            *findings_of(summary, relevance),
            fit.note,
            *fit_findings(summary, figures, has_test=bool(subject.test)),
        ],
        warnings=warnings_of(request, summary, relevance, figures),
        figures=figures,
        samples=_samples_by_label(chosen, [row.label for row in selected], summary),
        random_samples=random.samples(range(min(SHOWN_ROWS, len(random)))),
        sources=counts.source_shares(chosen.sources, random.sources),
        scores=counts.histogram(chosen.scores, random.scores),
        lengths=counts.histogram(word_counts(chosen.texts), word_counts(random.texts)),
        removed=counts.removed(summary.removed, baseline.removed, scale=summary.rows / len(baseline.picks)),
        commoner_words=commoner_words,
        rarer_words=rarer_words,
        relevance=relevance,
        map=scale.map(chosen, random),
    )


def _rows_to_read(rows: Rows, selected: Sequence[SelectedRow], documents: bool) -> list[SelectedRow]:
    if not selected:
        raise InputError("The selection has no rows, so there is nothing to report. Loosen a filter, and select again.")
    ids = np.array([row.id for row in selected], np.int64)
    # A document goes by the id of its first sentence, and outlives the removal of that sentence.
    if not rows.has(ids) or (not documents and rows.store.removed.contains(ids).any()):
        raise InputError("The bank does not have all rows of the selection, or no longer. Select again.")
    return [selected[place] for place in readable_places(rows, ids)]


def _samples_by_label(chosen: Side, labels: list[str | None], summary: Summary) -> list[LabelSamples]:
    """Samples of the labels that have most rows. `labels` holds the label of each row of `chosen`."""
    places_by_label: dict[str | None, list[int]] = defaultdict(list)
    for place in np.argsort(-chosen.scores, kind="stable").tolist():
        places_by_label[labels[place]].append(place)
    largest_first = sorted(places_by_label, key=lambda label: (-len(places_by_label[label]), label or ""))
    unlabelled_rows = summary.rows - sum(summary.labels.values())

    samples = []
    for label in largest_first[:SHOWN_LABELS]:
        top, middle, tail = np.array_split(places_by_label[label], 3)
        middle_start = max(0, (len(middle) - SHOWN_ROWS) // 2)
        samples.append(
            LabelSamples(
                label=label,
                rows=summary.labels.get(label or "", unlabelled_rows),
                top=chosen.samples(top[:SHOWN_ROWS]),
                middle=chosen.samples(middle[middle_start : middle_start + SHOWN_ROWS]),
                tail=chosen.samples(tail[-SHOWN_ROWS:]),
            )
        )
    return samples
