"""The ONNX graphs of the two students that need no PyTorch."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from model2vec_rs import Tokenizer
from onnx import numpy_helper, parser

from sentsift.encoders.neural import minilm
from sentsift.files import write_whole
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.onnx.files import MODEL_FILE, write_tokenizer_and_labels

_TOKEN_VOTES = """
<ir_version: 7, opset_import: ["" : 13]>
token_votes (int64[texts, tokens] input_ids, int64[texts, tokens] attention_mask) => (float[texts, labels] logits) {
    token_axis = Constant <value_ints = [1]> ()
    label_axis = Constant <value_ints = [2]> ()
    one = Constant <value_int = 1> ()
    one_token = Constant <value_float = 1.0> ()
    is_known = Gather (known, input_ids)
    counts = Mul (attention_mask, is_known)

    # Each known token's place among the known ones, from 1. The others are sent to a spare place at the end.
    places = CumSum (counts, one)
    is_counted = Cast <to = 9> (counts)
    spare_place = Constant <value_int = -1> ()
    targets = Where (is_counted, places, spare_place)
    margins = Constant <value_ints = [0, 1, 0, 1]> ()
    frame = Pad (input_ids, margins, vocabulary_size)
    known_ids = ScatterElements <axis = 1> (frame, targets, input_ids)
    places_before = Sub (places, counts)
    previous = GatherElements <axis = 1> (known_ids, places_before)

    spread = Mul (previous, pair_factor)
    pairs = Add (spread, input_ids)
    pair_places = Mod (pairs, pair_rows)
    pair_ids = Add (pair_places, vocabulary_size)
    token_votes = Gather (weights, input_ids)
    pair_votes = Gather (weights, pair_ids)
    votes = Add (token_votes, pair_votes)

    shares = Cast <to = 1> (counts)
    shares_by_label = Unsqueeze (shares, label_axis)
    counted_votes = Mul (votes, shares_by_label)
    total = ReduceSum <keepdims = 0> (counted_votes, token_axis)
    length = ReduceSum (shares, token_axis)
    safe_length = Max (length, one_token)
    root = Sqrt (safe_length)
    scaled = Div (total, root)
    logits = Add (scaled, bias)
}
"""

# The operators are in the forms of opset 11, which is that of MiniLM's file.
_BEFORE_MINILM = """
before (int64[texts, tokens] input_ids) => (int64[texts, tokens] token_type_ids) {
    token_type_ids = Sub (input_ids, input_ids)
}
"""
_AFTER_MINILM = """
after (float[texts, tokens, width] last_hidden_state) => (float[texts, labels] logits) {
    is_token = Cast <to = 1> (attention_mask)
    counts = Unsqueeze <axes = [2]> (is_token)
    counted_states = Mul (last_hidden_state, counts)
    total = ReduceSum <axes = [1], keepdims = 0> (counted_states)
    vector = LpNormalization <axis = 1> (total)
    logits = Gemm (vector, weights, bias)
}
"""


class TableShape(NamedTuple):
    max_tokens: int
    pair_rows: int
    pair_factor: int


def write_token_votes(folder: Path, linear: Linear, tokenizer_json: str, shape: TableShape, labels: list[str]) -> None:
    """Write a `static` classifier."""
    tokenizer = Tokenizer.from_str(tokenizer_json)
    known = np.ones(tokenizer.vocab_size, np.int64)
    if tokenizer.unk_token_id is not None:
        known[tokenizer.unk_token_id] = 0
    constants = {
        "known": known,
        "vocabulary_size": tokenizer.vocab_size,
        "pair_rows": shape.pair_rows,
        "pair_factor": shape.pair_factor,
    }
    model = parser.parse_model(_TOKEN_VOTES)
    for name, value in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.array(value, np.int64), name))
    _write(folder, model, linear)
    write_tokenizer_and_labels(folder, tokenizer_json, shape.max_tokens, 0, labels)


def write_minilm_head(folder: Path, linear: Linear, labels: list[str]) -> None:
    """Write a `head` with its MiniLM. That is in float32, since the 8-bit one's answers depend on the batch."""
    model = onnx.load(minilm.model_file(quantised=False))
    before = parser.parse_graph(_BEFORE_MINILM)
    after = parser.parse_graph(_AFTER_MINILM)
    graph = model.graph
    nodes = [*before.node, *graph.node, *after.node]
    inputs = [value for value in graph.input if value.name != before.output[0].name]
    model.graph.CopyFrom(onnx.helper.make_graph(nodes, "head", inputs, after.output, graph.initializer))
    _write(folder, model, linear)
    write_tokenizer_and_labels(folder, minilm.MiniLM().tokenizer.to_str(), minilm.MAX_TOKENS, 0, labels)


def _write(folder: Path, model: onnx.ModelProto, linear: Linear) -> None:
    model.graph.initializer.append(numpy_helper.from_array(linear.weights.astype(np.float32), "weights"))
    model.graph.initializer.append(numpy_helper.from_array(linear.bias.astype(np.float32), "bias"))
    write_whole(folder / MODEL_FILE, model.SerializeToString())
