"""What bars a document or a record, and what must not."""

import pytest
import toys
from toys import chat, examples, sentences

from sentsift import SentsiftWarning, decontaminate

pytestmark = pytest.mark.filterwarnings("ignore:The rows look like whole documents")

INSTRUCTION = "Read the following question with care, think about it step by step, and then give your answer."
QUESTIONS = [
    f"{first[:-1]} and 12 {second.lower()}"
    for first, second in zip(sentences("cook", 12), sentences("sail", 12), strict=True)
]
TEST = [
    *(
        {"question": f"{INSTRUCTION}\n{question}", "answer": f"It is {at}.\n#### {at}"}
        for at, question in enumerate(QUESTIONS)
    ),
    {"question": "Who wrote Hamlet?", "answer": "Yes."},
]
OTHER = iter(sentences("farm", 20))
LEAKS = [
    chat(f"Help me. {QUESTIONS[0].upper()} Thanks.", next(OTHER)),
    chat(next(OTHER), f"As in: {QUESTIONS[1].replace('12', '7,000').replace(' ', '  ')}"),
    chat(next(OTHER), next(OTHER), notes={"seen": [QUESTIONS[2]]}),
    chat("who wrote hamlet", next(OTHER)),
]
CLEAN = [
    chat(next(OTHER), f"{next(OTHER)}\n#### 5"),
    chat(f"{INSTRUCTION}\n{next(OTHER)}", next(OTHER)),
    {"instruction": INSTRUCTION, "input": "Farmba", "output": "Farmde"},
    chat(next(OTHER), "Yes."),
]


def everything(bank, **options):
    with pytest.warns(SentsiftWarning, match="used up"):
        return bank.select(examples("farm"), 10_000, **options)


@pytest.mark.parametrize("split", [False, True])
def test_select_and_decontaminate_bar_the_same_records(bank_of, tmp_path, split):
    source = toys.write_jsonl(tmp_path / "chats.jsonl", LEAKS + CLEAN)
    selection = everything(bank_of(source, records=True, split=split), records=True, exclude=TEST, dedupe="off")
    assert sorted(selection.table["line"].to_pylist()) == [5, 6, 7, 8]
    assert selection.summary.removed["excluded"] == 4
    decontaminate(source, TEST, tmp_path / "clean.jsonl")
    assert toys.read_jsonl(tmp_path / "clean.jsonl") == CLEAN


def test_a_row_is_barred_for_a_turn_that_is_not_searched_only_if_it_is_written(bank_of):
    bank = bank_of(LEAKS[1:2], records=True, turns="user")
    assert len(everything(bank, exclude=TEST)) == 1
    assert len(everything(bank, exclude=TEST, records=True)) == 0


def test_a_shared_line_bars_no_document(bank_of):
    documents = [f"{text}\n#### {at % 9}" for at, text in enumerate(sentences("farm", 50))]
    test = [f"{text}\n#### {at}" for at, text in enumerate(sentences("cook", 9))]
    bank = bank_of(documents, split=True)
    assert len(everything(bank, documents=True, exclude=[*test, "#### 5", documents[0]])) == 49
    assert len(bank.select(test, 50, documents=True)) == 50


def page(seed, footer):
    return " ".join([*sentences("farm", 12, seed), *sentences("code", 1, footer)])


@pytest.mark.parametrize("options", [{}, {"documents": True}, {"records": True}])
def test_a_page_with_another_footer_comes_once(bank_of, options):
    pages = [page(seed, footer=f"{seed}-{site}") for seed in range(100) for site in range(3)]
    bank = bank_of(pages, split="documents" in options, records=True)
    selection = everything(bank, **options)
    assert sorted((line - 1) // 3 for line in selection.table["line"].to_pylist()) == list(range(100))
    assert selection.summary.removed["near_copies"] == 200
    assert len(everything(bank, dedupe="copies", **options)) == 300


def test_pages_that_share_a_third_and_chats_that_share_their_prompt_all_stay(bank_of):
    pages = [" ".join([*sentences("farm", 8, seed), *sentences("code", 4)]) for seed in range(100)]
    assert len(everything(bank_of(pages))) == 100
    conversations = [chat(page(0, footer), "It is good.") for footer in range(20)]
    assert len(everything(bank_of(conversations, records=True), records=True)) == 20
