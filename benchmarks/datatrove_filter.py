"""datatrove's n-gram filter on a folder of JSON Lines, as its documentation sets it up, with a task for each core.

Usage: python datatrove_filter.py CORPUS TEST.jsonl OUT
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.text import ngrams, simplify_text


def write_index(ngram_filter: NGramsDecontFilter, test: Path, folder: Path) -> None:
    """The hashes of the questions and the answers. datatrove's own indexer needs lighteval and its downloads."""
    config = ngram_filter.config
    hashes = set()
    for line in test.read_text().splitlines():
        for text in json.loads(line).values():
            words = ngram_filter.tokenizer.word_tokenize(simplify_text(text, config.norm_config))
            hashes.update(ngram_filter.hash_func(" ".join(run)) for run in ngrams(words, config.n_grams))
    folder.mkdir(parents=True)
    np.array(list(hashes), config.hash_config.np_descr).tofile(folder / "test.index.hashes")


def main() -> None:
    corpus, test, out = map(Path, sys.argv[1:])
    ngram_filter = NGramsDecontFilter(str(out / "index"), NGramsDecontConfig(find_query_ngrams=True))
    write_index(ngram_filter, test, out / "index")
    pipeline = [JsonlReader(str(corpus)), ngram_filter, JsonlWriter(str(out / "clean"), compression=None)]
    cores = len(os.sched_getaffinity(0))
    LocalPipelineExecutor(
        pipeline, tasks=cores, workers=cores, logging_dir=str(out / "logs"), start_method="fork"
    ).run()


if __name__ == "__main__":
    main()
