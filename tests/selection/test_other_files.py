"""Exclusions, test sets and marks that were saved in another way than the examples."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys

import sentsift
from sentsift import Bank, InputError, SentsiftWarning

INPUTS = Path(__file__).parents[1] / "samples" / "inputs"
CLEAN = [json.loads(line) for line in (INPUTS / "clean.jsonl").read_text().splitlines()]
# Texts as short as these have no near-copies, so only the right reading bars them.
SHORT = [{"text": "Hot soup", "label": "good"}, {"text": "Cold, wet chips", "label": "bad"}]
OTHERS = toys.sentences("cook", 30)


def left(bank, **options):
    """The rows that pass the filters."""
    with pytest.warns(SentsiftWarning):
        return set(toys.texts(bank.select([{"body": "zzz"}] if "text_field" in options else ["zzz"], 99, **options)))


@pytest.fixture(scope="module")
def bank(tmp_path_factory, byte_encoder):
    texts = [row["text"] for row in CLEAN + SHORT] + OTHERS
    return Bank.from_texts(texts, tmp_path_factory.mktemp("reviews") / "bank", encoder=byte_encoder)


def saved(path, pattern, rows=SHORT, header=""):
    path.write_text(header + "".join(pattern.format(number=number, **row) + "\n" for number, row in enumerate(rows)))
    return path


SAMPLES = [
    "fasttext.txt",
    "text-tab-label.txt",
    "stray-quotes.tsv",
    "class-label.parquet",
    "saved-dataset",
    "prodigy.jsonl",
    "label-studio.json",
    "class-folders",
    "crawl.warc.wet",
]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_bars_its_texts(bank, name):
    assert left(bank, exclude=INPUTS / name) == {*OTHERS, "Hot soup", "Cold, wet chips"}


@pytest.mark.parametrize(
    "pattern",
    [
        "__label__{label} {text}",
        "{text}\t{label}",
        "a {label} one\t{text}",
        "gj04\t{number}\t*\t{text}",
        "{number} {text}",
        "NUM:{label} {text}",
        "{label},{text}",
        "{text};{label}",
        "{text}@{label}",
        "{text} ||| {label}",
        '"{number}","A title","{text}"',
        "{number}_!_{label}_!_{text}_!_",
    ],
)
def test_whichever_part_of_a_line_is_the_text_it_is_barred(bank, tmp_path, pattern):
    path = saved(tmp_path / "test.txt", pattern)
    expected = {*OTHERS, *(row["text"] for row in CLEAN)}
    assert left(bank, exclude=path) == left(bank, exclude=path.read_text().splitlines()) == expected


def test_an_exclusion_may_have_its_own_columns(bank, tmp_path, command):
    path = saved(tmp_path / "test.csv", '{label},"{text}"', header="verdict,review\n")
    with pytest.raises(InputError, match="found: verdict, review.*--exclude-text-field"):
        bank.select(["zzz"], 5, exclude=path)
    assert "Hot soup" not in left(bank, exclude=path, exclude_text_field="review", text_field="body")

    arguments = [
        "select",
        bank.backend.store.folder,
        saved(tmp_path / "a.txt", "zzz"),
        "--size",
        99,
        "--out",
        tmp_path / "out.txt",
    ]
    exclusions = ["--exclude", path, "--exclude", INPUTS / "no-header.csv"]
    command(*arguments, *exclusions, "--exclude-text-field", "review", "--exclude-text-field", 3)
    assert set((tmp_path / "out.txt").read_text().splitlines()) == set(OTHERS)


@pytest.mark.parametrize(("header", "name"), [("", "a.csv"), ("text,label\n", "a.csv"), ("", "a.txt")])
def test_with_no_header_the_wrong_columns_number_lets_nothing_through(bank, tmp_path, header, name):
    path = saved(tmp_path / name, '"{text}",{label}', header=header)
    with pytest.warns(SentsiftWarning):
        selection = bank.select(INPUTS / "no-header.csv", 99, exclude=path, no_header=True, text_field="2")
    assert set(toys.texts(selection)) == {*OTHERS, *(row["text"] for row in CLEAN)}


def test_escapes_in_the_bank_do_not_let_a_test_sentence_through(bank_of, byte_encoder):
    bank = bank_of(INPUTS / "escaped-bank.txt", encoder=byte_encoder)
    assert left(bank, exclude=INPUTS / "escaped-test.txt") == {row["text"] for row in CLEAN}


def test_escapes_may_be_on_either_side_or_on_both(bank_of, byte_encoder):
    forms = [
        'Tom & Jo\'s "café" (new)',
        "Tom &amp; Jo&#39;s &quot;caf&eacute;&quot; (new)",
        "tom & jo 's `` café '' -LRB- new -RRB-",
        "Tom amp; Jo #39;s quot;café quot; (new)",
        "Tom &amp;amp; Jo&amp;#x27;s &amp;quot;café&amp;quot;<br />(new)",
        "Tom & amp ; Jo &apos;s & quot ; café & quot ;\\n(new)",
        '__label__good Tom & Jo\'s "café" (new)',
        'Tom & Jo\'s "café" (new)\tgood',
    ]
    bank = bank_of([*forms, "Another text\tgood"], encoder=byte_encoder)
    for form in forms:
        assert left(bank, exclude=[form], dedupe="off") == {"Another text\tgood"}


@pytest.mark.parametrize(
    ("text", "near_copy", "another"),
    [
        (
            "อาหารร้านนี้อร่อยมากและพนักงานก็บริการดีมาก",
            "อาหารร้านนี้อร่อยมากและพนักงานก็บริการแย่มาก",
            "วันนี้ฝนตกหนักทำให้รถติดตลอดทั้งเส้นทาง",
        ),
        (
            "อาหารร้านนี้อร่อยมาก และพนักงานก็บริการดีมาก",
            "อาหารร้านนี้อร่อยมากและพนักงานก็บริการดีมากครับ",
            "อาหารร้านนี้อร่อยมาก แต่วันนี้ฝนตกหนักทั้งวัน",
        ),
        ("ອາຫານຮ້ານນີ້ແຊບຫຼາຍແລະພະນັກງານບໍລິການດີ", "ອາຫານຮ້ານນີ້ແຊບແລະພະນັກງານບໍລິການດີ", "ມື້ນີ້ຝົນຕົກໜັກເຮັດໃຫ້ລົດຕິດ"),
        ("ម្ហូបនៅហាងនេះឆ្ងាញ់ណាស់ហើយបុគ្គលិកក៏ល្អដែរ", "ម្ហូបនៅហាងនេះឆ្ងាញ់ហើយបុគ្គលិកក៏ល្អដែរ", "ថ្ងៃនេះភ្លៀងធ្លាក់ខ្លាំងណាស់"),
        ("ဒီဆိုင်ကအစားအစာအရမ်းကောင်းပြီးဝန်ထမ်းတွေလည်းကောင်းတယ်", "ဒီဆိုင်ကအစားအစာကောင်းပြီးဝန်ထမ်းတွေလည်းကောင်းတယ်", "ဒီနေ့မိုးအရမ်းရွာလို့ကားပိတ်တယ်"),
    ],
)
def test_scripts_without_spaces_have_lengths_and_near_copies(bank_of, byte_encoder, text, near_copy, another):
    bank = bank_of([near_copy, another, text[:4]], encoder=byte_encoder)
    assert left(bank, exclude=[text], min_words=6) == {another}
    assert left(bank, max_words=5) == {text[:4]}


def test_a_build_counts_the_words_of_thai(bank_of, byte_encoder):
    assert len(bank_of(INPUTS / "thai.txt", encoder=byte_encoder, min_words=5)) == 2


def test_a_mark_that_names_a_file_stands_for_its_rows(bank, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "back.csv", '"{text}"', header="text\n")
    selection = bank.select(["zzz"], 2, like=["back.csv", "A sentence."], unlike=INPUTS / "fasttext.txt")
    request = json.loads(selection.write("out.txt").read_text())["request"]
    assert request["like"] == ["Hot soup", "Cold, wet chips", "A sentence."]
    assert request["unlike"] == [row["text"] for row in CLEAN]
    with pytest.raises(InputError, match="--like gone.csv looks like a file"):
        bank.select(["zzz"], 2, like="gone.csv")


def test_a_line_end_in_a_files_name_is_escaped_in_info(encoder, tmp_path, command):
    Bank.build(saved(tmp_path / "two\nlines.txt", "{text}"), tmp_path / "bank", encoder=encoder)
    assert command("info", tmp_path / "bank").output.splitlines()[-1].endswith("two\\nlines.txt")


def scored(bank, tmp_path, train, test, **options):
    return sentsift.self_train(bank, train, tmp_path / "model", test=test, teacher="ngram", rounds=0, **options)


def topic_file(path, pattern, names, header="", start=0):
    """Ten rows of each of two topics, which any model tells apart."""
    texts = [toys.sentences(topic, 20, seed="files")[start : start + 10] for topic in ("cook", "sail")]
    rows = [{"text": text, "label": name} for name, part in zip(names, texts, strict=True) for text in part]
    return saved(path, pattern, rows, header)


@pytest.mark.parametrize(
    ("name", "header", "pattern", "options"),
    [
        ("a.csv", "review,verdict\n", "{text},{label}", {"test_text_field": "review", "test_label_field": "verdict"}),
        ("a.csv", "", "{label},x,{text}", {"test_text_field": "3", "test_label_field": "1"}),
        ("a.csv", "text,label,gold\n", "{text},x,{label}", {"test_label_field": "gold"}),
        ("a.txt", "", "{text} __label__{label}", {}),
        ("a.tsv", "", "{label}\t{text}", {}),
        ("a.jsonl", "", '{{"text": "{text}", "label": {label}}}', {}),
    ],
)
def test_a_test_set_may_be_saved_in_its_own_way(bank, tmp_path, name, header, pattern, options):
    train = topic_file(tmp_path / "train.csv", "{text},{label}", ["True", "False"], "note,kind\n")
    test = topic_file(tmp_path / name, pattern, ["true", "false"], header, start=10)
    report = scored(bank, tmp_path, train, test, text_field="note", label_field="kind", **options)
    assert (report.test_rows, report.scores[0].accuracy) == (20, 1)


def test_a_test_set_that_lacks_its_column_names_its_own_option(bank, tmp_path):
    test = saved(tmp_path / "test.csv", '"{text}",{label}', header="review,label\n")
    with pytest.raises(InputError, match="--test-text-field"):
        scored(bank, tmp_path, INPUTS / "clean.jsonl", test)
    with pytest.raises(InputError, match='no column "gold".*--test-label-field'):
        scored(bank, tmp_path, INPUTS / "clean.jsonl", test, test_text_field="review", test_label_field="gold")


def test_training_refuses_scores(bank, tmp_path):
    with pytest.warns(SentsiftWarning), pytest.raises(InputError, match="continuous scores"):
        scored(bank, tmp_path, INPUTS / "scores.csv", None)


def test_training_counts_missing_labels_and_warns_of_pairs(bank, tmp_path):
    with pytest.warns(SentsiftWarning, match="No label on 1 training row"):
        scored(bank, tmp_path / "a", INPUTS / "nan-label.csv", None)
    assert sentsift.load_teacher(tmp_path / "a" / "model").labels == ["bad", "good"]
    pairs = topic_file(tmp_path / "pairs.csv", "{text},So it is.,{label}", ["yes", "no"], "premise,hypothesis,label\n")
    with pytest.warns(SentsiftWarning, match="pairs of sentences are not supported"):
        scored(bank, tmp_path / "b", pairs, None, text_field=["premise", "hypothesis"])


@pytest.mark.parametrize("make", [pa.table, lambda columns: iter(pa.table(columns).to_pylist())])
def test_every_column_that_is_named_is_barred_or_missed_aloud(bank, make):
    columns = {"premise": ["Hot soup"], "hypothesis": ["Cold, wet chips"]}
    assert not left(bank, exclude=make(columns), exclude_text_field=list(columns)) & {"Hot soup", "Cold, wet chips"}
    with pytest.raises(InputError, match='has the column "hypotesis"'):
        bank.select(["zzz"], 5, exclude=make(columns), exclude_text_field=["premise", "hypotesis"])


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("", "{label} {text}"),
        ("", "{number},{label},{text}"),
        ("review;mood\n", "{text};very {label}"),
        ("", "{text}\tPassage {number}."),
        ("", "very {label},{text}"),
        ("", "{number},{text},{label}"),
        ("", "{number}|{text}|{label}"),
        ("", "[{label}] {text}"),
        ("", "{text} {label}"),
        ("", "{text} ### {label}"),
        ("", "+{number} {text}"),
        ("", "{label} :: {text}"),
    ],
)
def test_a_line_may_have_more_beside_its_text(bank, tmp_path, header, pattern):
    path = saved(tmp_path / "test.txt", pattern, 2 * SHORT, header)
    assert left(bank, exclude=path) == {*OTHERS, *(row["text"] for row in CLEAN)}


def test_a_file_keeps_its_own_labels_beside_a_folder_for_each_class(bank, tmp_path):
    test = saved(tmp_path / "test.txt", "__label__{label} {text}")
    assert scored(bank, tmp_path, INPUTS / "class-folders", test, label_field="folder").test_rows == 2


@pytest.mark.parametrize("name", ["fasttext.txt", "text-tab-label.txt"])
@pytest.mark.parametrize("format", ["text", None])
def test_a_file_removes_its_rows_whether_or_not_the_bank_kept_their_labels(tmp_path, byte_encoder, name, format):
    others = toys.write_lines(tmp_path / "others.txt", ["good", *OTHERS])
    Bank.build([INPUTS / name, others], tmp_path / "bank", encoder=byte_encoder, format=format)
    Bank.open(tmp_path / "bank").remove(texts=INPUTS / name)
    assert left(Bank.open(tmp_path / "bank")) == {"good", *OTHERS}


def test_every_split_of_a_folder_is_barred(bank, tmp_path, command):
    (tmp_path / "set").mkdir()
    for split, row in zip(["train", "test"], SHORT, strict=True):
        pq.write_table(pa.Table.from_pylist([row]), tmp_path / "set" / f"{split}-00000-of-00001.parquet")
    allowed = {*OTHERS, *(row["text"] for row in CLEAN)}
    assert left(bank, exclude=tmp_path / "set") == allowed
    examples = toys.write_lines(tmp_path / "examples.txt", ["zzz"])
    out = tmp_path / "out.parquet"
    command(
        "select",
        bank.backend.store.folder,
        examples,
        "--size",
        len(allowed),
        "--exclude",
        tmp_path / "set",
        "--out",
        out,
    )
    assert set(pq.read_table(out)["text"].to_pylist()) == allowed


def test_lines_in_a_list_may_start_with_their_label(bank):
    lines = [f"{row['label']} {row['text']}" for row in 2 * SHORT]
    assert left(bank, exclude=lines) == {*OTHERS, *(row["text"] for row in CLEAN)}
