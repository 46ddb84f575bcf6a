"""The ONNX graphs of the two students that need no PyTorch."""

from pathlib import Path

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
    one = Constant <value_float = 1.0> ()
    is_token = Cast <to = 1> (attention_mask)
    is_known = Gather (known, input_ids)
    counts = Mul (is_token, is_known)
    votes = Gather (weights, input_ids)
    counts_by_label = Unsqueeze (counts, label_axis)
    counted_votes = Mul (votes, counts_by_label)
    total = ReduceSum <keepdims = 0> (counted_votes, token_axis)
    length = ReduceSum (counts, token_axis)
    safe_length = Max (length, one)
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


def write_token_votes(folder: Path, linear: Linear, tokenizer_json: str, max_tokens: int, labels: list[str]) -> None:
    """Write a `static` classifier."""
    known = np.ones(len(linear.weights), np.float32)
    unknown_id = Tokenizer.from_str(tokenizer_json).unk_token_id
    if unknown_id is not None:
        known[unknown_id] = 0
    model = parser.parse_model(_TOKEN_VOTES)
    model.graph.initializer.append(numpy_helper.from_array(known, "known"))
    _write(folder, model, linear)
    write_tokenizer_and_labels(folder, tokenizer_json, max_tokens, 0, labels)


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
