"""The speed, peak memory and size of a build, beside bare model2vec and sentence-transformers."""

import random
import shutil
import subprocess
import sys
import tempfile

from model2vec import StaticModel
from sentence_transformers import SentenceTransformer
from workbench import Workbench, header, row, timed

from sentsift import Bank

# Anonymous memory after a search of every shard, less that with only the encoder loaded. Mapped text is page cache.
_RESIDENT = """
import re, sys, numpy, pathlib
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store
def anonymous():
    return int(re.search(r"RssAnon:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
store = Store.open(pathlib.Path(sys.argv[1]))
query = store.encoder.encode(["a question about the weather"])
store.texts(numpy.array([0]))
before = anonymous()
Search(store, Scope(store), query).best(numpy.array([10]))
store.texts(numpy.array([shard.first_id for shard in store.shards]))
print((anonymous() - before) / store.rows)
"""


def model2vec_rate(bench):
    """Its best: lists already in memory, in batches whose vectors stay in the cache, and thrown away."""
    model = StaticModel.from_pretrained(bench.bank(1) / "encoder", quantize_to="float32")
    texts = bench.sentences
    model.encode(texts[:10])
    seconds, _ = timed(lambda: [len(model.encode(texts[at : at + 8192])) for at in range(0, len(texts), 8192)], 3)
    return len(texts) / seconds


def transformer_rate(bench):
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    sample = random.Random(0).sample(bench.sentences, 3000)
    model.encode(sample[:64])
    return len(sample) / timed(lambda: model.encode(sample))[0]


def main():
    bench = Workbench(__doc__)
    out, encoder, ten_million = bench.work / "bank-timed", ("--encoder", bench.bank(1)), bench.corpus(10)
    transformer = transformer_rate(bench)
    print(f"sentence-transformers MiniLM, fp32: {transformer:.0f} rows/s.")
    header(
        "Build",
        "Time",
        "Rows/s",
        "× MiniLM",
        "Bare model2vec",
        "÷ model2vec",
        "Peak memory",
        "Disk a row",
        "Memory a row",
    )
    with tempfile.TemporaryDirectory() as empty:
        cases = [
            ("1 million, cold", bench.corpus(1), (), {"SENTSIFT_CACHE": empty, "HF_HOME": empty}),
            ("1 million, encoder at hand", bench.corpus(1), encoder, {}),
            ("10 million, encoder at hand", ten_million, encoder, {}),
        ]
        for name, corpus, options, environment in cases:
            # A shared machine's speed drifts, so the peer is timed just before and just after.
            before = model2vec_rate(bench)
            run = bench.index(corpus, out, *options, **environment)
            bare = (before + model2vec_rate(bench)) / 2
            rows = len(Bank.open(out))
            rate = rows / run.seconds
            disk = sum(path.stat().st_size for path in out.rglob("*") if path.parent.name != "encoder") / rows
            memory = float(subprocess.check_output([sys.executable, "-c", _RESIDENT, out]))
            speed = (
                f"{run.seconds:.1f} s",
                f"{rate:,.0f}",
                f"{rate / transformer:.0f}",
                f"{bare:,.0f}",
                f"{rate / bare:.2f}",
            )
            row(name, *speed, f"{run.peak_bytes / 1e9:.2f} GB", f"{disk:.1f} B", f"{memory:.1f} B")
    shutil.rmtree(out)


if __name__ == "__main__":
    main()
