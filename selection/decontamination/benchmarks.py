"""Reading test sets as items, each of which may give several texts, as a question and its answer do."""

import os
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.io.source import Source
from sentsift.corpus.options import ExclusionOptions
from sentsift.corpus.other_files import read_excluded_texts
from sentsift.errors import InputError
from sentsift.files import printable
from sentsift.selection.inputs import check_fields_were_found, looks_like_a_path, sources_of
from sentsift.selection.request import MAX_EXCLUDED


@dataclass(frozen=True)
class Benchmarks:
    """The items of all test sets, numbered through."""

    names: list[str]
    sources: list[Source]
    texts: list[str]
    text_items: Ints
    """(texts,)"""
    item_benchmarks: Ints
    """(items,) A place in `names`."""
    item_sources: Ints
    """(items,) A place in `sources`."""
    item_lines: Ints
    """(items,)"""

    @classmethod
    def read(cls, against: object, options: ExclusionOptions) -> "Benchmarks":
        """Each path is a benchmark, even if it is a folder. Texts in memory are one."""
        sources_by_name = {name: _filled_sources(given) for name, given in _named(against).items()}
        sources = [source for own in sources_by_name.values() for source in own]
        source_benchmarks = np.repeat(np.arange(len(sources_by_name)), list(map(len, sources_by_name.values())))

        found_fields: set[str] = set()
        texts: list[str] = []
        places = []
        for number, source in enumerate(sources):
            count_before = len(texts)
            for batch in read_excluded_texts(source, options, found_fields):
                batch = batch.filter(pc.not_equal(batch["text"], pa.scalar("", batch["text"].type)))
                texts += batch["text"].to_pylist()
                places.append(np.stack([np.full(len(batch), number), batch["line"].to_numpy()]))
                if len(texts) > MAX_EXCLUDED:
                    raise InputError(f"--against has more than {MAX_EXCLUDED:,} texts, the limit. Pass a part of them.")
            if len(texts) == count_before:
                raise InputError(f"{source.name} holds no text to look for. Check that it is the right file.")
        check_fields_were_found(options, found_fields)

        (item_sources, item_lines), text_items = np.unique(np.hstack(places), axis=1, return_inverse=True)
        item_benchmarks = source_benchmarks[item_sources]
        return cls(list(sources_by_name), sources, texts, text_items.ravel(), item_benchmarks, item_sources, item_lines)


def _named(against: object) -> dict[str, object]:
    if isinstance(against, str | os.PathLike):
        return {printable(against): against}
    if isinstance(against, list | tuple) and against and all(map(_is_path, against)):
        return {printable(path): path for path in against}
    return {"against": against}


def _is_path(item: object) -> bool:
    return isinstance(item, os.PathLike) or looks_like_a_path(item)


def _filled_sources(given: object) -> list[Source]:
    sources = sources_of(given, "against", every_split=True)
    return [source for source in sources if source.size or not source.in_folder] or sources
