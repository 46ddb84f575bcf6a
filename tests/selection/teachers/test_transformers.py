import json
import shutil

import numpy as np
import pytest
import torch
import toys
import transformers
from toys import examples, sentences

import sentsift
from sentsift import EncoderError, InputError
from sentsift.encoders.neural.torch_minilm import TorchMiniLM
from sentsift.encoders.options import MINILM
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.options import FineTuning
from sentsift.selection.teachers.transformer_training import fine_tune
from sentsift.selection.training_data import TrainingData

TASK = examples("cook", "sail")
TEXTS = [*sentences("cook", 30, "test"), *sentences("sail", 30, "test")]
TRUTH = ["cook"] * 30 + ["sail"] * 30


def plainly(folder, texts):
    """What transformers alone makes of each text."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        rows = [model(**tokenizer(text, truncation=True, return_tensors="pt")).logits[0].softmax(0) for text in texts]
    return [dict(zip(model.config.id2label.values(), row.tolist(), strict=True)) for row in rows]


@pytest.mark.parametrize("recipe", ["few-shot", "self-training"])
def test_a_student_learns_and_loads_with_plain_transformers(tmp_path, bank, transformer, device, recipe):
    test = list(zip(TEXTS, TRUTH, strict=True))
    options = {"student": transformer, "size": 100, "device": device}
    report = sentsift.self_train(bank, TASK, tmp_path, test=test, recipe=recipe, **options)
    assert report.teacher == report.student == f"fine-tune:{transformer}"
    assert [score.accuracy >= 0.95 for score in report.scores] == [True, True]
    assert (tmp_path / "model.safetensors").stat().st_mode == (tmp_path / "config.json").stat().st_mode
    texts = [*TEXTS, "cookba " * 5000]
    for folder in tmp_path, tmp_path / "teacher":
        found = sentsift.predict(folder, texts, device=device)["probabilities"].to_pylist()
        tolerance = 1e-5 if device == "cpu" else 0.02
        assert found == [pytest.approx(row, abs=tolerance) for row in plainly(folder, texts)]


def test_soft_labels_are_learnt_as_they_are(transformer, device):
    data = TrainingData.soft(TEXTS, ["a", "b"], np.repeat([[0.75, 0.25], [0.1, 0.9]], 30, axis=0))
    student = fine_tune(
        transformer, TeacherContext(data=data, tuning=FineTuning(epochs=50, learning_rate=3e-3)), device
    )
    assert student.probabilities(TEXTS).reshape(2, 30, 2).mean(axis=1)[:, 0] == pytest.approx([0.75, 0.1], abs=0.05)


def test_a_seed_fixes_the_model_and_leaves_the_callers_generator_alone(transformer):
    state = torch.get_rng_state()
    first, again, other = (
        sentsift.load_teacher(f"fine-tune:{transformer}", TASK, device="cpu", seed=seed).probabilities(TEXTS)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.filterwarnings("ignore:Labels fell short")  # a random classifier may give one label to all
def test_a_classifier_is_matched_by_name_whatever_its_order_and_case(tmp_path, bank, device):
    folder = toys.save_transformer(tmp_path, ["SAIL", "COOK"], initializer_range=0.2)
    rows = bank.select(TASK, 20, teacher=sentsift.load_teacher(folder, device=device), keep="all").table.to_pylist()
    for row, expected in zip(rows, plainly(folder, [row["text"] for row in rows]), strict=True):
        expected = {"cook": expected["COOK"], "sail": expected["SAIL"]}
        assert row["probabilities"] == pytest.approx(expected, abs=1e-5 if device == "cpu" else 0.02)


def test_a_classifier_of_other_labels_can_be_fine_tuned(tmp_path):
    folder = toys.save_transformer(tmp_path, ["x", "y", "z"])
    teacher = sentsift.load_teacher(f"fine-tune:{folder}", TASK, learning_rate=3e-3)
    assert sentsift.predict(teacher, TEXTS)["label"].to_pylist() == TRUTH


def test_what_is_no_classifier_is_refused(tmp_path, transformer):
    with pytest.raises(InputError, match="not a trained classifier.*fine-tune:"):
        sentsift.load_teacher(transformer)
    with pytest.raises(InputError, match="one of several labels"):
        sentsift.load_teacher(
            toys.save_transformer(tmp_path / "a", ["x", "y"], problem_type="multi_label_classification")
        )
    bare = shutil.copytree(transformer, tmp_path / "b", ignore=shutil.ignore_patterns("token*", "vocab*"))
    with pytest.raises(EncoderError, match="no tokenizer"):
        sentsift.load_teacher(f"fine-tune:{bare}", TASK)
    (bare / "config.json").write_text(json.dumps({"model_type": "nothing"}))
    with pytest.raises(EncoderError, match="cannot be loaded from that folder"):
        sentsift.load_teacher(bare)


def test_a_script_that_the_model_lacks_is_refused(transformer):
    with pytest.raises(InputError, match="does not know the script.*multilingual"):
        sentsift.load_teacher(f"fine-tune:{transformer}", [("送餐很快，味道好", "好"), ("太难吃了，再也不点", "差")])


def test_minilm_gives_the_same_vectors_on_a_gpu_and_through_onnx(device):
    texts = ["The soup was cold.", "", "Shares rose sharply on Tuesday after the bank cut its rates. " * 30]
    if device == "cpu":
        from sentsift.encoders.neural.minilm import MiniLM

        other = MiniLM().encode_each(texts)
    else:
        other = TorchMiniLM(MINILM, "cuda").encode(texts)
    assert (other * TorchMiniLM(MINILM, "cpu").encode(texts)).sum(axis=1).min() > (0.97 if device == "cpu" else 0.999)
