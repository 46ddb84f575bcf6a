import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError
from sentsift.service.bodies.bounded_json import ListTooLongError, parse_object

BYTE_ORDER_MARK = b"\xef\xbb\xbf"

values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


def parse(body, max_items=9):
    return parse_object(bytearray(body), lambda field: max_items)


@given(st.dictionaries(st.text(max_size=2), values, max_size=4), st.sampled_from([None, 1]), st.data())
def test_a_body_is_read_as_json_reads_it_whole_or_with_a_byte_left_out(content, indent, data):
    whole = json.dumps(content, indent=indent).encode()
    gap = data.draw(st.integers(0, len(whole) - 1))
    for body in [whole, BYTE_ORDER_MARK + whole, whole[:gap] + whole[gap + 1 :], whole + b"1"]:
        try:
            wanted = json.loads(body)
        except ValueError:
            with pytest.raises(InputError, match="line"):
                parse(body)
        else:
            assert parse(body) == wanted


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_what_other_parsers_refuse_is_read(encoding):
    text = json.dumps({"examples": [{"label": float("nan"), "source": "\udc80.txt", "id": 10**30}]})
    assert json.dumps(parse(text.encode(encoding))) == text


def test_a_list_is_refused_before_its_end_is_read():
    with pytest.raises(ListTooLongError) as raised:
        parse(b'{"a": [1, 2], "b": [1, 2, 3, broken', max_items=2)
    assert raised.value.field == "b"
