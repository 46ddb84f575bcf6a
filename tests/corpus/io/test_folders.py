"""Folders of the `datasets` library, and a folder for each class."""

import shutil

import datasets
import pytest

from sentsift import InputError, SentsiftWarning

CARD = "---\nlicense: mit\nconfigs:\n- config_name: default\n---\n# Reviews\nThis card is no data.\n"


def by_text(rows):
    return sorted(rows, key=lambda row: row["text"])


def test_a_saved_dataset_reads_as_the_clean_file(examples, inputs, clean, bank_of):
    assert examples(inputs / "saved-dataset") == clean
    assert len(bank_of(inputs / "saved-dataset")) == 6


def test_what_map_leaves_beside_a_saved_dataset_is_not_read(examples, clean, tmp_path):
    datasets.Dataset.from_list(clean).save_to_disk(tmp_path, num_shards=2)
    datasets.load_from_disk(tmp_path).map(lambda row: {"text": row["text"].upper()})
    assert list(tmp_path.glob("cache-*"))
    assert examples(tmp_path) == clean


def test_a_dataset_dict_must_have_one_split(examples, clean, tmp_path):
    dataset = datasets.Dataset.from_list(clean)
    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "one")
    assert examples(tmp_path / "one") == clean
    datasets.DatasetDict(train=dataset, held_back=dataset).save_to_disk(tmp_path / "two")
    with pytest.raises(InputError, match=r'several splits \(held_back, train\).*two/train"'):
        examples(tmp_path / "two")
    assert examples(tmp_path / "two" / "train") == clean


@pytest.mark.parametrize(
    ("card", "name", "advice"),
    [
        (CARD, "data/{}-00000-of-00001.parquet", "data/train*"),
        ("# No heading of YAML\n", "plain_text/{}-00000-of-00001.parquet", "plain_text/train*"),
        (CARD, "reviews_{}.parquet", "reviews_train*"),
        (CARD, "{}/0000.parquet", "train"),
    ],
)
def test_of_a_repository_only_the_data_is_read(examples, inputs, clean, tmp_path, card, name, advice):
    def add(split):
        path = tmp_path / name.format(split)
        path.parent.mkdir(exist_ok=True)
        shutil.copy(inputs / "class-label.parquet", path)

    (tmp_path / "README.md").write_text(card)
    (tmp_path / "LICENSE").write_text("Permission is granted.")
    (tmp_path / "reviews.py").write_text("import datasets")
    add("train")
    assert examples(tmp_path) == clean
    add("test")
    with pytest.raises(InputError, match=r"several splits \(test, train\)") as refusal:
        examples(tmp_path)
    assert f'"{tmp_path}/{advice}"' in str(refusal.value)
    assert examples(f"{tmp_path}/{advice}") == clean


def test_an_ordinary_folder_keeps_its_readme(examples, saved, tmp_path):
    for name in "README.md", "train.txt", "test.txt":
        saved(name, f"From {name}\n")
    assert len(examples(tmp_path)) == 3


def test_each_folder_is_a_class(examples, inputs, clean):
    assert by_text(examples(inputs / "class-folders", label_field="folder")) == by_text(clean)
    assert by_text(examples(f"{inputs}/class-folders/*/*.txt", label_field="folder")) == by_text(clean)
    with pytest.warns(SentsiftWarning, match="--label-field folder"):
        assert "label" not in examples(inputs / "class-folders")[0]


def test_a_classs_file_is_one_text_and_what_lies_beside_the_folders_is_left(examples, saved, tmp_path):
    for folder in "neg", "pos", "unsup":
        (tmp_path / folder).mkdir()
    saved("neg/101", "text,label\r\n\r\nA second paragraph.\r\n")
    saved("pos/0_9.txt", "Fine.\nVery fine.")
    saved("pos/empty.txt", "")
    saved("unsup/0_0.txt", "Unknown.")
    saved("urls_pos.txt", "http://example.com/")
    with pytest.warns(SentsiftWarning, match="Not read.*empty.txt.*urls_pos.txt"):
        assert examples(tmp_path, label_field="folder") == [
            {"text": "text,label\n\nA second paragraph.", "label": "neg"},
            {"text": "Fine.\nVery fine.", "label": "pos"},
            {"text": "Unknown.", "label": None},
        ]
    assert examples(tmp_path / "pos/0_9.txt", label_field="folder", format="text") == [
        {"text": "Fine.", "label": "pos"},
        {"text": "Very fine.", "label": "pos"},
    ]


def test_a_column_named_folder_outranks_the_folder(examples, saved):
    assert examples(saved("a.csv", "text,folder\nHello,inbox\n"), label_field="folder")[0]["label"] == "inbox"


def test_a_licence_in_a_readme_makes_no_repository(examples, saved, tmp_path):
    saved("README.md", "---\nlicense: mit\n---\n")
    for name in "citations.txt", "dev-blog.txt", "train-travel.txt":
        saved(name, "A line\n")
    assert [row["text"] for row in examples(tmp_path)].count("A line") == 3


def test_splits_are_refused_without_a_card_too(examples, inputs, tmp_path):
    (tmp_path / "data").mkdir()
    for split in "train", "test":
        shutil.copytree(inputs / "class-folders", tmp_path / "imdb" / split)
        shutil.copy(inputs / "class-label.parquet", tmp_path / "data" / f"{split}-00000-of-00001.parquet")
    with pytest.raises(InputError, match=r'several splits \(test, train\).*imdb/train"'):
        examples(tmp_path / "imdb", label_field="folder")
    with pytest.raises(InputError, match="several splits"):
        examples(tmp_path / "data")


@pytest.mark.parametrize(("heading", "suffix"), [("license: mit", "txt"), ("language:\n- en", "jsonl")])
def test_a_short_card_beside_files_named_for_splits_makes_a_repository(examples, saved, tmp_path, heading, suffix):
    saved("README.md", f"---\n{heading}\n---\n")
    saved(f"train.{suffix}", '{"text": "A line"}\n')
    assert examples(tmp_path) == [{"text": "A line"}]
    saved(f"test.{suffix}", '{"text": "Another"}\n')
    with pytest.raises(InputError, match="several splits"):
        examples(tmp_path)


def test_splits_are_seen_in_capitals_and_in_a_folder_of_data(examples, inputs, tmp_path):
    (tmp_path / "set/data").mkdir(parents=True)
    for split in "train", "test":
        shutil.copytree(inputs / "class-folders", tmp_path / "imdb" / split.title())
        shutil.copy(inputs / "class-label.parquet", tmp_path / f"set/data/{split}-00000-of-00001.parquet")
    with pytest.raises(InputError, match='imdb/Train"'):
        examples(tmp_path / "imdb", label_field="folder")
    with pytest.raises(InputError, match=r'set/data/train\*"'):
        examples(tmp_path / "set")
