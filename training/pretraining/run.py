"""The part of a pretraining that needs PyTorch: from the estimate of its time to its saved model."""

import json
import math
import shutil
from contextlib import nullcontext
from pathlib import Path

import safetensors.torch
import xxhash
from accelerate.utils import broadcast_object_list

from sentsift.devices import model_device
from sentsift.encoders.neural.loading import quietly
from sentsift.encoders.neural.runtime import explaining_out_of_memory, seeded
from sentsift.errors import counted, duration_in_words
from sentsift.files import write_whole
from sentsift.progress import announce
from sentsift.selection.teachers.model_folder import REPORT_FILE, folder_stamp
from sentsift.training.pretraining.held_out import HeldOutSet
from sentsift.training.pretraining.models import PretrainingModel
from sentsift.training.pretraining.options import PretrainingOptions
from sentsift.training.pretraining.plan import StagePlan, plan_stage
from sentsift.training.pretraining.reports import PLOT_FILE, PretrainingReport, StageReport
from sentsift.training.pretraining.texts import PretrainingTexts
from sentsift.training.pretraining.trainer import WEIGHTS_FILE, train, training_arguments
from sentsift.training.students.folders import claimed
from sentsift.version import TRAINING_VERSION

CHECKPOINTS_FOLDER = "checkpoints"
SECONDS_BETWEEN_CHECKPOINTS = 300


def run_pretraining(
    model_name: str, texts: PretrainingTexts, out: Path, options: PretrainingOptions, saw_test: bool
) -> PretrainingReport:
    """Plan the stages and, unless this is a dry run, train the model into the folder `out`."""
    device = model_device(options.device)
    with seeded(options.seed, device), explaining_out_of_memory("--device-tokens"), quietly():
        run = _PretrainingRun(model_name, texts, out, options, device)
        report = run.planned_report(saw_test)
        run.announce_plan()
        if options.dry_run:
            return report
        return run.train_or_resume(report)


class _PretrainingRun:
    """One process's part in a run. Under a launcher every process trains, and only the first writes the results."""

    def __init__(
        self, model_name: str, texts: PretrainingTexts, out: Path, options: PretrainingOptions, device: str
    ) -> None:
        self._model_name = model_name
        self._texts = texts
        self._out = out
        self._options = options
        process = training_arguments(out, options, device)
        self._writes_results: bool = process.should_save
        self._model = PretrainingModel.load(model_name, options, str(process.device))
        self._model.vocabulary.tokenizer.encode_special_tokens = not texts.has_conversations
        self._plans = [plan_stage(stage, self._model, options, process.world_size) for stage in texts.stages]
        self._held_out = HeldOutSet(texts.held_out, self._model)

    def planned_report(self, saw_test: bool) -> PretrainingReport:
        return PretrainingReport(
            model=self._model_name,
            recipe=self._options.recipe,
            objective=self._model.objective.name,
            inherit=self._options.inherit,
            seed=self._options.seed,
            stages=[plan.report for plan in self._plans],
            held_out_rows=self._held_out.rows,
            saw_test=saw_test,
            warnings=[*self._model.warnings, *self._texts.warnings],
        )

    def announce_plan(self) -> None:
        stages = [plan.report for plan in self._plans]
        for stage in stages:
            text = f"{counted(stage.rows, 'row')} ({counted(stage.tokens, 'token')})"
            announce(f"{stage.name.capitalize()}: {counted(stage.steps, 'step')}, {stage.epochs:.3g} epochs of {text}.")
        blocked_rows = sum(plan.blocked_rows for plan in self._plans)
        if blocked_rows:
            blocked = counted(blocked_rows, "row")
            announce(f"Kept out of training: {blocked} that are held out or excluded, or nearly so.")
        seconds = sum(stage.estimated_seconds for stage in stages)
        announce(f"This will take about {duration_in_words(seconds)}.")

    def train_or_resume(self, planned: PretrainingReport) -> PretrainingReport:
        """Do whatever the folder shows is left of the run, and return the report with its losses."""
        claim = claimed(self._out, self._key(), [CHECKPOINTS_FOLDER]) if self._writes_results else nullcontext()
        with claim:
            report_path = self._out / REPORT_FILE
            is_finished = broadcast_object_list([report_path.exists()])[0]  # as the first process sees it
            if is_finished:
                finished = PretrainingReport.model_validate_json(report_path.read_bytes())
                warning = f"{self._out} already holds this run's model, so nothing was trained."
                return finished.model_copy(update={"warnings": [warning]})
            report = self._train_all_stages(planned)
            if self._writes_results:
                self._save(report)
            return report

    def _key(self) -> str:
        """A hash of all that decides the result. The device is left out, so that a run may resume on another."""
        teacher_name = self._options.inherit or self._model_name
        identity = [
            TRAINING_VERSION,
            folder_stamp(self._model_name, Path(self._model_name)),
            folder_stamp(teacher_name, Path(teacher_name)),
            self._options.model_dump(exclude={"device", "device_tokens"}),
            [plan.text_digest for plan in self._plans],
            self._texts.held_out,
        ]
        return xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())

    def _train_all_stages(self, planned: PretrainingReport) -> PretrainingReport:
        before = self._held_out.loss()
        stages = [self._train_stage(plan, number) for number, plan in enumerate(self._plans, start=1)]
        after = stages[-1].held_out
        assert after is not None
        warnings = list(planned.warnings)
        if after.loss >= before.loss:
            warnings.append("The held-out loss did not fall. Try fewer epochs, a lower --learning-rate, or more text.")
        return planned.model_copy(update={"stages": stages, "before": before, "after": after, "warnings": warnings})

    def _train_stage(self, plan: StagePlan, number: int) -> StageReport:
        """A stage that is not the last leaves its weights and then its report, so that a resumed run can skip it."""
        learner = self._model.learner
        folder = self._out / CHECKPOINTS_FOLDER / f"stage-{number}"
        if (folder / REPORT_FILE).exists():
            safetensors.torch.load_model(learner, folder / WEIGHTS_FILE)
            return StageReport.model_validate_json((folder / REPORT_FILE).read_bytes())

        steps = plan.report.steps
        arguments = training_arguments(folder, self._options, self._model.device.type, steps, plan.accumulated_batches)
        checkpoint_steps = math.ceil(steps * SECONDS_BETWEEN_CHECKPOINTS / plan.report.estimated_seconds)
        losses = train(learner, plan.batches, arguments, checkpoint_steps)
        report = plan.report.model_copy(update={"losses": losses, "held_out": self._held_out.loss()})
        if self._writes_results and number < len(self._plans):
            safetensors.torch.save_model(learner, str(folder / WEIGHTS_FILE))
            write_whole(folder / REPORT_FILE, report.model_dump_json().encode())
        return report

    def _save(self, report: PretrainingReport) -> None:
        """The report is written after the model, since it marks the run as finished."""
        self._model.pretrained.save(self._out, whole_length=True)
        report.plot(self._out / PLOT_FILE)
        write_whole(self._out / REPORT_FILE, report.model_dump_json(indent=2).encode())
        shutil.rmtree(self._out / CHECKPOINTS_FOLDER, ignore_errors=True)
