"""Sequence scoring on COPA, CommonsenseQA, HellaSwag and sst2. Accuracies are scored with --quick."""

import json
from statistics import mean

import numpy as np
import torch
from workbench import header, row, run_parts, timed

import sentsift
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.training.scoring.files import Questions
from sentsift.training.scoring.scorer import Scorer

LARGE, BASE, SMALL = "FacebookAI/roberta-large", "FacebookAI/roberta-base", "distilbert/distilroberta-base"


def rows(path, count=None):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))[:count]


def copa(bench, count=None):
    questions = Questions.read(find_sources(bench.data / "copa/test.jsonl"), ExampleOptions()).rows[:count]
    return [text for one in questions for text in one.joined("copa", "premise")], [one.label for one in questions]


def zero_shot(bench):
    header("COPA test", "Target", "N-grams", "Accuracy")
    for model, target in (LARGE, "premise"), (BASE, "hypothesis"):
        found = sentsift.score(bench.data / "copa/test.jsonl", model, target=target, quick=True).summary
        row(model, target, 1, f"{100 * found.accuracy:.1f}")
    (texts, labels), scorer = copa(bench), Scorer(BASE, "cpu")
    with torch.no_grad(), scorer.pretrained.precision(quick=True):  # the shorter runs are among the longer's copies
        each = scorer.log_probabilities(copies := scorer.copies(texts, 4)).numpy()
    for words in range(1, 5):
        scores = np.bincount(copies.texts, each * (copies.words <= words)).reshape(-1, 2)
        row(BASE, "premise", words, f"{100 * np.mean(scores.argmax(axis=1) == labels):.1f}")


def probe(bench):
    header("Probe", "Model", "Questions", "Accuracy", "95% interval", "Chance", "Gives away")
    cases = [("copa/test.jsonl", SMALL, None), ("commonsenseqa/dev.jsonl", SMALL, None)]
    for name, model, count in [*cases, *(("hellaswag/val-1000.jsonl", model, 60) for model in (SMALL, LARGE))]:
        found = sentsift.score(rows(bench.data / name, count), model, probe=True, quick=True).summary
        interval = " to ".join(f"{100 * bound:.1f}" for bound in found.interval)
        figures = f"{100 * found.accuracy:.1f}", interval, f"{100 * found.chance:.0f}"
        row(name, model, found.rows, *figures, found.gives_away)


def margin(bench):
    header(f"COPA test, {SMALL}", "Margin loss", "Classifier head")
    test, train = bench.data / "copa/test.jsonl", rows(bench.data / "copa/dev.jsonl")
    row("Zero-shot", f"{100 * sentsift.score(test, SMALL, quick=True).summary.accuracy:.1f}", "")
    for count, epochs in (50, 5), (500, 1):
        found = sentsift.score(test, SMALL, train=train[:count], epochs=epochs, baseline="head", quick=True).summary
        row(f"{count} questions, {epochs} epochs", f"{100 * found.accuracy:.1f}", f"{100 * found.head_accuracy:.1f}")


def teacher(bench):
    def accuracy(model):
        found = sentsift.predict(model, test)
        return np.mean(np.array(found["label"]) == np.array(found["input_label"]))

    header("sst2 test", "Accuracy")
    train, test = bench.task("sst2"), bench.task("sst2", "test")
    row(BASE, f"{100 * accuracy(f'score:{BASE}|{{text}} It was {{label}}.|positive=great|negative=terrible'):.1f}")
    by_label = [[one for one in train if one["label"] == label] for label in ("positive", "negative")]
    samples = [[one for own in by_label for one in own[start : start + 20]] for start in (0, 20, 40)]
    heads = [accuracy(sentsift.load_teacher("head", sample)) for sample in samples]
    row("head, 20 a label", f"{100 * mean(heads):.1f} ± {100 * np.std(heads, ddof=1):.1f}")


@torch.no_grad()
def speed(bench):
    (texts, _), scorer = copa(bench, 15), Scorer(BASE, "cpu")
    copies = scorer.copies(texts, 1)

    def plain():
        scores = np.zeros(len(texts))
        for text, start, end in zip(copies.texts, copies.starts, copies.ends, strict=True):
            ids = copies.tokens.inputs(np.array([text]))["input_ids"]
            masked = ids.index_fill(1, torch.arange(start, end), scorer.vocabulary.mask)
            chances = scorer.pretrained.model(masked).logits[0, start:end].log_softmax(dim=1)
            scores[text] += chances.gather(1, ids[0, start:end, None]).sum()
        return scores

    def batched():
        return scorer.scores(scorer.copies(texts, 1), False).numpy()

    batched()
    (slow, wanted), (quick, found) = timed(plain), timed(batched, 3)
    print(f"\n{slow / quick:.1f} times the plain loop's speed; scores differ by {np.abs(found - wanted).max():.1e}.")
    with scorer.pretrained.precision(quick=True):
        quick, found = timed(batched, 3)
    print(f"With --quick, {slow / quick:.1f} times; scores differ by {np.abs(found - wanted).max():.1e}.", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, zero_shot, probe, margin, teacher, speed)
