"""In-domain share and perplexity ratio of every mode, beside random rows and DSIR, on the yardstick's six tasks."""

from collections.abc import Callable
from functools import partial

import numpy as np
from data_folder import Rows, texts_of
from dsir import Dsir
from workbench import Workbench, header, holds_bank, row, selected_texts
from yardstick import SELECTED_ROWS, TASK_DOMAINS, mean_over_tasks

from sentsift import Bank

MODES = ["blend", "per-sentence", "label-average", "all-average", "random"]
STARTING_ROWS = 15
"""A bank that starts with so few rows has too little text to fit the encoder on."""

SelectionMethod = Callable[[Rows], list[str]]
"""From a task's examples to the selected sentences."""


def chosen_by_dsir(dsir: Dsir, sentences: list[str], examples: Rows, *, resample: bool) -> list[str]:
    return [sentences[place] for place in dsir.ranking(texts_of(examples), resample=resample)[:SELECTED_ROWS]]


def grown_bank(bench: Workbench) -> Bank:
    """A bank of a few rows, to which the million is then appended. This also prints the recall of its search."""
    folder = bench.work / "bank-grown"
    if not holds_bank(folder):
        Bank.from_texts(bench.sentences[:STARTING_ROWS], folder)
    bank = Bank.build(bench.corpus(1), folder, append=True)

    examples = bench.examples("sst2")
    found_ids = bank.select(examples, SELECTED_ROWS, mode="all-average").table["id"]
    exact_ids = bank.select(examples, SELECTED_ROWS, mode="all-average", exact=True).table["id"]
    recall = np.isin(exact_ids, found_ids).mean()
    print(f"Grown from {STARTING_ROWS} rows: all-average shares {recall:.4f} of its rows with --exact.")
    return bank


def sentsift_method(bank: Bank, mode: str) -> SelectionMethod:
    return partial(selected_texts, bank, size=SELECTED_ROWS, mode=mode)


def methods_to_judge(bench: Workbench) -> dict[str, SelectionMethod]:
    bank = Bank.open(bench.bank(1))
    if bench.args.tune:
        return {"blend": sentsift_method(bank, "blend")}
    methods = {mode: sentsift_method(bank, mode) for mode in MODES}
    methods[f"blend, bank grown from {STARTING_ROWS} rows"] = sentsift_method(grown_bank(bench), "blend")
    dsir = Dsir(bench.sentences)
    methods["DSIR"] = partial(chosen_by_dsir, dsir, bench.sentences, resample=True)
    methods["DSIR, top-k"] = partial(chosen_by_dsir, dsir, bench.sentences, resample=False)
    return methods


def held_out_texts(bench: Workbench, task: str) -> list[str]:
    """The task's test text or, with --tune, its training text that is not among the examples."""
    if not bench.args.tune:
        return texts_of(bench.task(task, "test"))
    example_texts = set(texts_of(bench.examples(task)))
    return [text for text in texts_of(bench.task(task)) if text not in example_texts]


def report_method(bench: Workbench, name: str, select: SelectionMethod) -> None:
    qualities = []
    for task in TASK_DOMAINS:
        selected = select(bench.examples(task))
        qualities.append(bench.yardstick.quality(selected, task, held_out_texts(bench, task)))
    overall = mean_over_tasks(qualities)
    task_cells = [f"{quality.in_domain:.2f} / {quality.perplexity_ratio:.2f}" for quality in qualities]
    row(name, f"{overall.in_domain:.3f}", f"{overall.perplexity_ratio:.3f}", *task_cells)


def main() -> None:
    bench = Workbench(__doc__, tune="score blend alone, on training rows that are not examples; never on test text")
    methods = methods_to_judge(bench)
    header("Selection", "In-domain share", "Perplexity ratio", *TASK_DOMAINS)
    for name, select in methods.items():
        report_method(bench, name, select)


if __name__ == "__main__":
    main()
