import json
import random

import numpy as np
import pytest
import torch
import toys
from transformers import AutoModelForMaskedLM, AutoTokenizer

import sentsift
from sentsift import InputError, score
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import ExampleOptions
from sentsift.training.scoring import rankers
from sentsift.training.scoring.files import Questions
from sentsift.training.scoring.options import Scoring

PIECES = {**toys.WORDS, "pieces": ["un", "##like", "##ly"]}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return toys.save_transformer(
        tmp_path_factory.mktemp("scorer"), topics=PIECES, kind="BertForMaskedLM", initializer_range=0.2
    )


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))


def plain_score(model, before, words, after, ngrams):
    """One masked copy for each forward pass. Gives the sum, and how many tokens were masked."""
    tokenizer, network, found = AutoTokenizer.from_pretrained(model), AutoModelForMaskedLM.from_pretrained(model), []
    ids = tokenizer(" ".join([before, *words, after]), return_tensors="pt")["input_ids"]
    for first in range(len(words)):
        for last in range(first + 1, min(first + ngrams, len(words)) + 1):
            start, end = (1 + len(tokenizer.tokenize(" ".join([before, *words[:at]]))) for at in (first, last))
            masked = ids.clone()
            masked[0, start:end] = tokenizer.mask_token_id
            chances = network(masked).logits[0].log_softmax(dim=1)
            found += [chances[at, ids[0, at]].item() for at in range(start, end)]
    return sum(found), len(found)


@pytest.mark.parametrize("ngrams", [1, 3])
def test_the_scores_are_those_of_a_plain_loop(model, ngrams, device):
    premise, choices = "the unlikely film was good", ["one", "two", "not unlikely"]
    rows = [{"context": premise, "choices": choices}, {"context": "it", "choices": ["a", "the"]}]
    by_premise, by_choice = (
        score(rows, model, ngrams=ngrams, target=target, device=device).table for target in ("premise", "hypothesis")
    )
    wanted = [plain_score(model, "", premise.split(), choice, ngrams)[0] for choice in choices]
    assert by_premise["scores"][0].as_py() == pytest.approx(wanted, abs=2e-3)
    assert by_premise["prediction"][0].as_py() == np.argmax(wanted)
    wanted = [np.divide(*plain_score(model, premise, choice.split(), "", ngrams)) for choice in choices]
    assert by_choice["scores"][0].as_py() == pytest.approx(wanted, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "content", "joined"),
    [
        (
            "a.csv",
            "premise;choice1;choice2;question;label\nI fell.;I slept.;It rained.;effect;1\n",
            "I fell so it rained.",
        ),
        (
            "a.jsonl",
            {"premise": "I fell.", "choice1": "No.", "choice2": "I ran.", "question": "cause", "label": 1},
            "I ran so I fell.",
        ),
        (
            "a.jsonl",
            {"question": "{choice}?", "choices": {"text": ["a", "好"]}, "answerKey": "B"},
            "Q: {choice}? A: 好",
        ),
        ("a.jsonl", {"activity": "x", "context": "He runs.", "choices": ["a", "Then"], "label": "1"}, "He runs. Then"),
        ("a.csv", "context,Question,options,answer\nTom ran.,Who?,\"['Tom', 'Ann']\",Ann\n", "Q: Tom ran. Who? A: Ann"),
        (
            "a.jsonl",
            {"question": "X?", "choices": {"text": ["a", "b"], "label": ["1", "2"]}, "answerKey": "1"},
            "Q: X? A: a",
        ),
        (
            "a.jsonl",
            {"question": {"stem": "X?", "choices": [{"label": n, "text": n * 2} for n in "12"]}, "answerKey": "1"},
            "Q: X? A: 11",
        ),
        ("a.csv", "premise,choice1,choice2,question,label\nI fell.,No.,I ran.,Cause.,1E+00\n", "I ran so I fell."),
    ],
)
def test_the_columns_choose_the_template(tmp_path, name, content, joined):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    found = Questions.read(find_sources(tmp_path / name), ExampleOptions())
    (row,) = found.rows
    text, start, end, _ = row.joined(found.template, "premise")[row.label]
    assert (text, text[start:end].rstrip(".")) == (joined, row.premise.rstrip("."))


def test_one_slip_does_not_change_the_template(tmp_path):
    rows = [{"premise": "I fell.", "choices": ["a", "b"], "question": asks} for asks in ("cause", "efect", "effect")]
    with pytest.raises(InputError, match='line 2 has neither "cause" nor "effect" as its question'):
        Questions.read(find_sources(toys.write_jsonl(tmp_path / "a.jsonl", rows)), ExampleOptions())


def questions(count, seed):
    """The right choice is of the premise's topic."""
    chance, rows = random.Random(seed), []
    for number in range(count):
        topics = chance.sample(["cook", "sail"], 2)
        premise, *choices = (
            " ".join(chance.sample(toys.WORDS[topic][:12], 2)) for topic in [topics[number % 2], *topics]
        )
        rows.append({"id": f"q{number}", "context": premise, "choices": choices, "label": number % 2})
    return rows


def test_margin_training_learns_and_the_saved_model_scores_alike(command, model, tmp_path):
    test, train = questions(40, 0), questions(160, 1)
    files = (
        toys.write_jsonl(tmp_path / "test.jsonl", test),
        "--train",
        toys.write_jsonl(tmp_path / "train.jsonl", train + test[:1]),
    )
    flags = "--learning-rate", 0.005, "--epochs", 8, "--baseline", "head", "--save", tmp_path / "tuned", "--json"
    run = command("score", *files, "--model", model, "--out", tmp_path / "out.jsonl", *flags)
    summary, rows = json.loads(run.stdout), list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert "Left out 1 training question" in run.stderr
    assert summary["accuracy"] == np.mean([row["prediction"] == row["label"] for row in rows]) >= 0.9
    assert score(test, model).summary.accuracy < 0.8
    assert summary["head_accuracy"] > 0.3
    assert [{name: row[name] for name in test[0]} for row in rows] == test
    assert score(test, tmp_path / "tuned").table["scores"].to_pylist() == [row["scores"] for row in rows]


def test_the_margin_loss_by_hand(model):
    ranker = rankers.Masking(model, "cpu", Scoring(), averaged=False)
    assert ranker.loss(torch.tensor([-3, -2, -2.2, -1]), 1).item() == pytest.approx((0 + 0.3 + 1.5) / 4)


def test_the_probe_finds_choices_that_give_the_answer_away(command, model, tmp_path):
    rows = questions(300, 0)
    assert score(rows[:3], model, probe=True).summary.gives_away is None
    fair = score(rows, model, probe=True)
    assert (fair.summary.gives_away, fair.summary.chance) == (False, 0.5)
    assert fair.table["scores"][0][0].as_py() == pytest.approx(
        np.divide(*plain_score(model, "", rows[0]["choices"][0].split(), "", 1)), abs=2e-3
    )
    rigged = [row | {"label": label} for row, label in zip(rows, fair.table["prediction"].to_pylist(), strict=True)]
    printed = command("score", toys.write_jsonl(tmp_path / "a.jsonl", rigged), "--model", model, "--probe").stdout
    assert "The choices give the answers away" in printed


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"context": "the film " * 40}, "line 2 is over the 60 tokens"),
        ({"choices": ["good", " "]}, "line 2 has an empty choice"),
        ({"label": 2}, "line 2 has a label beyond"),
        ({"context": "这部电影"}, "cannot read .* line 2"),
    ],
)
def test_a_question_that_cannot_be_scored_is_named(model, row, message):
    sound = {"context": "a film", "choices": ["good", "bad"], "label": 0}
    with pytest.raises(InputError, match=message):
        score([sound, sound | row], model)


def test_what_could_pass_for_an_accuracy_is_said(model):
    with pytest.raises(InputError, match="seem to count from 1"):
        score([row | {"label": row["label"] + 1} for row in questions(4, 0)], model)
    with pytest.warns(sentsift.SentsiftWarning, match="cannot tell the best choices of 1 question apart"):
        score([{"context": "a film", "choices": ["好", "坏"], "label": 0}], model)


def test_a_model_that_cannot_score_is_refused(causal_model, transformer):
    for name, message in (causal_model, "no mask token"), (transformer, "no trained head"):
        with pytest.raises(InputError, match=message):
            score(questions(1, 0), name)


@pytest.mark.filterwarnings("ignore:Labels fell short")
def test_the_scorer_teaches_from_a_template_and_label_words(command, model, bank_path, tmp_path):
    spec = f"score:{model}|{{text}} it was {{label}} .|yes=good|no=bad|unlikely"
    found = sentsift.load_teacher(spec, device="cpu").probabilities(["a film", "the film " * 500])
    scores = [np.divide(*plain_score(model, "a film it was", [word], ".", 1)) for word in ("good", "bad", "unlikely")]
    assert found[0] == pytest.approx(torch.tensor(scores).softmax(0).numpy(), abs=1e-4)
    examples = toys.write_lines(tmp_path / "a.txt", toys.sentences("cook", 5, "examples"))
    run = command(
        "select",
        bank_path,
        examples,
        "--size",
        9,
        "--teacher",
        spec,
        "--keep",
        "all",
        "--out",
        tmp_path / "a.csv",
        "--json",
    )
    assert list(json.loads(run.stdout)["labels"]) == ["yes", "no", "unlikely"]
    with pytest.raises(InputError, match="Write it as"):
        sentsift.load_teacher(f"score:{model}")
