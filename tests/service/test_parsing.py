import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentsift import InputError
from sentsift.service.routes.parsing import bounded_object

values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(max_size=2), values, max_size=4), st.sampled_from([None, 1]), st.data())
def test_a_body_is_read_as_json_reads_it_whole_or_with_a_byte_left_out(content, indent, data):
    whole = json.dumps(content, indent=indent).encode()
    gap = data.draw(st.integers(0, len(whole) - 1))
    for body in whole, b"\xef\xbb\xbf" + whole, whole[:gap] + whole[gap + 1 :], whole + b"1":
        try:
            wanted = json.loads(body)
        except ValueError:
            with pytest.raises(InputError, match="line"):
                bounded_object(bytearray(body), lambda _: 9, KeyError)
        else:
            assert bounded_object(bytearray(body), lambda _: 9, KeyError) == wanted


def test_a_list_is_refused_before_its_end_is_read():
    with pytest.raises(KeyError, match="b"):
        bounded_object(bytearray(b'{"a": [1, 2], "b": [1, 2, 3, broken'), lambda _: 2, KeyError)
