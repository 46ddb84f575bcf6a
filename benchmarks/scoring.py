"""Sequence scoring on COPA, CommonsenseQA, HellaSwag and sst2. Accuracies are scored with --quick."""

from functools import partial
from statistics import mean, stdev

import numpy as np
import torch
from data_folder import Rows, read_rows
from workbench import Workbench, header, percent, percent_with_deviation, row, run_parts, timed

import sentsift
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.encoders.neural.masked_scorer import MaskedCopies, MaskedScorer
from sentsift.encoders.neural.templates import Passage
from sentsift.training.scoring.files import read_questions
from sentsift.training.scoring.questions import Question

LARGE_MODEL = "FacebookAI/roberta-large"
BASE_MODEL = "FacebookAI/roberta-base"
SMALL_MODEL = "distilbert/distilroberta-base"

COPA_TEST = "copa/test.jsonl"
COPA_CHOICES = 2
MAX_NGRAMS = 4
HELLASWAG_QUESTIONS = 60
EPOCHS_BY_QUESTION_COUNT = {50: 5, 500: 1}
SENTIMENT_TEACHER = "score:" + BASE_MODEL + "|{text} It was {label}.|positive=great|negative=terrible"
SHOTS = 20
DRAWS = 3
TIMED_QUESTIONS = 15


def copa_questions(bench: Workbench) -> list[Question]:
    return read_questions(find_sources(bench.data / COPA_TEST), ExampleOptions()).questions


def premise_passages(questions: list[Question]) -> list[Passage]:
    """A passage for each choice of each question, in which the premise is what is scored."""
    return [passage for question in questions for passage in question.passages("copa", "premise")]


@torch.no_grad()
def report_ngrams(questions: list[Question]) -> None:
    """The copies for the longest n-grams include those for the shorter, so the model runs once for all the rows."""
    scorer = MaskedScorer(BASE_MODEL, "cpu")
    copies = scorer.masked_copies(premise_passages(questions), MAX_NGRAMS)
    with scorer.pretrained.precision(quick=True):
        copy_scores = scorer.log_probabilities(copies).numpy()
    labels = [question.label for question in questions]
    for ngrams in range(1, MAX_NGRAMS + 1):
        is_counted = copies.word_counts <= ngrams
        passage_scores = np.bincount(copies.passage_numbers[is_counted], weights=copy_scores[is_counted])
        answers = passage_scores.reshape(-1, COPA_CHOICES).argmax(axis=1)
        row(BASE_MODEL, "premise", ngrams, percent(np.mean(answers == labels)))


def zero_shot(bench: Workbench) -> None:
    """Accuracy on COPA with no training, by the model, the scored part and the longest run of masked words."""
    header("COPA test", "Target", "N-grams", "Accuracy")
    for model, target in (LARGE_MODEL, "premise"), (BASE_MODEL, "hypothesis"):
        summary = sentsift.score(bench.data / COPA_TEST, model, target=target, quick=True).summary
        row(model, target, 1, percent(summary.accuracy))
    report_ngrams(copa_questions(bench))


def report_probe(bench: Workbench, file_name: str, model: str, max_questions: int | None = None) -> None:
    questions = read_rows(bench.data / file_name)[:max_questions]
    summary = sentsift.score(questions, model, probe=True, quick=True).summary
    low, high = summary.interval
    row(
        file_name,
        model,
        summary.rows,
        percent(summary.accuracy),
        f"{percent(low)} to {percent(high)}",
        f"{100 * summary.chance:.0f}",
        summary.gives_away,
    )


def probe(bench: Workbench) -> None:
    """Whether a data set's choices give the answer away without their premise."""
    header("Probe", "Model", "Questions", "Accuracy", "95% interval", "Chance", "Gives away")
    report_probe(bench, COPA_TEST, SMALL_MODEL)
    report_probe(bench, "commonsenseqa/dev.jsonl", SMALL_MODEL)
    for model in SMALL_MODEL, LARGE_MODEL:
        report_probe(bench, "hellaswag/val-1000.jsonl", model, HELLASWAG_QUESTIONS)


def margin(bench: Workbench) -> None:
    """Fine-tuning the score with a margin loss, beside training a classifier head on the same questions."""
    header(f"COPA test, {SMALL_MODEL}", "Margin loss", "Classifier head")
    score_test = partial(sentsift.score, bench.data / COPA_TEST, SMALL_MODEL, quick=True)
    row("Zero-shot", percent(score_test().summary.accuracy), "")
    train = read_rows(bench.data / "copa/dev.jsonl")
    for count, epochs in EPOCHS_BY_QUESTION_COUNT.items():
        summary = score_test(train=train[:count], epochs=epochs, baseline="head").summary
        row(f"{count} questions, {epochs} epochs", percent(summary.accuracy), percent(summary.head_accuracy))


def accuracy_of(model: str | sentsift.Teacher, test: Rows) -> float:
    predictions = sentsift.predict(model, test)
    return float(np.mean(np.array(predictions["label"]) == np.array(predictions["input_label"])))


def few_shot_sample(train: Rows, draw: int) -> Rows:
    """SHOTS rows of each sentiment. No two draws have a row in common."""
    sample = []
    for label in "positive", "negative":
        with_label = [example for example in train if example["label"] == label]
        sample += with_label[draw * SHOTS : (draw + 1) * SHOTS]
    return sample


def teacher(bench: Workbench) -> None:
    """The score as a teacher that needs no examples, beside a head that is trained on a few."""
    header("sst2 test", "Accuracy")
    train = bench.task("sst2")
    test = bench.task("sst2", "test")
    row(BASE_MODEL, percent(accuracy_of(SENTIMENT_TEACHER, test)))
    head_accuracies = []
    for draw in range(DRAWS):
        head = sentsift.load_teacher("head", few_shot_sample(train, draw))
        head_accuracies.append(accuracy_of(head, test))
    row(f"head, {SHOTS} a label", percent_with_deviation(mean(head_accuracies), stdev(head_accuracies)))


def scores_by_plain_loop(scorer: MaskedScorer, copies: MaskedCopies) -> np.ndarray:
    """Each passage's score, as (passages,), by the obvious method: the whole model runs on one copy at a time."""
    scores = np.zeros(len(copies.tokens.lengths))
    for passage_number, start, end in zip(copies.passage_numbers, copies.starts, copies.ends, strict=True):
        ids = copies.tokens.inputs(np.array([passage_number]))["input_ids"]
        masked_ids = ids.index_fill(1, torch.arange(start, end), scorer.vocabulary.mask_id)
        log_probabilities = scorer.pretrained.model(masked_ids).logits[0, start:end].log_softmax(dim=1)
        hidden_ids = ids[0, start:end, None]
        scores[passage_number] += log_probabilities.gather(1, hidden_ids).sum().item()
    return scores


@torch.no_grad()
def speed(bench: Workbench) -> None:
    """The batched scorer beside a plain loop, in float32 and with --quick."""
    scorer = MaskedScorer(BASE_MODEL, "cpu")
    passages = premise_passages(copa_questions(bench)[:TIMED_QUESTIONS])
    copies = scorer.masked_copies(passages, ngrams=1)
    batched_scores = partial(scorer.scores, passages, averaged=False)
    batched_scores()  # warms the model up
    plain_seconds, plain_scores = timed(partial(scores_by_plain_loop, scorer, copies))

    seconds, scores = timed(batched_scores, repeats=3)
    difference = np.abs(scores.numpy() - plain_scores).max()
    print(f"\n{plain_seconds / seconds:.1f} times the plain loop's speed; scores differ by {difference:.1e}.")

    with scorer.pretrained.precision(quick=True):
        seconds, scores = timed(batched_scores, repeats=3)
    difference = np.abs(scores.numpy() - plain_scores).max()
    print(f"With --quick, {plain_seconds / seconds:.1f} times; scores differ by {difference:.1e}.", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, zero_shot, probe, margin, teacher, speed)
