"""On the yardstick's six tasks: how near `auto` comes to the best mode, and what marking 20 rows brings."""

import random
from statistics import geometric_mean, mean

from workbench import Workbench, header, row

from sentsift import Bank

MODES = ["blend", "per-sentence", "label-average", "all-average"]
MARKS, SEEDS = 20, 3


def main():
    bench = Workbench(__doc__, tune="take other examples, and score on training rows; never on test text")
    yardstick, bank, count = bench.yardstick, Bank.open(bench.bank(1)), bench.yardstick.EXAMPLES
    domain_of, marked = yardstick.bank_domains(), {mode: [] for mode in MODES}

    header("Task", "auto chose", "Its perplexity ratio", "The best mode", "Its ratio", "auto over the best")
    for task, domains in yardstick.DOMAINS.items():
        train = bench.task(task)
        examples, judged = train[:count], bench.task(task, "test")
        if bench.args.tune:
            examples, judged = train[count : 2 * count], train[:count] + train[2 * count :]
        judged, ratios = [one["text"] for one in judged], {}
        for mode in MODES:
            texts = bank.select(examples, yardstick.ROWS, mode=mode).table["text"].to_pylist()
            before = yardstick.score(texts, judged, domains)
            ratios[mode], after = before["perplexity_ratio"], []
            for seed in range(SEEDS):
                marks = {"like": [], "unlike": []}
                for text in random.Random(seed).sample(texts, MARKS):
                    marks["like" if domain_of[text] in domains else "unlike"].append(text)
                again = bank.select(examples, yardstick.ROWS, mode=mode, **marks).table["text"].to_pylist()
                after.append(yardstick.score(again, judged, domains))
            marked[mode].append((before, {key: mean(score[key] for score in after) for key in before}))
        chosen, best = bank.select(examples, yardstick.ROWS, mode="auto").summary.mode, min(ratios, key=ratios.get)
        row(task, chosen, ratios[chosen], best, ratios[best], f"{ratios[chosen] / ratios[best] - 1:+.1%}")

    header("Before → after marking", "In-domain share", "Perplexity ratio", *yardstick.DOMAINS)
    for mode, tasks in marked.items():
        sides = list(zip(*tasks, strict=True))
        shares = (f"{mean(score['in_domain'] for score in side):.3f}" for side in sides)
        ratios = (f"{geometric_mean(score['perplexity_ratio'] for score in side):.3f}" for side in sides)
        each = (" → ".join(f"{score['in_domain']:.2f}" for score in pair) for pair in tasks)
        row(mode, " → ".join(shares), " → ".join(ratios), *each)


if __name__ == "__main__":
    main()
