"""Exporting a fine-tuned transformer."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from sentsift.encoders.neural.pretrained import PretrainedTransformer
from sentsift.errors import InputError, cut
from sentsift.progress import announce
from sentsift.selection.teachers.onnx.files import IDS, LOGITS, MASK, MODEL_FILE, write_tokenizer_and_labels

OPSET = 18
"""The oldest that PyTorch's exporter writes. onnxruntime has read it since 1.14."""


class _LogitsOnly(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(input_ids=input_ids, attention_mask=attention_mask).logits
        return logits


def write_transformer(folder: Path, pretrained: PretrainedTransformer, labels: list[str]) -> None:
    """Write the model in float32, so that it gives the labels that it gives in PyTorch."""
    announce("Writing the ONNX model.")
    tokenizer = pretrained.tokenizer
    # Two texts of unlike length, or the exporter would fix the batch's size and leave the mask out.
    sample = pretrained.tokens(["a", "a a a a"]).inputs(torch.arange(2).numpy())
    device = pretrained.model.device
    try:
        with _quietly():
            program = torch.onnx.export(
                _LogitsOnly(pretrained.model.cpu()).eval(),
                (sample[IDS].cpu(), sample[MASK].cpu()),
                input_names=[IDS, MASK],
                output_names=[LOGITS],
                dynamic_shapes=[{0: "texts", 1: "tokens"}] * 2,
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = cut(str(error).strip().partition("\n")[0], 200)
        raise InputError(
            f"PyTorch cannot write this student as ONNX ({cause}). It is in {folder} for transformers to load. "
            "For an ONNX model, train another --student."
        ) from None
    finally:
        pretrained.model.to(device)
    assert program is not None
    # The exporter notes on each node the source file that it came from, with this machine's paths.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.save(folder / MODEL_FILE)
    tokenizer_json = tokenizer.backend_tokenizer.to_str()
    write_tokenizer_and_labels(folder, tokenizer_json, tokenizer.model_max_length, tokenizer.pad_token_id, labels)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own deprecations, and logs each package that it did not find."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
