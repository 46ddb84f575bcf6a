"""The three files that a shipped model runs from. docs/format.md describes them."""

import json
from pathlib import Path

from tokenizers import Tokenizer

from sentsift.files import checksum, write_whole
from sentsift.selection.teachers.model_folder import ONNX_KIND, SHIPPED_VERSION, TOKENIZER_FILE, ModelRecord

MODEL_FILE = "model.onnx"
LABELS_FILE = "labels.json"
IDS = "input_ids"
MASK = "attention_mask"
LOGITS = "logits"


def write_tokenizer_and_labels(
    folder: Path, tokenizer_json: str, max_tokens: int, padding_id: int, labels: list[str]
) -> None:
    """The tokenizer is saved so that it cuts and pads by itself, and whoever loads it need set nothing."""
    tokenizer = Tokenizer.from_str(tokenizer_json)
    tokenizer.enable_truncation(max_tokens)
    tokenizer.enable_padding(pad_id=padding_id, pad_token=tokenizer.id_to_token(padding_id))
    write_whole(folder / TOKENIZER_FILE, tokenizer.to_str().encode())
    write_whole(folder / LABELS_FILE, json.dumps(labels, indent=2).encode())


def record_of(folder: Path, labels: list[str]) -> ModelRecord:
    """The record of a folder that sentsift too runs through its ONNX file."""
    return ModelRecord(version=SHIPPED_VERSION, kind=ONNX_KIND, labels=labels, checksum=checksum(folder / MODEL_FILE))
