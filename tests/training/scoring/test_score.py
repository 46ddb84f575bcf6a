"""Scoring with a tiny model, against a plain loop over its masked copies."""

import json
import random

import numpy as np
import pytest
import torch
import toys
from transformers import AutoModelForMaskedLM, AutoTokenizer

import sentsift
from sentsift import InputError, score
from sentsift.corpus.options import ExampleOptions
from sentsift.training.scoring.options import ScoringKeywords, ScoringOptions
from sentsift.training.scoring.rankers import MaskingRanker


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It reads "unlikely" as three tokens."""
    words = {**toys.WORDS, "pieces": ["un", "##like", "##ly"]}
    folder = tmp_path_factory.mktemp("scorer")
    return toys.save_transformer(folder, topics=words, kind="BertForMaskedLM", initializer_range=0.2)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def plain_log_probabilities(model):
    """Mask each run of words of `scored` in a forward pass of its own, and list the hidden tokens' scores."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForMaskedLM.from_pretrained(model)

    def log_probabilities(scored, before="", after="", ngrams=1):
        words = scored.split()
        ids = tokenizer(f"{before} {scored} {after}", return_tensors="pt")["input_ids"]
        word_positions = [1 + len(tokenizer.tokenize(" ".join([before, *words[:n]]))) for n in range(len(words) + 1)]
        found = []
        for first, start in enumerate(word_positions):
            for end in word_positions[first + 1 : first + 1 + ngrams]:
                masked = ids.clone()
                masked[0, start:end] = tokenizer.mask_token_id
                predicted = network(masked).logits[0].log_softmax(dim=1)
                found += [predicted[position, ids[0, position]].item() for position in range(start, end)]
        return found

    return log_probabilities


def topic_questions(count, seed=0):
    """Questions whose right choice is on the premise's topic."""
    chance = random.Random(seed)

    def phrase(topic):
        return " ".join(chance.sample(toys.WORDS[topic][:12], 2))

    rows = []
    for number in range(count):
        topics = chance.sample(["cook", "sail"], 2)
        label = number % 2
        premise = phrase(topics[label])
        choices = [phrase(topic) for topic in topics]
        rows.append({"id": f"q{number}", "context": premise, "choices": choices, "label": label})
    return rows


@pytest.mark.parametrize("ngrams", [1, 3])
def test_the_scores_are_those_of_a_plain_loop(model, plain_log_probabilities, ngrams, device):
    premise = "the unlikely film was good"
    choices = ["one", "two", "not unlikely"]
    rows = [{"context": premise, "choices": choices}, {"context": "it", "choices": ["a", "the"]}]

    table = score(rows, model, ngrams=ngrams, target="premise", device=device).table
    sums = [sum(plain_log_probabilities(premise, after=choice, ngrams=ngrams)) for choice in choices]
    assert table["scores"][0].as_py() == pytest.approx(sums, abs=2e-3)
    assert table["prediction"][0].as_py() == np.argmax(sums)

    table = score(rows, model, ngrams=ngrams, target="hypothesis", device=device).table
    means = [np.mean(plain_log_probabilities(choice, before=premise, ngrams=ngrams)) for choice in choices]
    assert table["scores"][0].as_py() == pytest.approx(means, abs=2e-3)


def test_margin_training_learns_and_the_saved_model_scores_alike(command, model, tmp_path):
    test = topic_questions(40, seed=0)
    test_file = toys.write_jsonl(tmp_path / "test.jsonl", test)
    train_file = toys.write_jsonl(tmp_path / "train.jsonl", [*topic_questions(160, seed=1), test[0]])
    out = tmp_path / "out.jsonl"
    flags = [
        "--learning-rate=0.01",
        "--epochs=6",
        "--batch-size=16",
        "--baseline=head",
        "--save",
        tmp_path / "tuned",
        "--json",
    ]
    result = command("score", test_file, "--train", train_file, "--model", model, "--out", out, *flags)
    summary = json.loads(result.stdout)
    rows = [json.loads(line) for line in out.read_text().splitlines()]

    assert "Left out 1 training question" in result.stderr
    assert summary["accuracy"] == np.mean([row["prediction"] == row["label"] for row in rows])
    assert summary["accuracy"] >= 0.9
    assert score(test, model).summary.accuracy < 0.8
    assert summary["head_accuracy"] > 0.3
    assert [{name: row[name] for name in test[0]} for row in rows] == test
    assert score(test, tmp_path / "tuned").table["scores"].to_pylist() == [row["scores"] for row in rows]


def test_the_margin_loss_by_hand(model):
    ranker = MaskingRanker(model, "cpu", ScoringOptions())
    loss = ranker.loss(torch.tensor([-3, -2, -2.2, -1]), label=1)
    assert loss.item() == pytest.approx((0 + 0.3 + 1.5) / 4)


def test_the_probe_finds_choices_that_give_the_answer_away(command, model, plain_log_probabilities, tmp_path):
    rows = topic_questions(300)
    assert score(rows[:3], model, probe=True).summary.gives_away is None

    fair = score(rows, model, probe=True)
    assert fair.summary.gives_away is False
    assert fair.summary.chance == 0.5
    first_choice_alone = np.mean(plain_log_probabilities(rows[0]["choices"][0]))
    assert fair.table["scores"][0][0].as_py() == pytest.approx(first_choice_alone, abs=2e-3)

    predictions = fair.table["prediction"].to_pylist()
    rigged = [row | {"label": prediction} for row, prediction in zip(rows, predictions, strict=True)]
    printed = command("score", toys.write_jsonl(tmp_path / "rigged.jsonl", rigged), "--model", model, "--probe").stdout
    assert "The choices give the answers away" in printed


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"context": "the film " * 40}, "line 2 is over the 60 tokens"),
        ({"choices": ["good", " "]}, "line 2 has an empty choice"),
        ({"label": 2}, "line 2 has a label beyond"),
        ({"context": "这部电影"}, "cannot read .* line 2"),
    ],
)
def test_a_question_that_cannot_be_scored_is_named(model, fault, message):
    sound = {"context": "a film", "choices": ["good", "bad"], "label": 0}
    with pytest.raises(InputError, match=message):
        score([sound, sound | fault], model)


def test_labels_that_count_from_one_are_refused(model):
    with pytest.raises(InputError, match="seem to count from 1"):
        score([row | {"label": row["label"] + 1} for row in topic_questions(4)], model)


def test_a_tie_is_warned_of(model):
    with pytest.warns(sentsift.SentsiftWarning, match="cannot tell the best choices of 1 question apart"):
        score([{"context": "a film", "choices": ["好", "坏"], "label": 0}], model)


def test_a_model_that_cannot_score_is_refused(causal_model, transformer):
    with pytest.raises(InputError, match="no mask token"):
        score(topic_questions(1), causal_model)
    with pytest.raises(InputError, match="no trained head"):
        score(topic_questions(1), transformer)


def test_the_typed_keywords_are_the_options():
    assert set(ScoringKeywords.__annotations__) == {*ScoringOptions.model_fields, *ExampleOptions.model_fields}


@pytest.fixture
def teacher_name(model):
    return f"score:{model}|{{text}} it was {{label}} .|yes=good|no=bad|unlikely"


def test_as_a_teacher_it_gives_the_softmax_of_the_label_words_scores(teacher_name, plain_log_probabilities):
    too_long = "the film " * 500
    probabilities = sentsift.load_teacher(teacher_name, device="cpu").probabilities(["a film", too_long])
    words = ["good", "bad", "unlikely"]
    scores = [np.mean(plain_log_probabilities(word, before="a film it was", after=".")) for word in words]
    assert probabilities[0] == pytest.approx(torch.tensor(scores).softmax(0).numpy(), abs=1e-4)


@pytest.mark.filterwarnings("ignore:Labels fell short")
def test_as_a_teacher_it_labels_a_selection(command, teacher_name, bank_path, tmp_path):
    examples = toys.write_lines(tmp_path / "examples.txt", toys.sentences("cook", 5, "examples"))
    flags = ["--size=9", "--teacher", teacher_name, "--keep=all", "--out", tmp_path / "selected.csv", "--json"]
    summary = json.loads(command("select", bank_path, examples, *flags).stdout)
    assert list(summary["labels"]) == ["yes", "no", "unlikely"]


def test_a_teacher_without_a_template_is_refused(model):
    with pytest.raises(InputError, match="Write it as"):
        sentsift.load_teacher(f"score:{model}")
