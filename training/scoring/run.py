"""The part of a scoring that needs PyTorch: loading the models, training them and running them."""

import json
import shutil
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash

from sentsift.arrays import slices_by_weight
from sentsift.devices import model_device
from sentsift.encoders.neural.runtime import BATCH_TOKENS, explaining_out_of_memory, seeded
from sentsift.encoders.neural.templates import Passage
from sentsift.files import cache_folder, write_whole
from sentsift.progress import progress
from sentsift.selection.teachers.model_folder import folder_stamp
from sentsift.training.scoring.accuracy import ChoiceScores
from sentsift.training.scoring.finetune import fine_tune
from sentsift.training.scoring.options import ScoringOptions
from sentsift.training.scoring.rankers import ClassifierRanker, MaskingRanker, Ranker, score_choices
from sentsift.version import TRAINING_VERSION

SCORE_DECIMALS = 4


class RankerScores(NamedTuple):
    masking: ChoiceScores
    classifier: ChoiceScores | None
    """None unless that baseline was asked for."""


@dataclass(frozen=True)
class ScoringRun:
    """The work of one call of `score`. Each question is given as the passages of its choices."""

    model_name: str
    options: ScoringOptions
    questions: list[list[Passage]]
    training_questions: list[list[Passage]]
    training_labels: list[int]

    def scores(self, save: Path | None) -> RankerScores:
        """Score the questions, after any training. The masked language model is written to the folder `save`."""
        device = model_device(self.options.device)
        with seeded(self.options.seed, device), explaining_out_of_memory("--batch-size"):
            masking = self._train_and_score(MaskingRanker(self.model_name, device, self.options), save)
            classifier = None
            if self.options.baseline:
                classifier = self._train_and_score(ClassifierRanker(self.model_name, device), save=None)
        return RankerScores(masking, classifier)

    def _train_and_score(self, ranker: Ranker, save: Path | None) -> ChoiceScores:
        # This comes first because it refuses a question that cannot be scored, before time is spent on training.
        parts = self._parts(ranker)
        if self.training_questions:
            fine_tune(ranker, self.training_questions, self.training_labels, self.options)
        if save:
            ranker.pretrained.save(save, whole_length=True)

        resume_folder = self._resume_folder()
        precision = ranker.pretrained.precision(quick=True) if self.options.quick else nullcontext()
        scores: ChoiceScores = []
        with progress("Scoring", len(self.questions), " questions") as advance, torch.no_grad(), precision:
            for part in parts:
                part_scores = self._score_part(ranker, part, resume_folder)
                scores += part_scores
                advance(len(part_scores))
        if resume_folder:
            shutil.rmtree(resume_folder, ignore_errors=True)
        return scores

    def _parts(self, ranker: Ranker) -> list[slice]:
        """Cut the questions into runs that take about equal work."""
        costs = np.array([ranker.cost(question) for question in self.questions])
        batch_tokens = BATCH_TOKENS[ranker.pretrained.model.device.type]
        return slices_by_weight(costs, ranker.batches_per_part * batch_tokens)

    def _resume_folder(self) -> Path | None:
        """Where finished parts are kept until the end, for a run that is interrupted. One that trains starts over."""
        if self.training_questions:
            return None
        model_stamp = folder_stamp(self.model_name, Path(self.model_name))
        identity = [TRAINING_VERSION, model_stamp, self.options.model_dump(), self.questions]
        return cache_folder() / "scores" / xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())

    def _score_part(self, ranker: Ranker, part: slice, resume_folder: Path | None) -> ChoiceScores:
        if resume_folder is None:
            return _rounded_scores(ranker, self.questions[part])
        path = resume_folder / f"{part.start}-{part.stop}.json"
        if path.exists():
            stored: ChoiceScores = json.loads(path.read_bytes())
            return stored
        scores = _rounded_scores(ranker, self.questions[part])
        with suppress(OSError):  # a read-only home folder only rules out resuming
            resume_folder.mkdir(parents=True, exist_ok=True)
            write_whole(path, json.dumps(scores).encode())
        return scores


def _rounded_scores(ranker: Ranker, questions: list[list[Passage]]) -> ChoiceScores:
    return [scores.double().round(decimals=SCORE_DECIMALS).tolist() for scores in score_choices(ranker, questions)]
