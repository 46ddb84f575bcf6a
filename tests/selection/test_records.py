"""Banks built with --records."""

import gzip
import json
import shutil
from datetime import date

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import toys
from toys import chat, chats, read_jsonl, sentences

from sentsift import Bank, BankError, Client, InputError, Selection, SentsiftWarning

CHATS = chats("cook", 150) + chats("sail", 150)
ODD_RECORDS = [
    {"id": 2**70, "text": " Cookba\u2028 \0 é 😀 ", "score": 1e-300, "record": {"source": [None, True, 1.5, {}]}},
    chat([{"type": "text", "text": "Cookde"}, {"type": "image"}], "Cookfi", line=None),
    {"instruction": "Cookgo", "input": "", "output": "Cookku", "label": ["a", "b"]},
]
EVERY_ROW = {"mode": "all-average", "dedupe": "off", "exclude_examples": False, "center": False, "records": True}


def by_id(records):
    return sorted(records, key=lambda record: (str(record.get("id")), record.get("text")))


def all_records(bank):
    with pytest.warns(SentsiftWarning, match="used up"):
        return by_id(bank.select(["the film"], len(bank) + 1, **EVERY_ROW).records())


@pytest.fixture(scope="module", params=[False, True], ids=["whole", "split"])
def records_path(request, tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("records")
    source = toys.write_jsonl(folder / "chats.jsonl", CHATS)
    Bank.build(source, folder / "bank", encoder=encoder, records=True, split=request.param, shard_rows=100)
    return folder / "bank"


@pytest.fixture
def own_bank(records_path, tmp_path):
    return Bank.open(shutil.copytree(records_path, tmp_path / "copy"))


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet", "out.jsonl.gz", "out.jsonl.zst"])
def test_records_come_out_as_they_went_in_and_load_with_datasets(records_path, tmp_path, name):
    selection = Bank.open(records_path).select(chats("sail", 5, "examples"), 40, records=True)
    expected = [CHATS[line - 1] for line in selection.table["line"].to_pylist()]
    assert {record["id"][:4] for record in expected} == {"sail"}
    assert list(selection.records()) == expected

    manifest = selection.write(tmp_path / name)
    kind = "parquet" if name.endswith("parquet") else "json"
    loaded = datasets.load_dataset(kind, data_files=str(tmp_path / name), cache_dir=tmp_path / "cache", split="train")
    assert loaded.to_list() == expected
    Selection.replay(manifest).write(tmp_path / "again.jsonl")
    assert read_jsonl(tmp_path / "again.jsonl") == expected


@pytest.mark.parametrize("saved_as", ["jsonl", "json", "list"])
def test_odd_records_stay_as_they_are(bank_of, tmp_path, saved_as):
    source = toys.write_jsonl(tmp_path / "odd.jsonl", ODD_RECORDS)
    if saved_as == "json":
        source = toys.write_lines(tmp_path / "odd.json", [json.dumps(ODD_RECORDS)])
    records = ODD_RECORDS if saved_as != "list" else ODD_RECORDS[1:]
    bank = bank_of(source if saved_as != "list" else records, records=True)
    selection = bank.select(["Cookba"], len(records), **EVERY_ROW)
    selection.write(tmp_path / "out.jsonl")
    assert sorted(map(json.dumps, read_jsonl(tmp_path / "out.jsonl"))) == sorted(map(json.dumps, records))


@pytest.mark.parametrize("values", [[1, "one"], [1.5, True], [["a"], "a"], [2**70, 1], [{}, {}], [2**60 + 1, 0.5]])
def test_parquet_refuses_what_it_would_change(bank_of, tmp_path, values):
    bank = bank_of(
        [{"text": text, "value": value} for text, value in zip(["Cookba", "Cookde"], values, strict=True)], records=True
    )
    with pytest.raises(InputError, match=r"one type.*\.jsonl"):
        bank.select(["Cookba"], 2, **EVERY_ROW).write(tmp_path / "out.parquet")
    assert not list(tmp_path.glob("out*"))


def test_tables_and_lines_become_objects(bank_of, tmp_path):
    pq.write_table(
        pa.table({"text": ["Cookba"], "on": [date(2020, 1, 2)], "meta": [{"n": [1]}]}), tmp_path / "a.parquet"
    )
    toys.write_lines(tmp_path / "b.csv", ["id,text", "007, Cookde"])
    toys.write_lines(tmp_path / "c.txt", ["Cookfi"])
    (tmp_path / "d.jsonl").write_bytes(b'{"id": 9, "text": "Cookgo\tcookku"}\r\n')
    assert all_records(bank_of(tmp_path, records=True)) == [
        {"id": "007", "text": " Cookde"},
        {"id": 9, "text": "Cookgo\tcookku"},
        {"text": "Cookba", "on": "2020-01-02", "meta": {"n": [1]}},
        {"text": "Cookfi"},
    ]


def test_shards_replace_earlier_ones(records_path, tmp_path, command):
    examples = toys.write_jsonl(tmp_path / "examples.jsonl", chats("sail", 5, "examples"))
    select = ["select", records_path, examples, "--size", 25, "--records", "--out"]
    command(*select, tmp_path / "whole.jsonl")
    command(*select, tmp_path / "out/rows.jsonl.gz", "--shard-rows", 5)
    printed = command(*select, tmp_path / "out/rows.jsonl.gz", "--shard-rows", 10).stdout
    assert "rows-00000-of-00003.jsonl.gz and 2 more" in printed
    shards = [gzip.decompress(path.read_bytes()) for path in sorted(tmp_path.glob("out/*.gz"))]
    assert [shard.count(b"\n") for shard in shards] == [10, 10, 5]
    assert b"".join(shards) == (tmp_path / "whole.jsonl").read_bytes()
    assert "cannot hold whole records" in command(*select, tmp_path / "out.csv", expect=2).stderr


def test_records_need_a_bank_that_keeps_them(bank, bank_of, tmp_path):
    with pytest.raises(InputError, match="built with --records"):
        bank.select(["Cookba"], 1, records=True)
    bank_of(["Cookba"])
    with pytest.raises(InputError, match="has not kept its records"):
        Bank.from_texts(["Cookde"], tmp_path / "bank-0", append=True, records=True)


def test_an_append_keeps_records_and_turns_unasked(bank_of, tmp_path):
    bank_of(CHATS[:3], records=True, turns="user")
    bank = Bank.from_texts(CHATS[2:5], tmp_path / "bank-0", append=True)
    assert all_records(bank) == by_id(CHATS[:5])
    assert [row["text"] for row in toys.everything(bank)] == [record["messages"][0]["content"] for record in CHATS[:5]]
    assert bank.info().format_version == 4


def test_a_split_record_outlives_the_loss_of_its_first_sentences(bank_of):
    records = [
        {"id": 1, "text": "Cookba is good. Cookde is bad."},
        {"id": 2, "text": "No. Cookba is good. Sailfi is it."},
    ]
    assert all_records(bank_of(records, records=True, split=True, min_words=2)) == records


@pytest.mark.parametrize("named_by", ["id", "record", "turn"])
def test_a_removal_takes_the_whole_record_and_a_purge_erases_it(own_bank, tmp_path, named_by):
    manifest = own_bank.select(chats("cook", 5, "examples"), 300, **EVERY_ROW).write(tmp_path / "out.jsonl")
    last_id = max(row["id"] for row in toys.everything(own_bank) if row["line"] == 2)
    naming = {
        "id": {"ids": [last_id]},
        "record": {"texts": [CHATS[1]]},
        "turn": {"texts": [CHATS[1]["messages"][0]["content"]]},
    }
    own_bank.remove(**naming[named_by], purge=True)

    rest = by_id(CHATS[:1] + CHATS[2:])
    assert all_records(own_bank) == rest
    stored = [text for shard in own_bank.backend.store.shards for text in shard.text.records.texts(slice(None))]
    assert by_id(map(json.loads, filter(None, stored))) == rest
    with pytest.raises(BankError, match="1 row of the selection had been removed"):
        own_bank.replay(manifest)
    with pytest.warns(SentsiftWarning):
        assert by_id(own_bank.replay(manifest, skip_removed=True).records()) == rest


def test_removing_a_record_leaves_others_that_share_a_sentence(bank_of, tmp_path):
    records = [{"id": at, "text": f"It is good. {text}"} for at, text in enumerate(sentences("cook", 3))]
    bank = bank_of(records, records=True, split=True)
    manifest = bank.select(["the film"], 3, **EVERY_ROW).write(tmp_path / "out.jsonl")
    bank.remove(texts=records[:1], purge=True)
    with pytest.warns(SentsiftWarning):
        assert by_id(bank.replay(manifest, skip_removed=True).records()) == records[1:]


def test_a_damaged_shard_is_mended_with_its_records(own_bank, records_path, encoder, tmp_path):
    next(tmp_path.glob("copy/shards/*.arrow")).write_bytes(b"lost")
    options = {"encoder": encoder, "records": True, "split": own_bank.info().split, "shard_rows": 100}
    assert all_records(Bank.build(records_path.with_name("chats.jsonl"), tmp_path / "copy", **options)) == by_id(CHATS)


def test_redaction_reaches_every_text_of_a_record(bank_of):
    record = chat("Cookba\nann@example.org", "Call 415-555-2671", id=4155552671, meta={"by": ["bo@example.org"]})
    redacted = chat("Cookba\n[EMAIL]", "Call [PHONE]", id=4155552671, meta={"by": ["[EMAIL]"]})
    assert all_records(bank_of([record], records=True, redact=True, turns="user")) == [redacted]


def test_a_redacted_tool_call_is_still_json(bank_of):
    arguments = json.dumps({"body": "Regards\nbob@example.com", "to": {"ann@example.org": 4155552671}, "n": -1.5e3})
    (record,) = all_records(bank_of([{"text": "Cookba", "arguments": arguments}], records=True, redact=True))
    assert json.loads(record["arguments"]) == {"body": "Regards\n[EMAIL]", "to": {"[EMAIL]": "[PHONE]"}, "n": -1500}


def test_an_answer_that_repeats_its_prompt_is_read_once(bank_of):
    bank = bank_of([{"prompt": "Cookba", "chosen": chat("Cookba", "Cookde")["messages"]}], records=True)
    assert bank.select(["Cookba"], 1, **EVERY_ROW).table["text"].to_pylist() == ["Cookba\nCookde"]


def test_a_service_gives_what_the_bank_does(records_path, chat_model, tmp_path):
    examples = chats("cook", 5, "examples")
    budget = {"tokens": 1500, "records": True}
    local = Bank.open(records_path).select(examples, tokenizer=chat_model, **budget)
    expected = list(local.records())
    with toys.serving(records_path, "--tokenizer", f"tiny={chat_model}") as server, Client(server.url) as client:
        selection = client.select(examples, tokenizer="tiny", **budget)
        assert (list(selection.records()), selection.summary) == (expected, local.summary)
        client.export(examples, tokenizer="tiny", out=tmp_path / "out.parquet", **budget)
        assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected
        assert list(client.replay(tmp_path / "out.parquet").records()) == expected
        assert client.report(selection).rows_read == len(expected)

        answer = server.http.post("/v1/select", json={"examples": examples, "tokenizer": "tiny", **budget})
        assert [row["record"] for row in answer.json()["rows"]] == expected
        with pytest.raises(InputError, match="Its tokenizers are: tiny"):
            client.select(examples, tokenizer=chat_model, **budget)


def test_a_bank_and_a_manifest_of_version_4_open():
    selection = Selection.replay(toys.ROOT / "tests/samples/v4/chats.jsonl.manifest.json")
    assert list(selection.records()) == read_jsonl(toys.ROOT / "tests/samples/v4/chats.jsonl")
    assert selection.summary.mixture.random.rows == 1
