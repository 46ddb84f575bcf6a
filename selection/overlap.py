"""How much of their commonest vocabulary some corpora share (Gururangan et al. 2020, arXiv 2004.10964)."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from sentsift.arrays import Floats, Ints
from sentsift.corpus.options import ExampleKeywords, ExampleOptions
from sentsift.corpus.text.sample import sampled
from sentsift.corpus.text.tokens import Tokens
from sentsift.errors import InputError, listed, warn
from sentsift.files import StrPath, printable, short_names
from sentsift.indexer.search.scope import matches
from sentsift.options import one_or_many
from sentsift.progress import progress
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import is_bank, text_batches
from sentsift.selection.selector import Selector

TOP_WORDS = 10_000
SAMPLE_ROWS = 50_000
SAMPLE_BYTES = 8 << 20
MAX_CORPORA = 60
TITLE = "Shared among the commonest words, %"


class Overlap(BaseModel):
    """Two square tables, with a row and a column for each of the corpora."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    names: list[str]
    shares: list[list[float]]
    """For each two corpora, the share of their commonest words that both have."""
    top_words: list[list[int]]
    """How many of their commonest words were compared."""

    def plot(self, path: StrPath) -> None:
        """Draw the shares as a heat map.

        Args:
            path: A name that ends in .png, .svg or .pdf.

        Example:
            >>> import warnings
            >>> with warnings.catch_warnings(action="ignore", category=sentsift.SentsiftWarning):
            ...     sentsift.overlap("corpus/cook.txt", "corpus/sail.txt").plot("overlap.png")
        """
        from sentsift.selection.report.heatmap import heat_map  # matplotlib is slow to import

        heat_map(self.names, self.shares, TITLE, Path(path))


@dataclass(frozen=True)
class _Corpus:
    name: str
    read_sample: Callable[[], list[str]]
    """It is called only once all the corpora have been checked."""


def overlap(*corpora: Any, source: str | Sequence[str] | None = (), **options: Unpack[ExampleKeywords]) -> Overlap:
    """Measure how many of their 10,000 commonest words each two corpora share. Stop words do not count.

    Args:
        *corpora: Each is given like the examples of `Bank.select`. A bank, its folder or a client stands for each of
            its sources. There must be from 2 to 60 in all.
        source: Of a bank, take only the sources with these names. Wildcards are allowed.
        **options: How to read files: `text_field`, `format` and `encoding`.

    Returns:
        The corpora's `names`, and the table of `shares`. Its `plot(path)` draws a heat map.

    Example:
        A corpus with under 10,000 distinct words gets a warning, which is silenced here.

        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=sentsift.SentsiftWarning):
        ...     found = sentsift.overlap(["The red fox saw a red hen."], ["The red dog saw a cat."])
        >>> found.names
        ['corpus 1', 'corpus 2']
        >>> found.shares[0][0]
        1.0
    """
    compared = _corpora_to_compare(corpora, one_or_many(source), ExampleOptions.from_keywords(options))
    words = []
    with progress("Sampling", len(compared), " corpora") as advance:
        for corpus in compared:
            words.append(_content_words(corpus))
            advance(1)
    shares, top_words = _compare(words)

    names = short_names([corpus.name for corpus in compared])
    small = [name for name, distinct in zip(names, top_words.diagonal(), strict=True) if distinct < TOP_WORDS]
    if small:
        warn([f"Under {TOP_WORDS:,} distinct words, so fewer are compared in their cells: {listed(small)}."])
    return Overlap(names=names, shares=shares.round(4).tolist(), top_words=top_words.tolist())


def _corpora_to_compare(arguments: Sequence[Any], patterns: Sequence[str], reading: ExampleOptions) -> list[_Corpus]:
    corpora: list[_Corpus] = []
    has_bank = False
    for number, argument in enumerate(arguments, start=1):
        is_path = isinstance(argument, str | os.PathLike)
        if is_path and is_bank(argument):
            argument = Bank.open(argument)
        if isinstance(argument, Selector):
            has_bank = True
            corpora += _sources_of(argument, patterns)
        else:
            name = printable(argument) if is_path else f"corpus {number}"
            corpora.append(_Corpus(name, partial(_read_sample, argument, reading, name)))

    if patterns and not has_bank:
        raise InputError("--source chooses among the sources of a bank, and none is named. Leave it out.")
    if not 2 <= len(corpora) <= MAX_CORPORA:
        raise InputError(
            f"An overlap is of 2 to {MAX_CORPORA} corpora, and these are {len(corpora):,}. A folder or a pattern "
            "counts as one. Name each file, or choose among a bank's sources with --source."
        )
    return corpora


def _sources_of(bank: Selector, patterns: Sequence[str]) -> list[_Corpus]:
    """Those of a bank's sources that have rows and match a pattern, if there are any patterns."""
    names = list(dict.fromkeys(source.name for source in bank.info().sources if source.rows))
    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            raise InputError(f'No source of the bank matches "{pattern}". Its sources are: {listed(names)}.')
    if patterns:
        names = [name for name in names if any(matches(name, pattern) for pattern in patterns)]
    return [_Corpus(name, partial(bank.backend.sample, name, SAMPLE_ROWS)) for name in names]


def _read_sample(texts: Any, reading: ExampleOptions, name: str) -> list[str]:
    return sampled(text_batches(texts, reading, name), SAMPLE_ROWS, SAMPLE_BYTES)


def _content_words(corpus: _Corpus) -> pa.Array:
    """The words of a sample of the corpus, in their order, without stop words, numbers and signs."""
    texts = corpus.read_sample()
    (tokens,) = Tokens.of_each(texts)
    is_content = tokens.are_content_words()[tokens.numbers]
    if not is_content.any():
        cause = "no words but stop words" if any(text.strip() for text in texts) else "no text"
        raise InputError(f"{corpus.name} has {cause}. Leave it out.")
    return tokens.vocabulary.take(tokens.numbers[is_content])


def _compare(words: list[pa.Array]) -> tuple[Floats, Ints]:
    """The `shares` and the `top_words` of an `Overlap`, both (corpora, corpora), from each corpus's words.

    The larger of two corpora is cut to the size of the smaller, so that both have the same chance to show a word.
    """
    sizes = [len(corpus_words) for corpus_words in words]
    numbered = pa.concat_arrays(words).dictionary_encode()
    word_numbers = np.split(np.asarray(numbered.indices), np.cumsum(sizes)[:-1])
    # Words are numbered as they first appear, so breaking ties by number would favour the first corpus.
    alphabetical_ranks = np.asarray(pc.rank(numbered.dictionary), np.int64) - 1
    tie_breakers = np.random.default_rng(0).random(len(alphabetical_ranks))[alphabetical_ranks]

    commonest = [_commonest(numbers, tie_breakers) for numbers in word_numbers]
    shares = np.eye(len(words))
    top_words = np.diag([len(corpus_words) for corpus_words in commonest])
    for smaller, larger in combinations(np.argsort(sizes).tolist(), 2):
        of_smaller = commonest[smaller]
        of_larger = _commonest(word_numbers[larger][: sizes[smaller]], tie_breakers)
        count = min(len(of_smaller), len(of_larger))
        top_words[smaller, larger] = top_words[larger, smaller] = count
        shares[smaller, larger] = shares[larger, smaller] = np.isin(of_smaller[:count], of_larger[:count]).mean()
    return shares, top_words


def _commonest(word_numbers: Ints, tie_breakers: Floats) -> Ints:
    """Up to TOP_WORDS distinct words, commonest first. `tie_breakers` holds a number below one for each word."""
    counts = np.bincount(word_numbers)
    present = np.flatnonzero(counts)
    order = np.argsort(-counts[present] - tie_breakers[present])
    return present[order[:TOP_WORDS]]
