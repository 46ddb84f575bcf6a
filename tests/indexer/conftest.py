import numpy as np
import pytest
import toys

from sentsift import Bank
from sentsift.indexer.build import fit_index
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search


@pytest.fixture(scope="session")
def inverted_path(tmp_path_factory, corpus, encoder):
    """The rows and shards of `bank_path`, with an inverted index. A test that changes it must copy it first."""
    folder = tmp_path_factory.mktemp("inverted") / "bank"
    Bank.build(corpus, folder, encoder=encoder, shard_rows=5000, index="ivf")
    return folder


@pytest.fixture
def quick_tuning(monkeypatch):
    """Tune an inverted index on few queries. It is for tests that do not measure the recall of a tuned search."""
    monkeypatch.setattr(fit_index, "TRIAL_QUERIES", 30)


@pytest.fixture(scope="session")
def sentence_queries(encoder):
    """The vectors of 100 sentences that are not in the corpus."""
    return toys.vectors(encoder, (example["text"] for example in toys.examples(*toys.TOPICS, count=25)))


@pytest.fixture(scope="session")
def sentence_recall(sentence_queries):
    """Measure what share of an exact search's rows the first so many sentence queries find in a store."""

    def measure(store, count, queries=100):
        vectors = sentence_queries[:queries]
        counts = np.full(len(vectors), count)
        found = Search(store, Scope(store), vectors, sentences=True).best(counts)
        exact = Search(store, Scope(store), vectors, exact=True).best(counts)
        return np.mean([np.isin(true.ids, hits.ids).mean() for hits, true in zip(found, exact, strict=True)])

    return measure
