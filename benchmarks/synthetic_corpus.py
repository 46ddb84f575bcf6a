"""Growing a corpus by joining the first half of one of its sentences to the second half of another."""

from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from data_folder import read_lines

SPARE_PERCENT = 10
"""Some of the joined sentences are repeats, so this many more are made than are wanted."""
MAX_FILE_FACTOR = 100
"""A grown file is made in memory, so a larger corpus has several for each source. They share a few lines."""

_TEXT = pa.large_string()


def grow_corpus(files: list[Path], folder: Path, factor: int) -> None:
    """Write `factor` times each file's lines into the folder. A file that is already there is left alone."""
    folder.mkdir(exist_ok=True)
    unfinished = folder / ".partial"
    for seed, (factor_so_far, path) in enumerate(product(range(0, factor, MAX_FILE_FACTOR), files)):
        grown = folder / (path.name.replace(".", f"-{factor_so_far}.", 1) if factor_so_far else path.name)
        if grown.exists():
            continue
        with pa.output_stream(str(unfinished), compression="zstd") as stream:
            stream.write(_grown_content(read_lines(path), min(MAX_FILE_FACTOR, factor - factor_so_far), seed))
        unfinished.rename(grown)


def _grown_content(sentences: list[str], factor: int, seed: int) -> pa.Buffer:
    """The bytes of a file of distinct lines: the sentences themselves, and then the joined ones."""
    wanted_rows = len(sentences) * factor
    drawn_rows = wanted_rows * (100 + SPARE_PERCENT) // 100
    heads, tails = _halves(sentences)
    head_numbers, tail_numbers = np.random.default_rng(seed).integers(len(sentences), size=(2, drawn_rows))
    joined = pc.binary_join_element_wise(heads.take(head_numbers), tails.take(tail_numbers), pa.scalar("", _TEXT))
    originals = pa.array([f"{sentence}\n" for sentence in sentences], _TEXT)
    lines = pc.unique(pa.chunked_array([originals, joined]))[:wanted_rows]
    # Arrow stores strings end to end, and each of these ends in a newline, so the array's buffer is the file.
    _, _, content = lines.buffers()
    content_bytes = pc.sum(pc.binary_length(lines)).as_py()
    return content[:content_bytes]


def _halves(sentences: list[str]) -> tuple[pa.Array, pa.Array]:
    """Each sentence's first and second half. The second has a space before each word, and a newline at the end."""
    heads = []
    tails = []
    for sentence in sentences:
        words = sentence.split()
        middle = (len(words) + 1) // 2
        heads.append(" ".join(words[:middle]))
        tails.append("".join(f" {word}" for word in words[middle:]) + "\n")
    return pa.array(heads, _TEXT), pa.array(tails, _TEXT)
