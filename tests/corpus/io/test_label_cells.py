"""What stands in a label's cell, as programs save it."""

import datasets
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from sentsift import SentsiftWarning


def labels(rows):
    return [row["label"] for row in rows]


def test_a_class_label_is_read_as_its_name(examples, inputs, clean):
    assert examples(inputs / "class-label.parquet") == clean
    assert labels(examples(inputs / "class-label-unlabelled.parquet")) == [*labels(clean), None]


def test_class_labels_are_named_in_memory_and_in_lists(examples, tmp_path):
    classes = datasets.ClassLabel(names=["neg", "pos"])
    features = datasets.Features({"text": datasets.Value("string"), "label": classes, "tags": datasets.List(classes)})
    dataset = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [1, -1], "tags": [[0], []]}, features)
    dataset.to_parquet(tmp_path / "a.parquet")
    for given in dataset, dataset.to_iterable_dataset(), tmp_path / "a.parquet":
        assert labels(examples(given)) == ["pos", None]
        assert labels(examples(given, label_field="tags")) == ["neg", None]


def test_a_missing_value_that_became_text_is_no_class(examples, inputs, clean, saved):
    assert labels(examples(inputs / "nan-label.csv")) == [*labels(clean), None]
    path = saved("a.csv", "text,label\n" + "".join(f"a,{cell}\n" for cell in ["NaN", "<NA>", "#N/A", "NA", "None"]))
    assert labels(examples(path)) == [None, None, None, "NA", "None"]


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("way", ["csv", "parquet", "json", "memory"])
def test_a_list_gives_its_one_label_and_never_a_class_for_a_combination(examples, tmp_path, way, kind):
    cells = [["good"], ["it's bad"], ["good", "cheap"], [], ["good", "good"]]
    given = pd.DataFrame({"text": "a", "label": [kind(cell) if cell else [] for cell in cells]})
    if way != "memory":
        getattr(given, f"to_{way}")(tmp_path / f"a.{way}", **({"orient": "records"} if way == "json" else {}))
        given = tmp_path / f"a.{way}"
    with pytest.warns(SentsiftWarning, match="No label on 1 row .* several"):
        assert labels(examples(given)) == ["good", "it's bad", None, None, "good"]


def test_other_structures(examples):
    cells = [{"POS": 1.0, "NEG": 0.0}, {"choices": ["good"]}, [[0, 4, "PERSON"]], "[urgent]", "{other}"]
    assert labels(examples([("a", cell) for cell in cells])) == ["POS", "good", None, "[urgent]", "{other}"]


def test_a_continuous_score_gets_a_warning(examples, inputs):
    with pytest.warns(SentsiftWarning, match="continuous scores: 30 different numbers"):
        assert len(examples(inputs / "scores.csv")) == 30


@pytest.mark.parametrize("cells", [[n / 2 for n in range(1, 11)], 2 * [n / 10 for n in range(11, 40)], range(77)])
def test_half_stars_codes_and_numbered_classes_are_classes(examples, cells):
    assert len(set(labels(examples([("a", cell) for cell in cells])))) == len(set(cells))


def test_excels_escaped_line_ends_and_errors(examples, tmp_path):
    book = openpyxl.Workbook()
    for row in ["text", "label"], ["one_x000D_\ntwo", "#N/A"], ["three_x000D_four", "#DIV/0!"], ["_x0041_", "good"]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert examples(tmp_path / "a.xlsx") == [
        {"text": "one\ntwo", "label": None},
        {"text": "three\nfour", "label": None},
        {"text": "_x0041_", "label": "good"},
    ]


@pytest.mark.parametrize("storage", ["dictionary of views", "views", "runs"])
def test_arrows_ways_of_storing_strings(examples, tmp_path, storage):
    def stored(values):
        views = pa.array(values, pa.string_view())
        if storage == "runs":
            return pa.RunEndEncodedArray.from_arrays(pa.array([1, 2], pa.int32()), pa.array(values))
        return views if storage == "views" else pa.DictionaryArray.from_arrays(pa.array([0, 1], pa.uint32()), views)

    table = pa.table({"text": stored(["Fine", "A text too long to be kept inline"]), "label": stored(["good", None])})
    with pa.ipc.new_file(tmp_path / "a.arrow", table.schema) as writer:
        writer.write_table(table)
    assert examples(tmp_path / "a.arrow") == examples(table) == table.to_pylist()
