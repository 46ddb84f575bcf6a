"""The scorer as a teacher: score:MODEL|TEMPLATE|LABEL=WORD|LABEL=WORD."""

import numpy as np
import torch

from sentsift.arrays import Floats, slices
from sentsift.errors import InputError
from sentsift.progress import progress
from sentsift.training.options import SCORE
from sentsift.training.scoring.questions import filled
from sentsift.training.scoring.scorer import Scorer

TEXTS_AT_ONCE = 256


class Prompted:
    """A label's word is masked in the template, and a softmax of the words' scores gives the probabilities."""

    def __init__(self, spec: str, device: str) -> None:
        model, self._template, *entries = [*spec.removeprefix(SCORE).split("|"), ""][: max(2, spec.count("|") + 1)]
        pairs = [(label.strip(), (word or label).strip()) for label, _, word in (one.partition("=") for one in entries)]
        self.name, self.labels, self._words = spec, [label for label, _ in pairs], [word for _, word in pairs]
        slotted = [self._template.count(slot) for slot in ("{text}", "{label}")] == [1, 1]
        distinct = len(set(self.labels) - {""}) == len(set(self._words) - {""}) == len(pairs) > 1
        if not (model and slotted and distinct):
            raise InputError(
                "A scoring teacher is a model, a template with {text} and {label}, and two or more labels with a word "
                'of their own each. Write it as "score:MODEL|{text} It was {label}.|positive=great|negative=terrible".'
            )
        self._scorer = Scorer(model, device)
        if len({tuple(self._scorer.vocabulary.tokenizer.encode(word).ids) for word in self._words}) < len(pairs):
            raise InputError(f"{model} reads some of the label words as the same. Give each label another.")
        frames = [self._template.replace("{label}", word) for word in self._words]
        self._room = (
            self._scorer.vocabulary.room - max(map(len, map(self._scorer.vocabulary.tokenizer.encode, frames))) - 4
        )
        if self._room < 1:
            raise InputError("The teacher's template leaves the model no room for a text. Shorten it.")
        self.probabilities(["a"])  # a word that the model cannot read is refused now

    def probabilities(self, texts: list[str]) -> Floats:
        found = [torch.empty((0, len(self.labels)))]
        with progress("Scoring", len(texts)) as advance, torch.no_grad(), self._scorer.pretrained.precision():
            for part in slices(len(texts), TEXTS_AT_ONCE):
                joined = [
                    filled(self._template, {"{text}": text, "{label}": word}, "{label}", f'the label word "{word}"')
                    for text in self._shortened(texts[part])
                    for word in self._words
                ]
                found.append(self._scorer.scores(self._scorer.copies(joined, 1), True).cpu().view(-1, len(self.labels)))
                advance(len(found[-1]))
        return np.asarray(torch.cat(found).double().softmax(dim=1))

    def _shortened(self, texts: list[str]) -> list[str]:
        """A bank's row is cut to fit, where a question would be refused."""
        starts = [text[: 20 * self._room] for text in texts]
        found = self._scorer.vocabulary.tokenizer.encode_batch(starts, add_special_tokens=False)
        return [
            text[: one.offsets[self._room][0]] if len(one) > self._room else text
            for text, one in zip(starts, found, strict=True)
        ]
