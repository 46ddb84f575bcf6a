"""The ONNX graph of the student `head`."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

from sentsift.encoders.neural import minilm
from sentsift.files import write_whole
from sentsift.selection.teachers.linear import Linear
from sentsift.selection.teachers.onnx.files import MODEL_FILE, write_tokenizer_and_labels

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


def write_minilm_head(folder: Path, linear: Linear, labels: list[str]) -> None:
    """Write a `head` with its MiniLM. That is in float32, since the 8-bit one's answers depend on the batch."""
    model = onnx.load(minilm.model_file(quantised=False))
    before = parser.parse_graph(_BEFORE_MINILM)
    after = parser.parse_graph(_AFTER_MINILM)
    graph = model.graph
    nodes = [*before.node, *graph.node, *after.node]
    inputs = [value for value in graph.input if value.name != before.output[0].name]
    model.graph.CopyFrom(onnx.helper.make_graph(nodes, "head", inputs, after.output, graph.initializer))
    model.graph.initializer.append(numpy_helper.from_array(linear.weights.astype(np.float32), "weights"))
    model.graph.initializer.append(numpy_helper.from_array(linear.bias.astype(np.float32), "bias"))
    write_whole(folder / MODEL_FILE, model.SerializeToString())
    write_tokenizer_and_labels(folder, minilm.MiniLM().tokenizer.to_str(), minilm.MAX_TOKENS, 0, labels)
