"""Answering a file of multiple-choice questions. Whatever can be refused is refused before PyTorch is loaded."""

import os
from itertools import compress
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from sentsift.arrays import Hashes
from sentsift.corpus.io.write import check_writable
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.copies import copy_keys
from sentsift.devices import need_pytorch
from sentsift.errors import InputError, counted, listed, warn
from sentsift.files import StrPath
from sentsift.selection.inputs import sources_of
from sentsift.training.scoring.accuracy import ChoiceScores, best_choices, measure_accuracy
from sentsift.training.scoring.files import read_questions
from sentsift.training.scoring.options import TRAINING_OPTIONS, ScoringKeywords, ScoringOptions
from sentsift.training.scoring.questions import Question
from sentsift.training.scoring.result import ScoredQuestions
from sentsift.training.scoring.summary import ScoreSummary

MIN_LABELS_TO_EXPECT_A_ZERO = 10
"""If there are this many labels and none is 0, they probably count from 1."""


def score(
    questions: Any,
    model: StrPath,
    *,
    train: Any = None,
    save: StrPath | None = None,
    **options: Unpack[ScoringKeywords],
) -> ScoredQuestions:
    """Rank each question's choices with a masked language model, zero-shot or after fine-tuning it.

    Args:
        questions: A path, a table or a list of dicts, with a premise, choices and perhaps a label in each row.
        model: A masked language model, by its name on the Hugging Face hub or its folder.
        train: Labelled questions to fine-tune the model on first, given like `questions`.
        save: A new folder for the fine-tuned model.
        **options: The options of `sentsift score`, such as `target`, `ngrams`, `template` and `probe`.

    Returns:
        An object with the rows and their scores as `table`, the accuracy in `summary`, and `write(path)`.

    Example:
        >>> questions = [{"premise": "the film was", "choices": ["good", "not bad"], "label": 0}]
        >>> scored = sentsift.score(questions, "masked-model")
        >>> scored.table.column_names
        ['premise', 'choices', 'label', 'scores', 'prediction']
        >>> scored.summary.chance
        0.5
    """
    reading, remaining = ExampleOptions.split_from(options)
    scoring = ScoringOptions.from_keywords(remaining)
    save_folder = Path(save) if save else None
    if train is None:
        _refuse_training_options(scoring, save_folder)
    if save:
        _check_new_folder(save)
    need_pytorch("Scoring")

    tested = read_questions(sources_of(questions, "questions"), reading)
    labels = [question.label for question in tested.questions]
    if (scoring.probe or scoring.baseline) and all(label is None for label in labels):
        raise InputError("--probe and --baseline measure accuracy, which takes labels. Name them with --label-field.")
    training, warnings = _training_questions(train, tested.questions, reading)
    template = None if scoring.probe else (scoring.template or tested.template)

    from sentsift.training.scoring.run import ScoringRun

    run = ScoringRun(
        model_name=os.fspath(model),
        options=scoring,
        questions=[question.passages(template, scoring.scored_part) for question in tested.questions],
        training_questions=[question.passages(template, scoring.scored_part) for question in training],
        training_labels=[question.label for question in training if question.label is not None],
    )
    scores, classifier_scores = run.scores(save_folder)

    replaced_columns = [name for name in ("scores", "prediction") if name in tested.table.schema.names]
    warnings += _warnings_about(scores, labels, replaced_columns)
    warn(warnings)
    measured = measure_accuracy(scores, labels)
    baseline = measure_accuracy(classifier_scores, labels) if classifier_scores else None
    summary = ScoreSummary(
        model=run.model_name,
        template=template,
        target=scoring.scored_part,
        ngrams=scoring.ngrams,
        rows=len(scores),
        labelled=measured.labelled if measured else 0,
        accuracy=measured.accuracy if measured else None,
        interval=measured.interval if measured else None,
        chance=measured.chance if measured else None,
        trained_on=len(training),
        head_accuracy=baseline.accuracy if baseline else None,
        gives_away=measured.gives_answers_away() if measured and scoring.probe else None,
        warnings=warnings,
    )
    table = tested.table.drop_columns(replaced_columns)
    table = table.append_column("scores", [scores])
    table = table.append_column("prediction", [best_choices(scores)])
    return ScoredQuestions(table, summary)


def _refuse_training_options(scoring: ScoringOptions, save_folder: Path | None) -> None:
    given = sorted(scoring.model_fields_set & TRAINING_OPTIONS)
    if save_folder:
        given.append("save")
    if given:
        raise InputError(f"These are for a model that is trained here: {listed(given)}. Pass --train FILE.")


def _check_new_folder(save: StrPath) -> None:
    folder = Path(save)
    check_writable(folder / "config.json")
    is_empty_folder = folder.is_dir() and not any(folder.iterdir())
    if folder.exists() and not is_empty_folder:
        raise InputError(f"{save} exists and is not empty. Name a new folder for --save.")


def _training_questions(
    train: Any, tested: list[Question], reading: ExampleOptions
) -> tuple[list[Question], list[str]]:
    """The questions of `train` that have a label and are not among those to be scored, and any warning."""
    if train is None:
        return [], []
    given = read_questions(sources_of(train, "train"), reading).questions
    is_tested = np.isin(_content_hashes(given), _content_hashes(tested))
    kept = [question for question in compress(given, ~is_tested) if question.label is not None]
    if not kept:
        raise InputError("Every question of --train has no label, or is also one that is scored. Name another file.")
    if len(kept) == len(given):
        return kept, []
    left_out = counted(len(given) - len(kept), "training question")
    return kept, [f"Left out {left_out} with no label, or also among those scored."]


def _content_hashes(questions: list[Question]) -> Hashes:
    """Hashes that are equal for copies of a question, whatever the order of its choices."""
    return copy_keys([" ".join([question.premise, *sorted(question.choices)]) for question in questions]).whole


def _warnings_about(scores: ChoiceScores, labels: list[int | None], replaced_columns: list[str]) -> list[str]:
    warnings = []
    tied = [choice_scores for choice_scores in scores if choice_scores.count(max(choice_scores)) > 1]
    if tied:
        ties = counted(len(tied), "question")
        warnings.append(f"The model cannot tell the best choices of {ties} apart, and took the first.")
    known_labels = [label for label in labels if label is not None]
    if len(known_labels) >= MIN_LABELS_TO_EXPECT_A_ZERO and 0 not in known_labels:
        warnings.append("No label is 0. If they count from 1, the accuracy is wrong.")
    if replaced_columns:
        warnings.append(f"The file's own columns were replaced: {listed(replaced_columns)}.")
    return warnings
