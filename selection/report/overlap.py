"""How much of their commonest vocabulary some corpora share (Gururangan et al. 2020, arXiv 2004.10964)."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from sentsift.arrays import Floats, Ints
from sentsift.corpus.options import ExampleOptions
from sentsift.corpus.text.sample import sampled
from sentsift.corpus.text.tokens import Tokens
from sentsift.errors import InputError, listed, warn
from sentsift.files import StrPath, printable, short_names
from sentsift.indexer.search.scope import matches
from sentsift.options import several
from sentsift.progress import progress
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import is_bank, text_batches
from sentsift.selection.selector import Selector

TOP_WORDS = 10_000
SAMPLE_ROWS, SAMPLE_BYTES = 50_000, 8 << 20
MAX_CORPORA = 60
TITLE = "Shared among the commonest words, %"


class Overlap(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    names: list[str]
    shares: list[list[float]]
    """For each two corpora, the share of their commonest words that both have."""
    top_words: list[list[int]]
    """How many of those were compared."""

    def plot(self, path: StrPath) -> None:
        """Draw a heat map as .png, .svg or .pdf."""
        from sentsift.selection.report.heatmap import heat_map

        heat_map(self.names, self.shares, TITLE, Path(path))


def overlap(*corpora: Any, **options: Any) -> Overlap:
    """Each corpus is given like the examples of `select`. A bank, its folder or a client stands for its sources.

    The options are `source` (which sources to take), `text_field`, `format` and `encoding`.
    """
    wanted, reading = several(options.pop("source", ())), ExampleOptions(**options)
    named = [one for number, corpus in enumerate(corpora, 1) for one in _parts(corpus, number, wanted, reading)]
    if wanted and not any(isinstance(one, Selector) or (_is_path(one) and is_bank(one)) for one in corpora):
        raise InputError("--source chooses among the sources of a bank, and none is named. Leave it out.")
    if not 2 <= len(named) <= MAX_CORPORA:
        raise InputError(
            f"An overlap is of 2 to {MAX_CORPORA} corpora, and these are {len(named):,}. A folder or a pattern "
            "counts as one. Name each file, or choose among a bank's sources with --source."
        )
    names, words = short_names([name for name, _ in named]), []
    with progress("Sampling", len(named), " corpora") as advance:
        for name, sample in named:
            words.append(_content_words(name, sample()))
            advance(1)
    shares, tops = _matrices(words)
    if small := [name for name, own in zip(names, tops.diagonal(), strict=True) if own < TOP_WORDS]:
        warn([f"Under {TOP_WORDS:,} distinct words, so fewer are compared in their cells: {listed(small)}."])
    return Overlap(names=names, shares=shares.round(4).tolist(), top_words=tops.tolist())


def _matrices(words: list[pa.Array]) -> tuple[Floats, Ints]:
    """Each two are compared on samples of the smaller one's size."""
    numbered, sizes = pa.concat_arrays(words).dictionary_encode(), list(map(len, words))
    numbers = np.split(np.asarray(numbered.indices), np.cumsum(sizes)[:-1])
    # Ties are broken alike in every corpus, and by nothing that favours the first.
    alphabetical = np.asarray(pc.rank(numbered.dictionary), np.int64) - 1
    luck = np.random.default_rng(0).random(len(alphabetical))[alphabetical]

    def ranked(corpus: int, size: int) -> Ints:
        counts = np.bincount(numbers[corpus][:size])
        present = np.flatnonzero(counts)
        return present[np.argsort(-counts[present] - luck[present])[:TOP_WORDS]]

    whole = [ranked(corpus, size) for corpus, size in enumerate(sizes)]
    shares, tops = np.eye(len(words)), np.diag(list(map(len, whole)))
    for small, large in combinations(np.argsort(sizes).tolist(), 2):
        other = ranked(large, sizes[small])
        top = tops[small, large] = tops[large, small] = min(len(whole[small]), len(other))
        shares[small, large] = shares[large, small] = np.isin(whole[small][:top], other[:top]).mean()
    return shares, tops


def _is_path(corpus: Any) -> bool:
    return isinstance(corpus, str | os.PathLike)


def _parts(
    corpus: Any, number: int, wanted: Sequence[str], reading: ExampleOptions
) -> list[tuple[str, Callable[[], list[str]]]]:
    if _is_path(corpus) and is_bank(corpus):
        corpus = Bank.open(corpus)
    if not isinstance(corpus, Selector):
        name = printable(corpus) if _is_path(corpus) else f"corpus {number}"
        return [(name, lambda: sampled(text_batches(corpus, reading, name), SAMPLE_ROWS, SAMPLE_BYTES))]
    names = list(dict.fromkeys(source.name for source in corpus.info().sources if source.rows))
    for pattern in wanted:
        if not any(matches(name, pattern) for name in names):
            raise InputError(f'No source of the bank matches "{pattern}". Its sources are: {listed(names)}.')
    names = [name for name in names if not wanted or any(matches(name, pattern) for pattern in wanted)]
    return [(name, partial(corpus._sample, name, SAMPLE_ROWS)) for name in names]


def _content_words(name: str, texts: list[str]) -> pa.Array:
    (tokens,) = Tokens.of_each(texts)
    telling = tokens.are_content_words()
    if not telling[tokens.numbers].any():
        cause = "no words but stop words" if any(map(str.strip, texts)) else "no text"
        raise InputError(f"{name} has {cause}. Leave it out.")
    return tokens.vocabulary.take(tokens.numbers[telling[tokens.numbers]])
