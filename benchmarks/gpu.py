"""A GPU's search, encoding and training, beside the same machine's CPU and the card's own memory bandwidth."""

from functools import partial

import numpy as np
import torch
from data_folder import shuffled
from search import query_sets
from workbench import MINILM, Workbench, header, row, run_parts, timed

import sentsift
from sentsift.indexer.index.faiss_runtime import has_gpu_indexes
from sentsift.indexer.placement import Placement
from sentsift.indexer.search.gpu import ranking, resident, torch_scan
from sentsift.indexer.search.scanners import scanner_for
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store

CODE_BYTES = 64
REPEATS = 3


def timed_warm(work):
    """The median seconds of some runs after a first one, each until the GPU has finished, and the last result."""

    def finished():
        result = work()
        torch.cuda.synchronize()
        return result

    finished()
    return timed(finished, REPEATS)


def bandwidth():
    """The bytes that a copy on the card reads and writes in a second."""
    source, target = torch.randint(256, (2, 1 << 32), dtype=torch.uint8, device="cuda")
    seconds, _ = timed_warm(lambda: target.copy_(source))
    return 2 * source.nbytes / seconds


def scan_slabs(codes, table, queries, depth):
    """Scan a slab at a time and merge, as a bank does."""
    found = None
    for slab in codes.split(resident.SLAB_ROWS):
        found = ranking.merged(found, torch_scan.best_rows(slab, table, queries, depth, None), depth)
    return found


def scans(bench: Workbench) -> None:
    """Random codes stand in for a bank of a billion rows, since a scan takes as long whatever the codes are."""
    peak = bandwidth()
    print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: a copy moves {peak / 1e9:,.0f} GB/s.")
    torch.cuda.empty_cache()
    free_bytes, _ = torch.cuda.mem_get_info()
    rows = min(1_000_000_000, int(0.85 * free_bytes) // CODE_BYTES)
    codes = torch.empty((rows, CODE_BYTES), dtype=torch.uint8, device="cuda")
    for part in codes.split(1 << 24):
        part.random_(256)
    table = torch.randint(-127, 128, (16, 2), dtype=torch.int8, device="cuda")

    header("Random codes", "Queries", "Depth", "Scan", "Codes read", "Of the bandwidth")
    for count, depth in (2, 50_000), (64, 2000), (256, 1000):
        queries = torch.randint(-127, 128, (count, 4 * CODE_BYTES), dtype=torch.int8, device="cuda")
        seconds, _ = timed_warm(partial(scan_slabs, codes, table, queries, depth))
        rate = codes.nbytes / seconds
        speed = f"{seconds:.3f} s", f"{rate / 1e9:,.0f} GB/s", f"{rate / peak:.0%}"
        row(f"{rows:,}", count, f"{depth:,}", *speed)
    del codes
    torch.cuda.empty_cache()


def compare_search(name, on_cpu, on_gpu, queries, k, **options):
    def search(store):
        return Search(store, Scope(store), queries, **options).best(np.full(len(queries), k))

    cpu_seconds, cpu_hits = timed_warm(partial(search, on_cpu))
    gpu_seconds, gpu_hits = timed_warm(partial(search, on_gpu))
    shared = np.mean([np.isin(theirs.ids, ours.ids).mean() for theirs, ours in zip(cpu_hits, gpu_hits, strict=True)])
    row(name, f"{k:,}", f"{shared:.3f}", f"{cpu_seconds:.3f} s", f"{gpu_seconds:.3f} s")


def searches(bench: Workbench) -> None:
    """Whole searches of ten million rows, in which the CPU scores the candidates exactly."""
    folder = bench.bank(10)
    on_cpu = Store.open(folder)
    on_gpu = Store.open(folder, Placement(("cuda:0",)))
    seconds, _ = timed(lambda: scanner_for(on_gpu).load(on_gpu))
    print(f"\nLoading {on_gpu.rows:,} rows on the GPU takes {seconds:.1f} s.")
    averages, [sentences] = query_sets(bench, on_cpu)

    lists_on_cpu = Store.open(bench.inverted_bank(10))
    lists_on_gpu = Store.open(bench.inverted_bank(10), Placement(("cuda:0",)))
    engine = "faiss-gpu" if has_gpu_indexes() else "PyTorch"
    header("Queries", "k", "The CPU's rows found", "CPU", "GPU")
    compare_search("2 averaged", on_cpu, on_gpu, averages[0], 10_000)
    compare_search("1,000 sentences", on_cpu, on_gpu, sentences, 50)
    compare_search(f"The same, inverted index ({engine})", lists_on_cpu, lists_on_gpu, sentences, 50, sentences=True)

    examples = bench.task("sst2")[:200]
    for device in "cpu", "cuda":
        bank = sentsift.Bank.open(folder, device=device)
        seconds, _ = timed_warm(lambda bank=bank: bank.select(examples, 10_000).table)
        print(f"A default request for 10,000 rows with --device {device}: {seconds:.2f} s.")


def encoding(bench: Workbench) -> None:
    from sentence_transformers import SentenceTransformer

    texts = shuffled(bench.sentences)[:50_000]
    header("Encoding with MiniLM", "Rows a second", "Least cosine to sentence-transformers")
    library = SentenceTransformer(MINILM, device="cuda")
    library.encode(texts[:1000])
    seconds, wanted = timed(lambda: library.encode(texts, batch_size=512))
    row("sentence-transformers on the GPU, batches of 512", f"{len(texts) / seconds:,.0f}", "")
    for device, count in ("cuda", len(texts)), ("cpu", 3000):
        encoder = sentsift.load_encoder(MINILM, device=device)
        encoder.encode(texts[:1000])
        seconds, vectors = timed(partial(encoder.encode, texts[:count]))
        row(f"--device {device}", f"{count / seconds:,.0f}", f"{np.sum(vectors * wanted[:count], axis=1).min():.4f}")


def training(bench: Workbench) -> None:
    """One epoch of sst2. The time includes loading the model."""
    train = bench.task("sst2")
    test = bench.task("sst2", "test")
    header("Fine-tuning MiniLM", "Rows a second", "Accuracy")
    for device in "cuda", "cpu":
        fit = partial(sentsift.load_teacher, "fine-tune", device=device, batch_size=32)
        fit(train[:64], epochs=1)
        seconds, model = timed(partial(fit, train, epochs=1))
        found = sentsift.predict(model, test)
        accuracy = np.mean(np.array(found["label"]) == np.array(found["input_label"]))
        row(f"--device {device}", f"{len(train) / seconds:,.0f}", f"{100 * accuracy:.1f}")


if __name__ == "__main__":
    run_parts(__doc__, scans, searches, encoding, training)
