"""The search on a GPU, beside the same machine's CPU and the card's own memory bandwidth."""

from functools import partial

import numpy as np
import torch
from search import query_sets
from workbench import Workbench, header, row, timed

from sentsift import Bank
from sentsift.indexer.search.cpu import scan_codes
from sentsift.indexer.search.gpu import torch_scan
from sentsift.indexer.search.gpu.resident import Resident
from sentsift.indexer.search.placement import Placement
from sentsift.indexer.search.scope import Scope
from sentsift.indexer.search.search import Search
from sentsift.indexer.storage.store import Store


def warm(work, repeats=5):
    def finished():
        result = work()
        torch.cuda.synchronize()
        return result

    finished()
    return timed(finished, repeats)


def bandwidth():
    """Bytes read and written in a second of copying."""
    source, target = torch.randint(256, (2, 1 << 32), dtype=torch.uint8, device="cuda")
    return 2 * source.nbytes / warm(lambda: target.copy_(source))[0]


def scans(peak, rows=1_000_000_000):
    """Random codes stand in for a bank that large: a scan takes as long whatever they are."""
    rows = min(rows, int(0.8 * torch.cuda.mem_get_info()[0]) // 64)
    codes = torch.empty((rows, 64), dtype=torch.uint8, device="cuda")
    for part in codes.split(1 << 24):
        part.random_(256)
    table = torch.randint(-127, 128, (256, 4), dtype=torch.int8, device="cuda")
    header("Random codes", "Queries", "Depth", "Scan", "Codes read", "Of the bandwidth")
    for count, depth in (2, 50_000), (64, 2000), (256, 1000):
        queries = torch.randint(-127, 128, (count, 256), dtype=torch.int8, device="cuda")
        seconds, _ = warm(partial(torch_scan.best_rows, codes, table, queries, depth, None), 3)
        rate = codes.nbytes / seconds
        row(f"{rows:,}", count, f"{depth:,}", f"{seconds:.3f} s", f"{rate / 1e9:,.0f} GB/s", f"{rate / peak:.0%}")


def search(cpu, gpu, name, queries, k):
    scopes, counts, depth = [Scope(cpu), Scope(gpu)], np.full(len(queries), k), 5 * k + 200
    scan_times = [
        warm(lambda: scan_codes(scopes[0].parts, queries, depth), 3)[0],
        warm(lambda: Resident.of(gpu).scan(scopes[1], queries, depth), 3)[0],
    ]
    cpu_time, theirs = warm(lambda: Search(cpu, scopes[0], queries).best(counts), 3)
    gpu_time, ours = warm(lambda: Search(gpu, scopes[1], queries).best(counts), 3)
    shared = np.mean([np.isin(one.ids, other.ids).mean() for one, other in zip(theirs, ours, strict=True)])
    row(name, f"{k:,}", f"{shared:.4f}", *(f"{seconds:.3f} s" for seconds in [*scan_times, cpu_time, gpu_time]))


def searches(bench):
    folder = bench.bank(10)
    cpu, gpu = Store.open(folder), Store.open(folder, Placement(("cuda:0",)))
    print(f"Loading {gpu.rows:,} rows on it takes {timed(lambda: Resident.of(gpu))[0]:.1f} s.")
    pairs, sentences = query_sets(bench, cpu)
    header("Queries", "k", "The CPU's rows", "Scan, CPU", "Scan, GPU", "Search, CPU", "Search, GPU")
    search(cpu, gpu, "2 averaged", pairs[0], 10_000)
    search(cpu, gpu, "1,000 sentences", sentences[0], 50)
    examples = bench.task("sst2")[:200]
    times = [warm(lambda: Bank(store).select(examples, 10_000).table, 3)[0] for store in (cpu, gpu)]  # noqa: B023
    print(f"\nA default request for 10,000 rows takes {times[0]:.2f} s on the CPU and {times[1]:.2f} s on the GPU.")


def main():
    bench = Workbench(__doc__)
    peak = bandwidth()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: a copy moves {peak / 1e9:,.0f} GB/s.")
    searches(bench)
    torch.cuda.empty_cache()
    scans(peak)


if __name__ == "__main__":
    main()
