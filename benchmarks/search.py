"""Recall and speed of the search, with fetching and rescoring but no filters, beside FAISS Flat.

Flat holds every vector, which takes 10 GB of memory at ten million rows.
"""

from statistics import mean

import faiss
import numpy as np
from workbench import Workbench, header, row, timed

from sentsift.arrays import unit
from sentsift.indexer.scope import Scope
from sentsift.indexer.search import Search
from sentsift.indexer.store import Store


def flat_index(store):
    index = faiss.IndexFlatIP(store.encoder.dimensions)
    index.codes.resize(store.rows * index.code_size)  # adding in batches would double the memory as it grows
    index.ntotal = store.rows
    vectors = faiss.rev_swig_ptr(index.get_xb(), store.rows * index.d).reshape(store.rows, index.d)
    for ids in Scope(store).batches():
        vectors[ids] = store.vectors(ids)
    return index


def query_sets(bench, store):
    """Two averaged queries for each task (its two commonest labels), and 1,000 sentences from all six."""
    pairs, sentences = [], []
    for task in bench.yardstick.DOMAINS:
        examples = bench.task(task)[: bench.yardstick.EXAMPLES]
        vectors, labels = store.encoder.encode([e["text"] for e in examples]), np.array([e["label"] for e in examples])
        names, counts = np.unique(labels, return_counts=True)
        means = [vectors[labels == name].mean(axis=0) for name in names[np.argsort(-counts)[:2]]]
        pairs.append(unit(np.array(means) - store.mean))
        sentences.append(vectors[:167])
    return pairs, [np.concatenate(sentences)[:1000]]


def compare(store, flat, queries, k, repeats):
    ours, hits = timed(lambda: Search(store, Scope(store), queries).best(np.full(len(queries), k)), repeats)
    theirs, (_, truth) = timed(lambda: flat.search(queries, k), repeats)
    return ours, theirs, mean(np.isin(true, found.ids).mean() for true, found in zip(truth, hits, strict=True))


def main():
    bench = Workbench(__doc__)
    header("Rows", "Queries", "k", "Recall (worst task)", "sentsift", "FAISS Flat", "Speed-up")
    for millions in 1, 10:
        store = Store.open(bench.bank(millions))
        flat = flat_index(store)
        pairs, sentences = query_sets(bench, store)
        Search(store, Scope(store), pairs[0]).best(np.array([10, 10]))  # opens the shards
        cases = [
            ("2 averaged", pairs, 10_000, 5),
            ("2 averaged", pairs, 100_000, 1),
            ("1,000 sentences", sentences, 50, 1),
        ]
        for name, sets, k, repeats in cases:
            ours, theirs, recalls = zip(*(compare(store, flat, queries, k, repeats) for queries in sets), strict=True)
            recall = f"{mean(recalls):.4f}" + (f" ({min(recalls):.4f})" if sets[1:] else "")
            times = f"{mean(ours):.2f} s", f"{mean(theirs):.2f} s", f"{mean(theirs) / mean(ours):.1f}×"
            row(f"{millions} million", name, f"{k:,}", recall, *times)
        del flat


if __name__ == "__main__":
    main()
