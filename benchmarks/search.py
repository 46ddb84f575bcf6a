"""Recall and speed of the search, with fetching and rescoring but no filters, beside FAISS Flat.

Flat holds every vector, which takes 10 GB of memory at ten million rows.
"""

import math
import sys
from collections.abc import Iterable
from functools import partial
from statistics import mean
from typing import NamedTuple

import faiss
import numpy as np
from data_folder import texts_of
from threadpoolctl import threadpool_info
from workbench import Workbench, header, row, run_parts, seconds_of, timed
from yardstick import TASK_DOMAINS

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store

SENTENCE_QUERIES = 1000
SENTENCE_K = 50
AVERAGE_K = 10_000
LARGE_AVERAGE_K = 100_000

PEER_INDEX = "IVF4096,SQ4"
PEER_TRAINING_STRIDE = 50
PEER_PROBED_LISTS = [64, 128, 256, 512]
PEER_ID_BYTES = 8
ENOUGH_RECALL = 0.95
"""The peer probes no more lists once it has this recall for sentences, with rescoring."""


class GroundTruth(NamedTuple):
    """The queries that indexes are compared on, as (queries, dimensions), and Flat's ids for them, as (queries, k)."""

    sentences: Floats
    sentence_ids: Ints
    flat_seconds: float
    """How long Flat takes for the sentences."""
    averages: Floats
    average_ids: Ints


def query_sets(bench: Workbench, store: Store) -> tuple[list[Floats], list[Floats]]:
    """Two lists of query sets, each set as (queries, dimensions).

    The first has a set for each task: the averages of its two commonest labels. The second has a single set, of 1,000
    sentences from all six tasks.
    """
    sentences_a_task = math.ceil(SENTENCE_QUERIES / len(TASK_DOMAINS))
    average_pairs = []
    sentences = []
    for task in TASK_DOMAINS:
        examples = bench.examples(task)
        vectors = store.encoder.encode(texts_of(examples))
        labels = np.array([example["label"] for example in examples])
        names, counts = np.unique(labels, return_counts=True)
        commonest_labels = names[np.argsort(-counts)[:2]]
        averages = np.array([vectors[labels == label].mean(axis=0) for label in commonest_labels])
        average_pairs.append(unit(averages - store.mean))
        sentences.append(vectors[:sentences_a_task])
    return average_pairs, [np.concatenate(sentences)[:SENTENCE_QUERIES]]


def check_blas() -> None:
    """FAISS's OpenBLAS takes a processor that it does not know for one of 2004, and Flat is then four times as slow."""
    if any(library.get("architecture") == "Prescott" for library in threadpool_info()):
        sys.exit("Flat would not get a fair chance. Set OPENBLAS_CORETYPE to SkylakeX (AVX-512) or Haswell (AVX2).")


def flat_index(store: Store) -> faiss.IndexFlatIP:
    """An exact index of the bank's vectors."""
    check_blas()
    index = faiss.IndexFlatIP(store.encoder.dimensions)
    index.codes.resize(store.rows * index.code_size)  # adding in batches would double the memory as it grows
    index.ntotal = store.rows
    vectors = vectors_in(index)
    for ids in Scope(store).batches():
        vectors[ids] = store.vectors(ids)
    return index


def vectors_in(flat: faiss.IndexFlatIP) -> Floats:
    """A view of the index's own memory, as (rows, dimensions)."""
    return faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * flat.d).reshape(flat.ntotal, flat.d)


def search_bank(store: Store, queries: Floats, k: int, sentences: bool = False) -> list[Ints]:
    """The ids of each query's k best rows."""
    search = Search(store, Scope(store), queries, sentences=sentences)
    return [hits.ids for hits in search.best(np.full(len(queries), k))]


def search_faiss(index: faiss.Index, queries: Floats, k: int) -> Ints:
    """The ids of each query's k best rows, as (queries, k)."""
    _, ids = index.search(queries, k)
    return ids


def recall(true_ids: Iterable[Ints], found_ids: Iterable[Ints]) -> float:
    """The share of a query's true rows that were found, as a mean over the queries."""
    return mean(np.isin(true, found).mean() for true, found in zip(true_ids, found_ids, strict=True))


def report_beside_flat(
    stores: dict[str, Store], flat: faiss.IndexFlatIP, sets: list[Floats], k: int, repeats: int, sentences: bool = False
) -> None:
    """A row for each bank, with the recall, both times and their ratio, as means over the query sets."""
    flat_times, true_ids = zip(*(timed(partial(search_faiss, flat, each, k), repeats) for each in sets), strict=True)
    request = [f"{flat.ntotal / 1e6:.0f} million", f"{len(sets[0]):,} {'sentences' if sentences else 'averaged'}"]
    for name, store in stores.items():
        runs = (timed(partial(search_bank, store, each, k, sentences), max(2, repeats)) for each in sets)
        times, found_ids = zip(*runs, strict=True)
        recalls = list(map(recall, true_ids, found_ids))
        recall_cell = f"{mean(recalls):.4f} ({min(recalls):.4f})"
        speed_cells = [f"{mean(times):.2f} s", f"{mean(flat_times):.2f} s", f"{mean(flat_times) / mean(times):.1f}×"]
        row(*request, f"{k:,}", name, recall_cell, *speed_cells)


def report_size(bench: Workbench, millions: int) -> None:
    stores = {
        "Default": Store.open(bench.bank(millions)),
        "Kept vectors": Store.open(bench.reindexed(millions, "kept", "--keep-vectors")),
    }
    inverted = {
        "Inverted": Store.open(bench.inverted_bank(millions)),
        "Both": Store.open(bench.reindexed(millions, "ivf-kept", "--index", "ivf", "--keep-vectors")),
    }
    flat = flat_index(stores["Default"])
    average_pairs, sentence_sets = query_sets(bench, stores["Default"])
    for store in (stores | inverted).values():
        search_bank(store, average_pairs[0], AVERAGE_K)  # opens the shards
    report_beside_flat(stores, flat, average_pairs, AVERAGE_K, repeats=3)
    report_beside_flat(stores, flat, average_pairs, LARGE_AVERAGE_K, repeats=3)
    report_beside_flat(stores | inverted, flat, sentence_sets, SENTENCE_K, repeats=1, sentences=True)


def sizes(bench: Workbench) -> None:
    """One and ten million rows, with and without --keep-vectors, and for sentences with an inverted index too."""
    header("Rows", "Queries", "k", "Bank", "Recall (worst task)", "sentsift", "FAISS Flat", "Speed-up")
    for millions in 1, 10:
        report_size(bench, millions)


def sentence_cells(truth: GroundTruth, found_ids: Iterable[Ints], seconds: float) -> list[str]:
    """The cells for the sentences' recall, their time, and the speed-up over Flat."""
    sentence_recall = recall(truth.sentence_ids, found_ids)
    return [f"{sentence_recall:.3f}", f"{seconds:.1f} s", f"{truth.flat_seconds / seconds:.1f}×"]


def report_bank_index(name: str, store: Store, truth: GroundTruth, average_pairs: list[Floats]) -> None:
    info = store.info()
    average_recall = recall(truth.average_ids, search_bank(store, truth.averages, AVERAGE_K))
    pair_seconds = mean(seconds_of(partial(search_bank, store, pair, AVERAGE_K)) for pair in average_pairs)
    repeats = 3 if info.lists else 1
    seconds, found_ids = timed(partial(search_bank, store, truth.sentences, SENTENCE_K, sentences=True), repeats)
    row(
        name,
        round(info.index_bytes / store.rows),
        *sentence_cells(truth, found_ids, seconds),
        f"{average_recall:.3f}",
        f"{pair_seconds:.2f} s",
    )


def report_faiss_index(name: str, index: faiss.Index, bytes_a_row: int, truth: GroundTruth) -> float:
    """Print the index's row of the table, and return its recall for the sentences."""
    seconds, found_ids = timed(partial(search_faiss, index, truth.sentences, SENTENCE_K))
    average_recall = recall(truth.average_ids, search_faiss(index, truth.averages, AVERAGE_K))
    row(name, bytes_a_row, *sentence_cells(truth, found_ids, seconds), f"{average_recall:.3f}", "")
    return recall(truth.sentence_ids, found_ids)


def report_peer(flat: faiss.IndexFlatIP, truth: GroundTruth) -> None:
    """FAISS's own inverted index with more and more lists probed, alone and rescored from the whole vectors."""
    vectors = vectors_in(flat)
    peer = faiss.index_factory(flat.d, PEER_INDEX, faiss.METRIC_INNER_PRODUCT)
    peer.train(vectors[::PEER_TRAINING_STRIDE])
    peer.add(vectors)
    rescored = faiss.IndexRefine(peer, flat)
    rescored.k_factor = 2
    peer_bytes = peer.code_size + PEER_ID_BYTES
    for probed_lists in PEER_PROBED_LISTS:
        peer.nprobe = probed_lists
        name = f"FAISS {PEER_INDEX}, {probed_lists} lists"
        report_faiss_index(name, peer, peer_bytes, truth)
        rescored_recall = report_faiss_index(f"{name}, rescored", rescored, peer_bytes + flat.code_size, truth)
        if rescored_recall >= ENOUGH_RECALL:
            break


def indexes(bench: Workbench) -> None:
    """Each kind of index on ten million rows."""
    stores = {
        "flat": Store.open(bench.bank(10)),
        "ivf": Store.open(bench.inverted_bank(10)),
        "flat, halved": Store.open(bench.reindexed(10, "halved", "--code-bytes", "32")),
    }
    flat = flat_index(stores["flat"])
    average_pairs, sentence_sets = query_sets(bench, stores["flat"])
    averages = np.concatenate(average_pairs)
    average_ids = search_faiss(flat, averages, AVERAGE_K)
    sentences = sentence_sets[0]
    flat_seconds, sentence_ids = timed(partial(search_faiss, flat, sentences, SENTENCE_K))
    truth = GroundTruth(sentences, sentence_ids, flat_seconds, averages, average_ids)

    sentence_titles = [f"{SENTENCE_QUERIES:,} sentences: recall", "Time", "× Flat"]
    header("Index", "Bytes a row", *sentence_titles, "Averaged: recall", "Time for two")
    row("FAISS Flat", f"{flat.code_size:,}", "", f"{flat_seconds:.1f} s", "", "", "")
    for name, store in stores.items():
        report_bank_index(name, store, truth, average_pairs)
    report_peer(flat, truth)


if __name__ == "__main__":
    run_parts(__doc__, sizes, indexes)
