"""The files of pairs that SASE trains on and is scored by."""

import pytest

from sentsift import InputError
from sentsift.corpus.io.sources import find_sources
from sentsift.corpus.options import PairOptions
from sentsift.corpus.pairs import read_pairs


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Sentence1;Sentence2;Score\r\nA film.;好电影;2,5\r\n"),
        ("a.tsv", "A film.\t好电影\t2.5\n\n"),
        ("a.jsonl", '{"question1": " A film.", "question2": "好电影", "label": 2.5}\n'),
    ],
)
def test_pairs_read_alike_from_any_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    # --text-field may name the columns of the training pairs, which the dev file need not have.
    text_field = ["en", "de"] if name == "a.csv" else []
    pairs = read_pairs(find_sources(tmp_path / name), PairOptions(text_field=text_field), scored=True)
    assert (pairs.left, pairs.right, pairs.scores.tolist()) == (["A film."], ["好电影"], [2.5])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "en,zh\nA film.,电影\n", "found: en, zh.*--text-field, twice"),
        ("a.csv", "a,b,score\nA film.,电影,high\n", "line 2 has no number"),
        ("a.txt", "one\ttwo\t3\nthree\n", "line 2 has not"),
    ],
)
def test_pairs_that_cannot_be_read(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(InputError, match=message):
        read_pairs(find_sources(tmp_path / name), PairOptions(), scored=True)
