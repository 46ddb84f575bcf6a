"""Answering a file of multiple-choice questions."""

import json
import os
import shutil
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import xxhash

from sentsift.arrays import slices_by_weight
from sentsift.corpus.io.write import check_writable, write_rows
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.words import copy_keys
from sentsift.devices import model_device, need_pytorch
from sentsift.errors import InputError, counted, listed, warn
from sentsift.files import StrPath, cache_folder, write_whole
from sentsift.progress import progress
from sentsift.selection.inputs import sources_of
from sentsift.selection.teachers.specs import stamp
from sentsift.training.scoring.files import Questions
from sentsift.training.scoring.options import ScoreSummary, Scoring
from sentsift.training.scoring.questions import Joined, Question
from sentsift.version import VERSION

if TYPE_CHECKING:
    from sentsift.training.scoring.rankers import Ranker

GIVEN_AWAY = 0.1
"""A probe that is this far above chance, and clearly above it, has found artefacts."""
PART_BATCHES = 16
_TRAINING = {"baseline", "margin", "epochs", "learning_rate", "batch_size"}


@dataclass(frozen=True)
class Scored:
    table: pa.Table
    """The file's columns, with `scores` and `prediction`."""
    summary: ScoreSummary

    def write(self, path: StrPath) -> None:
        """As .jsonl, .parquet or .csv."""
        check_table_file(Path(path))
        write_rows(Path(path), self.table.schema, [self.table])


def check_table_file(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".jsonl", ".csv"):
        raise InputError(f"{path} is of no format that holds scores. End its name in .parquet, .jsonl or .csv.")


def score(questions: Any, model: StrPath, *, train: Any = None, save: StrPath | None = None, **options: Any) -> Scored:
    """Rank each question's choices with a masked language model, zero-shot or after training on `train`.

    Questions are a path, a table or a list of dicts. The options are those of `sentsift score`.
    """
    reading, name = ExampleOptions.taken_from(options), os.fspath(model)
    asked = Scoring(**options)
    if train is None and (idle := sorted(asked.model_fields_set & _TRAINING) + ["save"] * bool(save)):
        raise InputError(f"These are for a model that is trained here: {listed(idle)}. Pass --train FILE.")
    if save:
        check_writable(Path(save, "config.json"))
    if save and Path(save).exists() and not (Path(save).is_dir() and not any(Path(save).iterdir())):
        raise InputError(f"{save} exists and is not empty. Name a new folder for --save.")
    need_pytorch("Scoring")
    tested = Questions.read(sources_of(questions, "questions"), reading)
    labels = np.array([-1 if row.label is None else row.label for row in tested.rows])
    if (asked.probe or asked.baseline) and labels.max() < 0:
        raise InputError("--probe and --baseline measure accuracy, which takes labels. Name them with --label-field.")
    template = None if asked.probe else asked.template or tested.template
    target = "hypothesis" if asked.probe else asked.target or "premise"
    taught, notes = _taught(train, tested.rows, reading)
    texts, lessons = ([row.joined(template, target) for row in rows] for rows in (tested.rows, taught))

    from sentsift.encoders.neural.pretrained import enough_memory, seeded
    from sentsift.training.scoring import rankers

    def answers(ranker: "Ranker", folder: StrPath | None = None) -> list[list[float]]:
        costs = np.array(list(map(ranker.cost, texts)))  # which refuses a text that is too long before any work
        if taught:
            rankers.train(ranker, lessons, [row.label or 0 for row in taught], asked)
        if folder:
            ranker.pretrained.save(Path(folder), whole_length=True)
        key = None if taught else [VERSION, stamp(name), asked.model_dump(), texts]
        return _scores(ranker, texts, costs, asked.quick, key)

    device, head = model_device(asked.device), None
    with seeded(asked.seed, device), enough_memory("--batch-size"):
        scores = answers(rankers.Masking(name, device, asked, averaged=target == "hypothesis"), save)
        if asked.baseline:
            head = float(np.mean((_best(answers(rankers.Classifying(name, device))) == labels)[labels >= 0]))
    replaced = [old for old in ("scores", "prediction") if old in tested.table.schema.names]
    notes += _cautions(scores, labels, replaced)
    warn(notes)
    summary = ScoreSummary(
        model=name,
        template=template,
        target=target,
        ngrams=asked.ngrams,
        rows=len(texts),
        trained_on=len(taught),
        head_accuracy=head,
        warnings=notes,
        **_accuracy(list(compress(scores, labels >= 0)), labels[labels >= 0], asked.probe),
    )
    table = tested.table.drop_columns(replaced)
    return Scored(table.append_column("scores", [scores]).append_column("prediction", [_best(scores)]), summary)


def _cautions(scores: list[list[float]], labels: np.ndarray, replaced: list[str]) -> list[str]:
    ties = sum(one.count(max(one)) > 1 for one in scores)
    cautions = {
        f"The model cannot tell the best choices of {counted(ties, 'question')} apart, and took the first.": ties,
        "No label is 0. If they count from 1, the accuracy is wrong.": (labels > 0).sum() >= 10 and 0 not in labels,
        f"The file's own columns were replaced: {listed(replaced)}.": replaced,
    }
    return list(compress(cautions, cautions.values()))


def _taught(train: Any, tested: list[Question], reading: ExampleOptions) -> tuple[list[Question], list[str]]:
    if train is None:
        return [], []
    rows = Questions.read(sources_of(train, "train"), reading).rows
    own, barred = (
        copy_keys([" ".join([row.premise, *sorted(row.choices)]) for row in one]).whole for one in (rows, tested)
    )
    kept = [row for row in compress(rows, ~np.isin(own, barred)) if row.label is not None]
    if not kept:
        raise InputError("Every question of --train has no label, or is also one that is scored. Name another file.")
    note = f"Left out {counted(len(rows) - len(kept), 'training question')} with no label, or also among those scored."
    return kept, [note] * (len(kept) < len(rows))


def _scores(ranker: "Ranker", texts: list[list[Joined]], costs: Any, quick: bool, key: Any) -> list[list[float]]:
    """With a key, each part is kept in the cache folder until the end, for a run that is interrupted."""
    import torch

    from sentsift.encoders.neural.pretrained import BATCH_TOKENS
    from sentsift.training.scoring.rankers import Masking, ranked

    work, found = cache_folder() / "scores" / xxhash.xxh3_128_hexdigest(json.dumps(key).encode()), []
    size = BATCH_TOKENS[ranker.pretrained.model.device.type] * (PART_BATCHES if isinstance(ranker, Masking) else 1)
    precision = ranker.pretrained.precision(quick=True) if quick else nullcontext()
    with progress("Scoring", len(texts), " questions") as advance, torch.no_grad(), precision:
        for part in slices_by_weight(costs, size):
            if key and (path := work / f"{part.start}-{part.stop}.json").exists():
                scores = json.loads(path.read_bytes())
            else:
                scores = [one.double().round(decimals=4).tolist() for one in ranked(ranker, texts[part])]
                with suppress(OSError):  # a read-only home folder only rules out resuming
                    if key:
                        work.mkdir(parents=True, exist_ok=True)
                        write_whole(path, json.dumps(scores).encode())
            found += scores
            advance(len(scores))
    shutil.rmtree(work, ignore_errors=True)
    return found


def _best(scores: list[list[float]]) -> np.ndarray:
    return np.array(list(map(np.argmax, scores)), np.int64)


def _accuracy(scores: list[list[float]], labels: np.ndarray, probe: bool) -> dict[str, Any]:
    from scipy.stats import binomtest

    if not scores:
        return {"labelled": 0} | dict.fromkeys(["accuracy", "interval", "chance", "gives_away"])
    right, chance = int(np.sum(_best(scores) == labels)), float(np.mean([1 / len(one) for one in scores]))
    low, high = binomtest(right, len(labels)).proportion_ci(method="wilson")
    far = bool(right / len(labels) >= chance + GIVEN_AWAY and low > chance)
    gives_away = far if probe and (far or high < chance + 1.5 * GIVEN_AWAY) else None
    return {
        "labelled": len(labels),
        "accuracy": right / len(labels),
        "interval": (low, high),
        "chance": chance,
        "gives_away": gives_away,
    }
