"""A pretraining from its estimate to its saved model."""

import json
import math
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import xxhash
from accelerate.utils import broadcast_object_list

from sentsift.devices import model_device
from sentsift.encoders.neural.pretrained import enough_memory, quietly, seeded
from sentsift.errors import InputError, counted, lasting
from sentsift.files import write_whole
from sentsift.progress import announce
from sentsift.selection.teachers.specs import stamp
from sentsift.training.pretraining import trainer
from sentsift.training.pretraining.batches import Batches
from sentsift.training.pretraining.measures import HeldOut, seconds_a_step
from sentsift.training.pretraining.models import Loaded
from sentsift.training.pretraining.options import Pretraining
from sentsift.training.pretraining.recipes import Stage, Texts
from sentsift.training.pretraining.reports import PretrainingReport, StageReport
from sentsift.training.pretraining.tokens import Tokenized
from sentsift.training.students.folders import REPORT, claimed
from sentsift.version import VERSION

WORK, PLOT = "checkpoints", "loss.png"
SAVE_SECONDS = 300


@dataclass(frozen=True)
class _Planned:
    report: StageReport
    batches: Batches
    accumulated: int
    digest: str
    left_out: int


def run(name: str, texts: Texts, out: Path, asked: Pretraining, saw_test: bool) -> PretrainingReport:
    device = model_device(asked.device)
    with seeded(asked.seed, device), enough_memory("--device-tokens"), quietly(), ExitStack() as held:
        world = trainer.arguments(out, asked, device)
        loaded = Loaded.of(name, asked, str(world.device))
        stages = [_planned(stage, texts, loaded, asked, world.world_size) for stage in texts.stages]
        held_out, left_out = HeldOut(texts.held_out, loaded), sum(stage.left_out for stage in stages)
        report = PretrainingReport(
            model=name,
            objective=loaded.objective,
            stages=[stage.report for stage in stages],
            held_out_rows=held_out.rows,
            saw_test=saw_test,
            warnings=[*loaded.warnings, *texts.warnings],
            **asked.model_dump(include={"recipe", "inherit", "seed"}),
        )
        _announce(report, left_out)
        if asked.dry_run:
            return report

        options = asked.model_dump(exclude={"device", "device_tokens"})
        identity = [
            VERSION,
            stamp(name),
            stamp(asked.inherit or name),
            options,
            [one.digest for one in stages],
            texts.held_out,
        ]
        key = xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())
        if world.should_save:
            held.enter_context(claimed(out, key, [WORK]))
        if broadcast_object_list([(out / REPORT).exists()])[0]:
            done = PretrainingReport.model_validate_json((out / REPORT).read_bytes())
            return done.model_copy(
                update={"warnings": [f"{out} already holds this run's model, so nothing was trained."]}
            )

        report.before = held_out.loss()
        for number, stage in enumerate(stages):
            folder = out / WORK / f"stage-{number + 1}"
            report.stages[number] = _trained(stage, loaded, held_out, folder, asked, keep=stage is not stages[-1])
        report.after = report.stages[-1].held_out
        assert report.after
        if report.after.loss >= report.before.loss:
            report.warnings.append(
                "The held-out loss did not fall. Try fewer epochs, a lower --learning-rate, or more text."
            )
        if world.should_save:
            loaded.pretrained.save(out, whole_length=True)
            report.plot(out / PLOT)
            write_whole(out / REPORT, report.model_dump_json(indent=2).encode())
            shutil.rmtree(out / WORK, ignore_errors=True)
    return report


def _planned(stage: Stage, texts: Texts, loaded: Loaded, asked: Pretraining, devices: int) -> _Planned:
    tokenized = Tokenized(texts.of(stage), loaded.vocabulary, stage.layout, loaded.objective == "whole-word")
    store, size = tokenized.store, asked.batch_size
    if not store.rows:
        raise InputError("All of the text is also held out or excluded. Name other text for --eval, or none.")
    if size < devices:
        raise InputError(f"--batch-size {size} leaves some of the {devices} processes without a row. Raise it.")
    size = max(devices, min(size, store.rows))
    steps, tokens = stage.steps(store.rows, size), size * (store.size / store.rows + 2)
    accumulated = min(size // devices, math.ceil(tokens / devices / (asked.device_tokens or loaded.device_tokens())))
    batches = Batches(store, loaded.vocabulary, loaded.objective, steps, size, accumulated * devices, asked.seed)
    seconds = broadcast_object_list([steps * seconds_a_step(loaded, batches, accumulated)])[0]
    report = StageReport(
        name=stage.name,
        rows=tokenized.texts,
        tokens=store.size,
        steps=steps,
        epochs=steps * size / store.rows,
        estimated_seconds=seconds,
    )
    left_out = sum(part.rows for part in stage.parts) - tokenized.texts
    return _Planned(report, batches, accumulated, tokenized.digest, left_out)


def _announce(report: PretrainingReport, left_out: int) -> None:
    for stage in report.stages:
        text = f"{counted(stage.rows, 'row')} ({counted(stage.tokens, 'token')})"
        announce(f"{stage.name.capitalize()}: {counted(stage.steps, 'step')}, {stage.epochs:.3g} epochs of {text}.")
    if left_out:
        announce(f"Kept out of training: {counted(left_out, 'row')} that are held out or excluded, or nearly so.")
    announce(f"This will take about {lasting(sum(stage.estimated_seconds for stage in report.stages))}.")


def _trained(
    stage: _Planned, loaded: Loaded, held_out: HeldOut, folder: Path, asked: Pretraining, keep: bool
) -> StageReport:
    """A stage that another follows leaves its weights, and then its report."""
    weights, device = folder / "model.safetensors", loaded.pretrained.model.device.type
    if (folder / REPORT).exists():
        safetensors.torch.load_model(loaded.learner, weights)
        return StageReport.model_validate_json((folder / REPORT).read_bytes())
    steps = stage.report.steps
    settings: Any = trainer.arguments(folder, asked, device, steps, stage.accumulated)
    save_steps = math.ceil(steps * SAVE_SECONDS / stage.report.estimated_seconds)
    losses = trainer.train(loaded.learner, stage.batches, settings, bool(asked.inherit), save_steps)
    report = stage.report.model_copy(update={"losses": losses, "held_out": held_out.loss()})
    if keep and settings.should_save:
        safetensors.torch.save_model(loaded.learner, str(weights))
        write_whole(folder / REPORT, report.model_dump_json().encode())
    return report
