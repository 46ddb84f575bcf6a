import pytest
import toys
from toys import everything, sentences

from sentsift import Bank, BankError, InputError, Selection, SentsiftWarning
from sentsift.indexer.storage.store import Store

COOK = sentences("cook", 3000)
SAIL = sentences("sail", 100)


@pytest.fixture
def two_sources(tmp_path, bank_of):
    bank_of([{"text": text, "url": f"page-{place}-end"} for place, text in enumerate(COOK)], keep_field="url")
    rows = [{"text": text, "url": None} for text in SAIL]
    return Bank.from_texts(rows, tmp_path / "bank-0", name="sailing", append=True, keep_field="url")


@pytest.mark.parametrize("purge", [False, True])
def test_removed_rows_are_never_returned(tmp_path, two_sources, encoder, purge):
    bank = two_sources
    assert bank.remove(ids=[0, 1], texts=[COOK[7].upper(), "never seen"], purge=purge) == 3
    assert bank.remove(ids=[1], source="sailing", purge=purge) == 100
    left = COOK[2:7] + COOK[8:]
    for options in {"mode": "blend"}, {"mode": "random"}, {"mode": "per-sentence", "exact": True}:
        with pytest.warns(SentsiftWarning, match="Only 2,997 of"):
            assert sorted(toys.texts(bank.select(toys.examples("sail"), 5000, **options))) == sorted(left)
    assert (bank.info().removed, [source.rows for source in bank.info().sources]) == (103, [2997, 0])
    assert Store.open(tmp_path / "bank-0").mean == pytest.approx(toys.vectors(encoder, left).mean(axis=0), abs=1e-6)
    again = Bank.from_texts({"text": SAIL[:1], "url": ["x"]}, tmp_path / "bank-0", append=True, keep_field="url")
    assert everything(again)[-1]["id"] == 3100


def test_a_purge_erases_text_and_fields_from_disk(tmp_path, bank_of):
    secret = "Zqxjvk wvyzq 84921"
    bank = bank_of([{"text": text, "url": f"page-{text[:4]}"} for text in [secret, *COOK[:50]]], keep_field="url")

    def on_disk():
        return [mark for mark in (b"Zqxjvk", b"page-Zqxj") if mark in b"".join(toys.contents(tmp_path).values())]

    bank.remove(texts=[secret])
    assert len(on_disk()) == 2
    assert bank.remove(purge=True) == 0
    assert on_disk() == []
    assert Bank.verify(tmp_path / "bank-0") == []
    assert [(row["text"], row["line"]) for row in everything(bank)] == list(zip(COOK[:50], range(2, 52), strict=True))


def test_removing_what_is_not_there(two_sources):
    with pytest.raises(InputError, match="no id 3100"):
        two_sources.remove(ids=[0, 3100])
    with pytest.raises(InputError, match="Its sources are: texts, sailing"):
        two_sources.remove(source="sale")
    assert len(two_sources) == 3100


def test_a_bank_with_every_row_removed_still_answers(two_sources):
    two_sources.remove(source="*", purge=True)
    for mode in "blend", "random":
        with pytest.warns(SentsiftWarning, match="Only 0 of 5"):
            assert len(two_sources.select(SAIL[:3], 5, mode=mode).table) == 0


def test_replay_stops_at_a_removed_row_unless_told_to_skip(tmp_path, two_sources):
    selection = two_sources.select(toys.examples("cook"), 10)
    manifest = selection.write(tmp_path / "out.jsonl")
    two_sources.remove(ids=toys.ids(selection)[:2], purge=True)
    with pytest.raises(BankError, match="2 rows .* --skip-removed"):
        Selection.replay(manifest)
    with pytest.warns(SentsiftWarning, match="2 rows"):
        rest = Selection.replay(manifest, skip_removed=True)
    assert rest.table == selection.table[2:]
    assert rest.summary.labels == {"cook": 8}
