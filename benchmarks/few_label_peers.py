"""What a user with a few labels would do without sentsift, and how any such model is measured."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from data_folder import Rows, texts_of
from workbench import seconds_of

import sentsift
from sentsift.encoders.neural.runtime import has_bfloat16

Classifier = Callable[[list[str]], list[str]]
"""From texts to their labels."""

SHORTEST_TIMING_SECONDS = 1
SETFIT_ITERATIONS = 20
"""The pairs of each kind for each example, as in SetFit's paper."""
BATCH = 32


def accuracy_of(classify: Classifier, test: Rows) -> float:
    labels = classify(texts_of(test))
    return float(np.mean([label == row["label"] for label, row in zip(labels, test, strict=True)]))


def rows_per_second(classify: Classifier, texts: list[str]) -> float:
    classify(texts[:BATCH])
    while (seconds := seconds_of(partial(classify, texts))) < SHORTEST_TIMING_SECONDS:
        texts = 4 * texts
    return len(texts) / seconds


def logistic_regression(model: str, examples: Rows) -> Classifier:
    """Its penalty is chosen by cross-validation on the examples."""
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    encoder = SentenceTransformer(model)
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 10, 100]})
    search.fit(encoder.encode(texts_of(examples)), [row["label"] for row in examples])
    return lambda texts: search.predict(encoder.encode(texts)).tolist()


def nearest_name(model: str, descriptions: dict[str, str]) -> Classifier:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(model)
    labels = np.array(list(descriptions))
    names = encoder.encode([f"{label}: {text}" for label, text in descriptions.items()], normalize_embeddings=True)
    return lambda texts: labels[(encoder.encode(texts) @ names.T).argmax(axis=1)].tolist()


def setfit(
    model: str, examples: Rows, seed: int, scratch: Path, max_steps: int = -1, device: str | None = None
) -> Classifier:
    """With no `device`, it takes a GPU if there is one."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    classifier = SetFitModel.from_pretrained(model, device=device)
    arguments = TrainingArguments(
        output_dir=str(scratch),
        num_iterations=SETFIT_ITERATIONS,
        max_steps=max_steps,
        seed=seed,
        save_strategy="no",
        report_to="none",
    )
    transformer = classifier.model_body[0].auto_model
    if has_bfloat16(transformer.device.type):
        arguments.loss = in_mixed_precision(arguments.loss, transformer.device.type)
    with skipping_padding(transformer) if transformer.device.type == "cpu" else nullcontext():
        Trainer(model=classifier, args=arguments, train_dataset=Dataset.from_list(examples)).train()
    return lambda texts: list(classifier.predict(texts))


def in_mixed_precision(loss: type, device: str) -> type:
    """Compute in bfloat16 on weights in float32, as sentsift's training does. SetFit's own option is for float16."""
    import torch

    class MixedPrecisionLoss(loss):
        forward = torch.autocast(device, torch.bfloat16)(loss.forward)

    return MixedPrecisionLoss


@contextmanager
def skipping_padding(transformer: Any) -> Iterator[None]:
    """Keep padding out of a transformer's linear layers, which more than halves SetFit's hours on a CPU.

    Nothing reads the states of padding, so the outputs and the gradients stay as they were.
    """
    from torch import nn

    batch = {}

    def note_tokens(_module: Any, arguments: Any) -> None:
        is_token = arguments[0] != transformer.config.pad_token_id
        batch.update(shape=is_token.shape, tokens=is_token.flatten().nonzero()[:, 0])

    def leave_out_padding(_module: Any, arguments: Any) -> Any:
        *others, states = arguments
        return (*others, states.flatten(end_dim=1).index_select(0, batch["tokens"]))

    def put_back_padding(_module: Any, _arguments: Any, states: Any) -> Any:
        padded = states.new_zeros(batch["shape"].numel(), states.shape[-1])
        return padded.index_copy_(0, batch["tokens"], states).unflatten(0, batch["shape"])

    with ExitStack() as hooks:
        hooks.enter_context(transformer.get_input_embeddings().register_forward_pre_hook(note_tokens))
        for layer in transformer.encoder.layer:
            projections = [module for module in layer.attention.modules() if isinstance(module, nn.Linear)]
            # `output` takes what `intermediate` gives, and after it the states to add that to.
            for module in (*projections, layer.intermediate, layer.output):
                hooks.enter_context(module.register_forward_pre_hook(leave_out_padding))
            for module in (*projections, layer.output):
                hooks.enter_context(module.register_forward_hook(put_back_padding))
        yield


def onnx_agreement(folder: Path, texts: list[str]) -> float:
    """The share of texts to which the card's way gives the label of the model that was trained."""
    import onnxruntime
    from tokenizers import Tokenizer
    from transformers import pipeline

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Other copies of the benchmark have the other cores.
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    labels = json.loads((folder / "labels.json").read_text())
    texts = sorted(texts, key=len)
    from_onnx = []
    for start in range(0, len(texts), BATCH):
        batch = tokenizer.encode_batch(texts[start : start + BATCH])
        inputs = {"input_ids": [text.ids for text in batch], "attention_mask": [text.attention_mask for text in batch]}
        logits = session.run(None, {name: np.array(rows, np.int64) for name, rows in inputs.items()})[0]
        from_onnx += [labels[place] for place in logits.argmax(axis=1)]

    if (folder / "config.json").exists():
        classify = pipeline("text-classification", model=str(folder), truncation=True, batch_size=BATCH)
        trained = [row["label"] for row in classify(texts)]
    else:
        trained = sentsift.predict(folder, texts)["label"].to_pylist()
    return float(np.mean(np.array(from_onnx) == np.array(trained)))
