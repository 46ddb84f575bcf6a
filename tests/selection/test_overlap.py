"""The overlap of corpora."""

import json

import pytest
import toys

import sentsift
from sentsift import InputError, SentsiftWarning


def test_overlap_is_the_share_of_the_commonest_words_without_stop_words():
    corpora = ["The cat, the dog and a COW: 12 hens."], ["cat dog of pig fox"], ["猫的狗", "cow owl"]
    with pytest.warns(SentsiftWarning, match="fewer are compared"):
        found = sentsift.overlap(*corpora)
    assert found.shares == [[1, 0.5, 0.25], [0.5, 1, 0], [0.25, 0, 1]]
    with pytest.warns(SentsiftWarning, match="fewer are compared"):
        assert sentsift.overlap(*corpora[:2], ["owl"]).shares[0][1] == 0.5  # a small corpus shrinks only its own cells
    with pytest.raises(InputError, match="2 to 60 corpora"):
        sentsift.overlap(corpora[0])
    with pytest.raises(InputError, match="no words but stop words"):
        sentsift.overlap(corpora[0], ["the of"])


def test_overlap_of_a_banks_sources_and_a_file(bank_path, server, tmp_path, command):
    task = toys.write_lines(tmp_path / "$task$.txt", toys.sentences("sail", 500, "task"))
    options = ["--source", "[cs]???", "--json", "--plot", tmp_path / "a.svg"]
    local = json.loads(command("overlap", bank_path, task, *options).stdout)
    remote = json.loads(command("overlap", server.url, task, *options).stdout)
    assert local == remote
    assert local["names"] == ["code", "cook", "sail", "$task$"]
    assert local["shares"][3] == [0.5, 0.5, 1, 1]  # each topic has 60 words of its own, and 60 of all
    assert "$task$" in (tmp_path / "a.svg").read_text()
