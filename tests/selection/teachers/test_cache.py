import numpy as np
import pytest

from sentsift import SentsiftWarning
from sentsift.selection.teachers import cache
from sentsift.selection.teachers.cache import TextCache

pytestmark = pytest.mark.usefixtures("empty_cache")


class Lengths:
    def __init__(self, most=None):
        self.seen = []
        self.most = most

    def __call__(self, texts):
        if self.most is not None and len(self.seen) >= self.most:
            raise KeyboardInterrupt
        self.seen += texts
        return np.array([[len(text)] * 256 for text in texts])


def test_a_text_is_computed_once_for_each_model_and_is_not_stored(empty_cache):
    lengths = Lengths()
    assert TextCache("one").computed(["a", "secret", "a"], lengths, "")[:, 0].tolist() == [1, 6, 1]
    assert TextCache("one").computed(["ccc", "a"], lengths, "")[:, 0].tolist() == [3, 1]
    TextCache("another").computed(["a"], lengths, "")
    assert lengths.seen == ["a", "secret", "ccc", "a"]
    assert all(b"secret" not in path.read_bytes() for path in empty_cache.iterdir())


def test_what_was_done_before_ctrl_c_is_not_done_again():
    texts = [str(number) for number in range(1000)]
    first = Lengths(most=400)
    with pytest.raises(KeyboardInterrupt):
        TextCache("one").computed(texts, first, "")
    second = Lengths()
    TextCache("one").computed(texts, second, "")
    assert sorted(first.seen + second.seen) == sorted(texts)


def test_a_full_cache_drops_its_oldest_rows_and_stops_growing(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_COMPUTED_BYTES", 2_000_000)
    for number in range(40):
        TextCache("one").computed([f"{number} {row}" for row in range(200)], Lengths(), "")
    assert (empty_cache / cache.COMPUTED_FILE).stat().st_size < 2_500_000
    assert list(TextCache("one").read(["0 0", "39 0"])) == ["39 0"]


@pytest.mark.parametrize("fault", ["damaged", "no folder"])
def test_the_work_goes_on_without_a_usable_cache(empty_cache, fault):
    if fault == "damaged":
        empty_cache.mkdir()
        (empty_cache / cache.COMPUTED_FILE).write_text("not a database" * 100)
    else:
        empty_cache.write_text("a file")
    with pytest.warns(SentsiftWarning, match="cannot be used.*SENTSIFT_CACHE"):
        assert TextCache("one").computed(["abc"], Lengths(), "")[0, 0] == 3
