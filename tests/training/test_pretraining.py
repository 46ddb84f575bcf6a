import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import toys
from safetensors.numpy import load_file
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

import sentsift
from sentsift import InputError, pretrain
from sentsift.corpus.options import ExampleOptions
from sentsift.training.pretraining import trainer
from sentsift.training.pretraining.options import Pretraining
from sentsift.training.pretraining.recipes import Given, Texts

TEXTS = toys.sentences("cook", 400, "task")
QUICK = {"max_steps": 30, "batch_size": 32, "learning_rate": 0.01, "device": "cpu"}


@pytest.mark.parametrize("objective", ["mlm", "clm", "rtd", "rts", "inherit"])
def test_the_held_out_loss_falls_and_the_model_loads_plainly(masked_model, causal_model, tmp_path, objective, device):
    model, kind = (causal_model, AutoModelForCausalLM) if objective == "clm" else (masked_model, AutoModelForMaskedLM)
    options = {"inherit": model} if objective == "inherit" else {"objective": objective}
    report = pretrain(TEXTS, model, tmp_path, **QUICK | options | {"device": device, "max_tokens": 16})
    assert report.after.loss < 0.95 * report.before.loss
    assert report.after.perplexity == (None if objective[0] == "r" else pytest.approx(np.exp(report.after.loss)))
    assert (report.held_out_rows, report.stages[0].rows, max(report.stages[0].losses)) == (20, 380, 30)
    assert not any(kind.from_pretrained(tmp_path, output_loading_info=True)[1].values())
    assert AutoTokenizer.from_pretrained(tmp_path).model_max_length > 16
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "checkpoints").exists()


def test_before_and_after_are_under_the_same_masks(masked_model, tmp_path):
    unseen = toys.sentences("cook", 50, "eval")
    first = pretrain(TEXTS, masked_model, tmp_path / "a", eval=unseen, **QUICK)
    second = pretrain(TEXTS, tmp_path / "a", tmp_path / "b", eval=unseen, **QUICK | {"seed": 5, "learning_rate": 1e-3})
    assert second.before.loss == pytest.approx(first.after.loss, abs=1e-6)


def stages(bank=None, given=None, **options):
    texts = Texts.read(Given(TEXTS[:40], **given or {}), bank, Pretraining(**options), ExampleOptions())
    return texts, [(stage, [text for batch in texts.of(stage) for text in batch]) for stage in texts.stages]


def test_each_recipe_trains_on_the_papers_text(bank):
    texts, ((tapt, own),) = stages(recipe="tapt")
    assert sorted([*own, *texts.held_out]) == sorted(TEXTS[:40])
    assert (tapt.steps(1000, 256), tapt.layout) == (391, "lines")
    nearest = toys.texts(bank.select(own, neighbours=5, dedupe="copies"))
    ((knn, with_nearest),), ((_, with_random),) = (
        stages(bank, recipe=name, neighbours=5)[1] for name in ("knn-tapt", "rand-tapt")
    )
    assert (with_nearest, knn.steps(10**6, 256)) == ([*own, *nearest], 12_500)
    assert len(with_random) == len(with_nearest)
    assert np.mean(["cook" in text for text in with_random[38:]]) < 0.4
    (dapt, domain), (tapt, task) = stages(bank, recipe="dapt-tapt", source="sail", domain_steps=7, max_steps=3)[1]
    assert (domain, task) == (toys.sentences("sail", 6000), own)
    assert (dapt.layout, dapt.steps(99, 1), tapt.steps(99, 1)) == ("blocks", 7, 3)


def test_evaluation_text_is_never_trained_on_unless_mixed_in_and_then_not_scored(masked_model, tmp_path):
    _, ((_, trained),) = stages(given={"held_out": [TEXTS[0].upper()], "exclude": [f"the {TEXTS[1]}"]})
    assert trained == TEXTS[2:40]
    given = Given([*TEXTS[:3], f"{TEXTS[3]} {TEXTS[4]}"], held_out=[f"{TEXTS[0]} {TEXTS[9]}", TEXTS[4]])
    texts = Texts.read(given, None, Pretraining(), ExampleOptions())
    assert next(texts.of(texts.stages[0])) == TEXTS[1:3]  # by sentence, on either side
    texts, ((_, trained),) = stages(given={"held_out": TEXTS[50:53], "with_test": TEXTS[51:55]})
    assert (texts.held_out, trained[40:]) == (TEXTS[50:51], TEXTS[51:55])
    with pytest.raises(InputError, match="All of the text is also held out"):
        pretrain(TEXTS, masked_model, tmp_path, eval=TEXTS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "knn-tapt"}, "Name one with --bank"),
        ({"recipe": "dapt-tapt"}, "needs a domain"),
        ({"objective": "clm"}, "is an encoder"),
        ({"objective": "rts", "inherit": "x"}, "Use it with mlm"),
        ({"files": ["送餐很快", "味道不错"]}, "does not know the script"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(masked_model, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        pretrain(**{"files": TEXTS, "model": masked_model, "out": tmp_path / "out"} | options)
    assert not (tmp_path / "out").exists()


def test_ctrl_c_in_the_second_stage_resumes_to_the_same_weights(command, masked_model, corpus, tmp_path, monkeypatch):
    files = toys.write_lines(tmp_path / "task.txt", TEXTS), "--domain", corpus / "cook.txt", "--recipe", "dapt-tapt"
    arguments = "pretrain", *files, "--model", masked_model, "--max-steps", 8, "--batch-size", 16, "--device", "cpu"
    arguments += "--device-tokens", 100, "--learning-rate", 0.01, "--with-test", corpus / "sail.txt", "--out"
    assert "This will take about" in command(*arguments, tmp_path / "cut", "--dry-run").stderr
    assert "Test text was mixed in" in command(*arguments, tmp_path / "whole").stdout
    begin, steps = trainer._Steps.on_step_begin, []

    def interrupted(*given, **named):
        steps.append(None)
        if len(steps) == 11:
            signal.raise_signal(signal.SIGINT)
        begin(*given, **named)

    monkeypatch.setattr(trainer._Steps, "on_step_begin", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        command(*arguments, tmp_path / "cut", expect=130)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert "checkpoints of a run with other" in command(*arguments, tmp_path / "cut", "--seed", 1, expect=2).stderr
    command(*arguments, tmp_path / "cut")
    assert "nothing was trained" in command(*arguments, tmp_path / "cut").stderr
    assert len(steps) == 16
    whole, cut = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "cut"))
    assert all(np.array_equal(whole[name], cut[name]) for name in whole)


def test_two_processes_train_as_one_does(tmp_path):
    model = toys.save_transformer(
        tmp_path / "model", kind="BertForMaskedLM", hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    one = pretrain(TEXTS, model, tmp_path / "one", **QUICK, device_tokens=300)  # two batches in a step
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    toys.write_lines(tmp_path / "task.txt", TEXTS)
    arguments = ["-m", "sentsift", "pretrain", "task.txt", "--model", model, "--out", "two", "--json", *flags]
    printed = subprocess.check_output(
        [*launch, *arguments], cwd=tmp_path, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert json.loads(printed)["after"]["loss"] == pytest.approx(one.after.loss, abs=0.01)
    assert one.after.loss < one.before.loss - 0.5


@pytest.mark.filterwarnings("ignore:.*held-out loss did not fall")
def test_compare_gives_the_papers_table(command, bank, bank_path, masked_model, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))
    train = toys.examples("cook", "sail", count=30)
    test = [{"text": text, "label": topic} for topic in ("cook", "sail") for text in toys.sentences(topic, 20, "test")]
    quick = {"adapt": masked_model, "pretrain_steps": 12, "pretrain_batch_size": 32, "pretrain_learning_rate": 0.01}
    found = sentsift.compare(bank, train, test=test, neighbours=5, seeds=1, shots=8, **quick)
    losses = {arm.name: arm.loss for arm in found.arms}
    assert list(losses) == ["base", "tapt", "rand-tapt", "knn-tapt", "dapt", "dapt-tapt", "unrelated"]
    assert losses["knn-tapt"] < min(losses["rand-tapt"], losses["unrelated"], losses["base"])
    assert found.verdict[-1] in ("The unrelated source was code.", "The unrelated source was farm.")
    assert not list(tmp_path.glob("comparisons/*"))

    files = toys.write_jsonl(tmp_path / "train.jsonl", train), "--test", toys.write_jsonl(tmp_path / "test.jsonl", test)
    flags = "--adapt", masked_model, "--arm", "tapt", "--pretrain-steps", 2, "--seeds", 2, "--shots", 8, "--with-test"
    printed = command("compare", bank_path, *files, *flags, "--plot", tmp_path / "a.png").stdout
    assert all(part in printed for part in ("Gain over base", "±", "seeds 0 to 1", "test set's text was pretrained on"))
    assert "Pass --test" in command("compare", bank_path, files[0], *flags, expect=2).stderr
