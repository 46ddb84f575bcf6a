"""Banks built with --split."""

import pytest
import toys
from toys import examples, sentences, texts

from sentsift import Bank, Selection
from sentsift.selection.modes.table import BASELINE_MODE, SEARCHING_MODES


def documents(topic):
    own = sentences(topic, 600)
    return [f"{' '.join(own[at : at + 2])} It was good.\n\n{own[at + 2]}" for at in range(0, 600, 3)]


DOCUMENTS = documents("cook") + documents("sail")


def build_split_bank(folder, encoder):
    pages = [{"text": f" {text}", "url": number} for number, text in enumerate(DOCUMENTS)]
    path = toys.write_jsonl(folder / "pages.jsonl", pages)
    return Bank.build(path, folder / "bank", encoder=encoder, split=True, keep_field="url", shard_rows=250)


@pytest.fixture(scope="module")
def split_bank(tmp_path_factory, encoder):
    return build_split_bank(tmp_path_factory.mktemp("split"), encoder)


def test_a_sentence_leads_back_to_its_record_and_place(split_bank):
    summary = split_bank.build_summary
    assert (summary.records, summary.read, summary.kept, summary.dropped) == (400, 1600, 1201, {"repeat": 399})
    for row in toys.everything(split_bank):
        assert f" {DOCUMENTS[row['line'] - 1]}"[row["start"] :].startswith(row["text"])
        assert row["url"] == str(row["line"] - 1)


@pytest.mark.parametrize("mode", [*SEARCHING_MODES, BASELINE_MODE])
def test_documents_come_back_whole_with_their_repeated_sentences(tmp_path, split_bank, mode):
    selection = split_bank.select(examples("sail"), 60, documents=True, mode=mode)
    lines = selection.table["line"].to_pylist()
    assert texts(selection) == [DOCUMENTS[line - 1] for line in lines]
    assert len(set(lines)) == 60
    assert (min(lines) > 200) == (mode != "random")
    assert Selection.replay(selection.write(tmp_path / "out.parquet")).table == selection.table


def test_a_documents_score_is_that_of_its_mean_sentence(split_bank, encoder):
    example = sentences("cook", 1, seed=1)
    row = split_bank.select(example, neighbours=1, documents=True).table.to_pylist()[0]
    mean = toys.vectors(encoder, (part + "." for part in row["text"].split(".")[:-1])).mean(axis=0)
    assert row["score"] == pytest.approx(toys.vectors(encoder, example)[0] @ mean / (mean @ mean) ** 0.5, abs=1e-5)


def test_a_test_document_excludes_the_sentences_in_it(split_bank):
    test = [f"Seven eight nine. {sentences('cook', 600)[4]} Ten ten ten."]
    with pytest.warns(UserWarning, match="Only 1,200 of"):
        assert sentences("cook", 600)[4] not in texts(split_bank.select(examples("cook"), 2000, exclude=test))
    with pytest.warns(UserWarning, match="Only 399 of"):
        assert DOCUMENTS[1] not in texts(split_bank.select(examples("cook"), 2000, exclude=test, documents=True))


def test_long_examples_are_split_but_count_once(split_bank):
    task = [(" ".join(sentences("cook", 9, seed=1)), "long"), (sentences("sail", 1, seed=1)[0], "short")]
    assert split_bank.select(task, 20).summary.labels == {"long": 10, "short": 10}
    assert len(split_bank.select(task, neighbours=1)) == 10


def test_a_removed_sentence_leaves_every_document(tmp_path, encoder):
    bank = build_split_bank(tmp_path, encoder)
    bank.remove(texts=["It was good."], purge=True)
    selection = bank.select(examples("cook"), 400, documents=True)
    assert sorted(texts(selection)) == sorted(text.replace(" It was good.", "") for text in DOCUMENTS)
