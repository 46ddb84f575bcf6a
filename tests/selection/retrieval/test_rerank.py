"""A second encoder that ranks a bank's candidates again."""

import pytest
import toys

from sentsift import Client, InputError, Selection


def test_rerank_keeps_the_best_of_each_labels_pool_by_the_stronger_encoder(bank, byte_encoder, tmp_path):
    examples = toys.examples("cook", "sail", count=4)
    pool = bank.select(examples, 120, mode="per-sentence").table.to_pylist()
    selection = bank.select(examples, 40, mode="per-sentence", rerank=byte_encoder)
    wanted = []
    for label in "cook", "sail":
        candidates = [row["text"] for row in pool if row["query_label"] == label]
        queries = [row["text"] for row in examples if row["label"] == label]
        scores = (toys.vectors(byte_encoder, candidates) @ toys.vectors(byte_encoder, queries).T).max(axis=1)
        wanted += sorted(zip(scores, candidates, strict=True))[-20:]
    assert toys.texts(selection) == [text for _, text in sorted(wanted, reverse=True)]
    assert Selection.replay(selection.write(tmp_path / "a.csv")).table.equals(selection.table)
    with pytest.raises(InputError, match="any mode but random"):
        bank.select(examples, 5, mode="random", rerank=byte_encoder)


@pytest.mark.parametrize("mode", ["blend", "label-average", "all-average", "auto"])
def test_rerank_gives_exactly_n_in_every_mode_and_under_a_teacher(bank, sentence_model, mode):
    examples = toys.examples("cook", "sail")
    assert len(set(toys.ids(bank.select(examples, 30, mode=mode, rerank=sentence_model)))) == 30
    if mode != "all-average":
        taught = bank.select(examples, 30, mode=mode, rerank=sentence_model, teacher=toys.topic_teacher)
        assert taught.summary.labels == {"cook": 15, "sail": 15}


def test_a_service_reranks_only_with_what_its_operator_listed(bank, bank_path, byte_encoder, tmp_path):
    examples = toys.examples("cook")
    wanted = bank.select(examples, 30, rerank=byte_encoder).table
    with toys.serving(bank_path, "--rerank", f"bytes={byte_encoder}") as server, Client(server.url) as client:
        assert client.select(examples, 30, rerank="bytes").table.equals(wanted)
        client.export(examples, 30, rerank="bytes", out=tmp_path / "a.txt")
        assert (tmp_path / "a.txt").read_text().splitlines() == wanted["text"].to_pylist()
        with pytest.raises(InputError, match="Its rerankers are: bytes"):
            client.select(examples, 30, rerank=byte_encoder)
