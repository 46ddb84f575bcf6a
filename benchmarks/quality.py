"""In-domain share and perplexity ratio of every mode, beside random rows and DSIR, on the yardstick's six tasks."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import geometric_mean, mean

import numpy as np
from scipy import sparse
from workbench import Workbench, header, row

from sentsift import Bank

MODES = ["blend", "per-sentence", "label-average", "all-average", "random"]


def dsir_features(texts):
    from data_selection.hashed_ngram_dsir import get_ngram_counts

    return sparse.csr_array(np.array(list(map(get_ngram_counts, texts)), np.int16))


def dsir_selectors(sentences, size):
    """DSIR's own features and estimator. The bank's features are made once, where its package would for each task."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        batches = (sentences[start : start + 1000] for start in range(0, len(sentences), 1000))
        features = sparse.vstack(list(pool.map(dsir_features, batches))).astype(np.float32)

    def log_shares(counts):
        totals = counts.sum(axis=0, dtype=np.float64)
        return np.log(totals / totals.sum() + 1e-8)

    def selector(noise):
        def select(examples):
            weights = features @ (log_shares(dsir_features([e["text"] for e in examples])) - log_shares(features))
            weights += noise * np.random.default_rng(0).gumbel(size=len(weights))
            return [sentences[place] for place in np.argsort(-weights)[:size]]

        return select

    return {"DSIR": selector(1), "DSIR, top-k": selector(0)}


def grown_bank(bench):
    """A bank of 15 rows, too few to fit the encoder on, to which the million is then appended."""
    folder = bench.work / "bank-grown"
    if not (folder / "manifest.json").exists():
        Bank.from_texts(bench.sentences[:15], folder)
    bank = Bank.build(bench.corpus(1), folder, append=True)
    examples = bench.task("sst2")[: bench.yardstick.EXAMPLES]
    found, exact = (bank.select(examples, 10_000, mode="all-average", exact=e).table["id"] for e in (False, True))
    print(f"Grown from 15 rows: all-average shares {np.isin(exact, found).mean():.4f} of its rows with --exact.")
    return bank


def main():
    bench = Workbench(__doc__, tune="score blend alone, on training rows that are not examples; never on test text")
    yardstick, bank = bench.yardstick, Bank.open(bench.bank(1))

    def ours(mode, bank=bank):
        return lambda examples: bank.select(examples, yardstick.ROWS, mode=mode).table["text"].to_pylist()

    selectors = {mode: ours(mode) for mode in MODES[: 1 if bench.args.tune else None]}
    if not bench.args.tune:
        selectors["blend, bank grown from 15 rows"] = ours("blend", grown_bank(bench))
        selectors |= dsir_selectors(bench.sentences, yardstick.ROWS)
    header("Selection", "In-domain share", "Perplexity ratio", *yardstick.DOMAINS)
    for name, select in selectors.items():
        scores = []
        for task, domains in yardstick.DOMAINS.items():
            train = bench.task(task)
            examples = train[: yardstick.EXAMPLES]
            seen = {example["text"] for example in examples}
            judged = [r for r in train if r["text"] not in seen] if bench.args.tune else bench.task(task, "test")
            scores.append(yardstick.score(select(examples), [r["text"] for r in judged], domains))
        shares, ratios = ([score[key] for score in scores] for key in ("in_domain", "perplexity_ratio"))
        each = (f"{share:.2f} / {ratio:.2f}" for share, ratio in zip(shares, ratios, strict=True))
        row(name, f"{mean(shares):.3f}", f"{geometric_mean(ratios):.3f}", *each)


if __name__ == "__main__":
    main()
