"""A masked language model that labels a text by how well each label's word fits into a template."""

import numpy as np
import torch

from sentsift.arrays import Floats, slices
from sentsift.encoders.neural.masked_scorer import MaskedScorer
from sentsift.encoders.neural.templates import fill_template
from sentsift.errors import InputError
from sentsift.progress import progress

TEXTS_AT_ONCE = 256
SPARE_TOKENS = 4
"""Left free, because a text may take a few more tokens inside the template than it does alone."""
MAX_CHARACTERS_PER_TOKEN = 20
"""A text is first cut at this many characters for each token that fits, so that a huge one is never tokenized."""


class PromptedTeacher:
    """Each label's word is masked in the template, and a softmax of the words' scores gives the probabilities."""

    def __init__(self, name: str, model: str, template: str, label_words: dict[str, str], device: str) -> None:
        self.name = name
        self.labels = list(label_words)
        self._words = list(label_words.values())
        self._template = template
        self._scorer = MaskedScorer(model, device)
        self._tokenizer = self._scorer.vocabulary.tokenizer

        tokenized_words = {tuple(self._tokenizer.encode(word).ids) for word in self._words}
        if len(tokenized_words) < len(self._words):
            raise InputError(f"{model} reads some of the label words as the same. Give each label another.")
        template_tokens = max(len(self._tokenizer.encode(template.replace("{label}", word))) for word in self._words)
        self._text_tokens = self._scorer.vocabulary.max_text_tokens - template_tokens - SPARE_TOKENS
        if self._text_tokens < 1:
            raise InputError("The teacher's template leaves the model no room for a text. Shorten it.")
        self.probabilities(["a"])  # This refuses now a word that the model cannot read.

    def probabilities(self, texts: list[str]) -> Floats:
        scores = [torch.empty((0, len(self.labels)))]
        with progress("Scoring", len(texts)) as advance, torch.no_grad(), self._scorer.pretrained.precision():
            for part in slices(len(texts), TEXTS_AT_ONCE):
                batch = texts[part]
                scores.append(self._word_scores(batch))
                advance(len(batch))
        return np.asarray(torch.cat(scores).double().softmax(dim=1))

    def _word_scores(self, texts: list[str]) -> torch.Tensor:
        """The mean log-probability of the tokens of each label's word, of shape (texts, labels)."""
        prompts = [
            fill_template(self._template, {"{text}": text, "{label}": word}, "{label}", f'the label word "{word}"')
            for text in self._shortened(texts)
            for word in self._words
        ]
        return self._scorer.scores(prompts, averaged=True).cpu().view(-1, len(self.labels))

    def _shortened(self, texts: list[str]) -> list[str]:
        """Cut each text to fit the model. The scorer refuses a long text, but one long row must not end a selection."""
        beginnings = [text[: MAX_CHARACTERS_PER_TOKEN * self._text_tokens] for text in texts]
        encodings = self._tokenizer.encode_batch(beginnings, add_special_tokens=False)
        shortened = []
        for text, encoding in zip(beginnings, encodings, strict=True):
            end = len(text)
            if len(encoding) > self._text_tokens:
                end, _ = encoding.offsets[self._text_tokens]
            shortened.append(text[:end])
        return shortened
