"""The ONNX graphs of the two forms of `static`. Like the quick tokenizer, they pass over unknown tokens."""

from collections.abc import Mapping

import numpy as np
from model2vec_rs import Tokenizer
from onnx import numpy_helper, parser

from sentsift.arrays import Floats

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

_CONVOLUTION = """
    {name}_margins = Constant <value_ints = [0, {distance}, 0, 0, {distance}, 0]> ()
    {name}_span = Constant <value_ints = [{span}]> ()
    {name}_span_from_end = Neg ({name}_span)
    {name}_padded = Pad ({states}, {name}_margins)
    {name}_before = Slice ({name}_padded, start, {name}_span_from_end, token_axis)
    {name}_after = Slice ({name}_padded, {name}_span, end, token_axis)
    {name}_windows = Concat <axis = 2> ({name}_before, {states}, {name}_after)
    {name}_product = MatMul ({name}_windows, {name}_weight)
    {name}_sum = Add ({name}_product, {name}_bias)
    {name}_change = Relu ({name}_sum)
    {name}_changed = Add ({states}, {name}_change)
    {name}_states = Mul ({name}_changed, is_token)
"""
_TOKEN_NETWORK = f"""
<ir_version: 7, opset_import: ["" : 13]>
network (int64[texts, tokens] input_ids, int64[texts, tokens] attention_mask) => (float[texts, labels] logits) {{
    token_axis = Constant <value_ints = [1]> ()
    width_axis = Constant <value_ints = [2]> ()
    start = Constant <value_ints = [0]> ()
    end = Constant <value_ints = [1000000]> ()
    one = Constant <value_int = 1> ()
    one_token = Constant <value_float = 1.0> ()

    # The known tokens move to the front. The others are sent to a spare place at the end, which counts for nothing.
    is_known = Gather (known, input_ids)
    counts = Mul (attention_mask, is_known)
    places_from_one = CumSum (counts, one)
    places = Sub (places_from_one, counts)
    is_counted = Cast <to = 9> (counts)
    spare_place = Constant <value_int = -1> ()
    targets = Where (is_counted, places, spare_place)
    margins = Constant <value_ints = [0, 0, 0, 1]> ()
    zeros = Sub (counts, counts)
    frame = Pad (zeros, margins)
    ids = ScatterElements <axis = 1> (frame, targets, input_ids)
    mask = ScatterElements <axis = 1> (frame, targets, counts)
    float_mask = Cast <to = 1> (mask)
    is_token = Unsqueeze (float_mask, width_axis)

    vectors = Gather (table, ids)
    states = Mul (vectors, is_token)
    {_CONVOLUTION.format(name="near", states="states", distance=1, span=2)}
    {_CONVOLUTION.format(name="far", states="near_states", distance=2, span=4)}

    column_of_scores = MatMul (far_states, attention_weight)
    scores = Squeeze (column_of_scores, width_axis)
    penalty = Constant <value_float = 10000.0> ()
    is_padding = Sub (one_token, float_mask)
    penalties = Mul (is_padding, penalty)
    masked_scores = Sub (scores, penalties)
    attention = Softmax <axis = 1> (masked_scores)
    length = ReduceSum (float_mask, token_axis)
    safe_length = Max (length, one_token)
    root = Sqrt (safe_length)
    share_of_sum = Div (sum_gain, root)
    shares = Add (attention, share_of_sum)
    row_of_shares = Unsqueeze (shares, token_axis)
    row_of_pooled = MatMul (row_of_shares, far_states)
    pooled = Squeeze (row_of_pooled, token_axis)

    hidden = Gemm (pooled, hidden_weight, hidden_bias)
    change = Relu (hidden)
    changed = Add (pooled, change)
    logits = Gemm (changed, output_weight, output_bias)
}}
"""


def token_votes_graph(arrays: Mapping[str, Floats], tokenizer_json: str, pair_rows: int, pair_factor: int) -> bytes:
    vocabulary_size = Tokenizer.from_str(tokenizer_json).vocab_size
    numbers = {"vocabulary_size": vocabulary_size, "pair_rows": pair_rows, "pair_factor": pair_factor}
    return _graph(_TOKEN_VOTES, arrays, tokenizer_json, numbers)


def token_network_graph(arrays: Mapping[str, Floats], tokenizer_json: str) -> bytes:
    return _graph(_TOKEN_NETWORK, arrays, tokenizer_json, {})


def _graph(text: str, arrays: Mapping[str, Floats], tokenizer_json: str, numbers: Mapping[str, int]) -> bytes:
    tokenizer = Tokenizer.from_str(tokenizer_json)
    known = np.ones(tokenizer.vocab_size, np.int64)
    if tokenizer.unk_token_id is not None:
        known[tokenizer.unk_token_id] = 0
    model = parser.parse_model(text)
    initializers = model.graph.initializer
    initializers.append(numpy_helper.from_array(known, "known"))
    initializers.extend(numpy_helper.from_array(np.array(value, np.int64), name) for name, value in numbers.items())
    initializers.extend(numpy_helper.from_array(np.array(value, np.float32), name) for name, value in arrays.items())
    content: bytes = model.SerializeToString()
    return content
