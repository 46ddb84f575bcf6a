"""Whole runs of `pretrain` on tiny models."""

import json
import os
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import toys
from safetensors.numpy import load_file
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from sentsift import InputError, pretrain
from sentsift.training.pretraining.trainer import StepCallback

TEXTS = toys.sentences("cook", 400, "task")
QUICK = {"max_steps": 20, "batch_size": 32, "learning_rate": 0.01, "device": "cpu"}


@pytest.mark.parametrize("objective", ["mlm", "clm", "rtd", "rts", "inherit"])
def test_the_held_out_loss_falls_and_the_model_loads_plainly(masked_model, causal_model, tmp_path, objective, device):
    model = causal_model if objective == "clm" else masked_model
    model_class = AutoModelForCausalLM if objective == "clm" else AutoModelForMaskedLM
    options = {"inherit": model} if objective == "inherit" else {"objective": objective}
    report = pretrain(TEXTS, model, tmp_path, **{**QUICK, **options, "device": device, "max_tokens": 16})

    assert report.after.loss < 0.95 * report.before.loss
    if objective in ("rtd", "rts"):
        assert report.after.perplexity is None
    else:
        assert report.after.perplexity == pytest.approx(np.exp(report.after.loss))
    assert report.held_out_rows == 20
    assert report.stages[0].rows == 380
    assert max(report.stages[0].losses) == 20

    _, loading_problems = model_class.from_pretrained(tmp_path, output_loading_info=True)
    assert not any(loading_problems.values())
    assert AutoTokenizer.from_pretrained(tmp_path).model_max_length > 16
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / "checkpoints").exists()


def test_before_and_after_are_under_the_same_masks(masked_model, tmp_path):
    shared = {**QUICK, "max_steps": 4, "learning_rate": 0.001, "eval": toys.sentences("cook", 50, "eval")}
    first = pretrain(TEXTS, masked_model, tmp_path / "first", **shared)
    second = pretrain(TEXTS, tmp_path / "first", tmp_path / "second", seed=5, **shared)
    assert second.before.loss == pytest.approx(first.after.loss, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"recipe": "knn-tapt"}, "Name one with --bank"),
        ({"recipe": "dapt-tapt"}, "needs a domain"),
        ({"objective": "clm"}, "is an encoder"),
        ({"objective": "rts", "inherit": "x"}, "Use it with mlm"),
        ({"files": ["送餐很快", "味道不错"]}, "does not know the script"),
        ({"eval": TEXTS}, "All of the text is also held out"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_nothing(masked_model, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        pretrain(**{"files": TEXTS, "model": masked_model, "out": tmp_path / "out", **arguments})
    assert not (tmp_path / "out").exists()


@pytest.fixture
def steps(monkeypatch):
    """Counts the steps that are `begun`, and presses Ctrl-C in the one whose count is `ctrl_c_at`."""
    steps = SimpleNamespace(begun=0, ctrl_c_at=None)
    on_step_begin = StepCallback.on_step_begin

    def count_step(*arguments, **keywords):
        steps.begun += 1
        if steps.begun == steps.ctrl_c_at:
            signal.raise_signal(signal.SIGINT)
        on_step_begin(*arguments, **keywords)

    monkeypatch.setattr(StepCallback, "on_step_begin", count_step)
    usual_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    yield steps
    signal.signal(signal.SIGINT, usual_handler)


def test_ctrl_c_in_the_second_stage_resumes_to_the_same_weights(command, masked_model, tmp_path, steps):
    task = toys.write_lines(tmp_path / "task.txt", TEXTS)
    domain = toys.write_lines(tmp_path / "domain.txt", toys.sentences("cook", 300))
    test = toys.write_lines(tmp_path / "test.txt", toys.sentences("sail", 50))
    arguments = [task, "--recipe=dapt-tapt", f"--domain={domain}", f"--with-test={test}", f"--model={masked_model}"]
    arguments += ["--max-steps=5", "--batch-size=8", "--device-tokens=100", "--learning-rate=0.01", "--device=cpu"]

    def run(out, *flags, expect=0):
        return command("pretrain", *arguments, "--out", tmp_path / out, *flags, expect=expect)

    assert "This will take about" in run("resumed", "--dry-run").stderr
    assert "Test text was mixed in" in run("whole").stdout

    steps.begun = 0
    steps.ctrl_c_at = 7
    run("resumed", expect=130)
    assert "checkpoints of a run with other" in run("resumed", "--seed=1", expect=2).stderr
    run("resumed")
    assert "nothing was trained" in run("resumed").stderr
    assert steps.begun == 10

    whole = load_file(tmp_path / "whole/model.safetensors")
    resumed = load_file(tmp_path / "resumed/model.safetensors")
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_two_processes_train_as_one_does(tmp_path):
    model = toys.save_transformer(
        tmp_path / "model", kind="BertForMaskedLM", hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    alone = pretrain(TEXTS, model, tmp_path / "alone", **QUICK, device_tokens=300)  # two batches in a step
    assert alone.after.loss < alone.before.loss - 0.5

    toys.write_lines(tmp_path / "task.txt", TEXTS)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    arguments = ["-m", "sentsift", "pretrain", "task.txt", "--model", model, "--out", "together", "--json"]
    arguments += [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    together = json.loads(subprocess.check_output(torchrun + arguments, cwd=tmp_path, env=environment))
    assert together["after"]["loss"] == pytest.approx(alone.after.loss, abs=0.01)
