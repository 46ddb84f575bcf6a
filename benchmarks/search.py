"""Recall and speed of the search, with fetching and rescoring but no filters, beside FAISS Flat.

Flat holds every vector, which takes 10 GB of memory at ten million rows.
"""

import os
import shutil
from statistics import mean

import faiss
import numpy as np
from workbench import header, row, run_parts, timed

from sentsift.arrays import unit
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store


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


def search(store, queries, k, **options):
    return [hits.ids for hits in Search(store, Scope(store), queries, **options).best(np.full(len(queries), k))]


def recall(truth, found):
    return mean(np.isin(true, ids).mean() for true, ids in zip(truth, found, strict=True))


def compare(store, flat, queries, k, repeats):
    ours, found = timed(lambda: search(store, queries, k), repeats)
    theirs, (_, truth) = timed(lambda: flat.search(queries, k), repeats)
    return ours, theirs, recall(truth, found)


def reindexed(bench, name, *options):
    """The ten million rows with another index. The files that stay the same are shared."""
    if not (folder := bench.work / f"bank-10m-{name}").exists():
        partial = shutil.copytree(bench.bank(10), bench.work / "partial", copy_function=os.link)
        print(f"reindex {' '.join(options)} took {bench.run('reindex', partial, *options).seconds:.0f} s.")
        partial.rename(folder)
    return Store.open(folder)


def indexes(bench):
    """Each kind of index on ten million rows."""
    stores = {
        "flat": Store.open(bench.bank(10)),
        "ivf": reindexed(bench, "ivf", "--index", "ivf"),
        "flat, halved": reindexed(bench, "halved", "--code-bytes", "32"),
    }
    flat, (pairs, [queries]) = flat_index(stores["flat"]), query_sets(bench, stores["flat"])
    averages, k = np.concatenate(pairs), 50
    true_averages = flat.search(averages, 10_000)[1]
    theirs, (_, truth) = timed(lambda: flat.search(queries, k))
    header("Index", "Bytes a row", "1,000 sentences: recall", "Time", "× Flat", "Averaged: recall", "Time for two")
    row("FAISS Flat", f"{flat.code_size:,}", "", f"{theirs:.1f} s", "", "", "")
    for name, store in stores.items():
        averaged = recall(true_averages, search(store, averages, 10_000))
        two = mean(timed(lambda store=store, pair=pair: search(store, pair, 10_000))[0] for pair in pairs)
        ours, found = timed(lambda store=store: search(store, queries, k, sentences=True), 3 if store.lists else 1)
        figures = f"{recall(truth, found):.3f}", f"{ours:.1f} s", f"{theirs / ours:.1f}×"
        row(name, round(store.info().index_bytes / store.rows), *figures, f"{averaged:.3f}", f"{two:.2f} s")

    vectors = faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * flat.d).reshape(-1, flat.d)
    peer = faiss.index_factory(flat.d, "IVF4096,SQ4", faiss.METRIC_INNER_PRODUCT)
    peer.train(vectors[::50])
    peer.add(vectors)
    rescored = faiss.IndexRefine(peer, flat)
    rescored.k_factor = 2
    for peer.nprobe in 64, 128, 256, 512:
        for name, index, size in [("", peer, 0), (", rescored", rescored, flat.code_size)]:
            seconds, (_, found) = timed(lambda index=index: index.search(queries, k))
            figures = f"{recall(truth, found):.3f}", f"{seconds:.1f} s", f"{theirs / seconds:.1f}×"
            averaged = f"{recall(true_averages, index.search(averages, 10_000)[1]):.3f}"
            row(f"FAISS IVF4096,SQ4, {peer.nprobe} lists{name}", peer.code_size + 8 + size, *figures, averaged, "")
        if recall(truth, found) >= 0.95:
            break


def sizes(bench):
    """The default index on one and ten million rows."""
    header("Rows", "Queries", "k", "Recall (worst task)", "sentsift", "FAISS Flat", "Speed-up")
    for millions in 1, 10:
        store = Store.open(bench.bank(millions))
        flat = flat_index(store)
        pairs, sentences = query_sets(bench, store)
        search(store, pairs[0], 10)  # opens the shards
        cases = [
            ("2 averaged", pairs, 10_000, 5),
            ("2 averaged", pairs, 100_000, 1),
            ("1,000 sentences", sentences, 50, 1),
        ]
        for name, sets, k, repeats in cases:
            ours, theirs, recalls = zip(*(compare(store, flat, queries, k, repeats) for queries in sets), strict=True)
            found = f"{mean(recalls):.4f}" + (f" ({min(recalls):.4f})" if sets[1:] else "")
            times = f"{mean(ours):.2f} s", f"{mean(theirs):.2f} s", f"{mean(theirs) / mean(ours):.1f}×"
            row(f"{millions} million", name, f"{k:,}", found, *times)
        del flat


if __name__ == "__main__":
    run_parts(__doc__, sizes, indexes)
