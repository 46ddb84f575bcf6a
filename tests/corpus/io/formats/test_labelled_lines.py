"""fastText's format, and a text and a label with a tab between them."""

import pytest

from sentsift import InputError, SentsiftWarning


def lines(pattern, rows):
    return "".join(pattern.format(**row) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["fasttext.txt", "text-tab-label.txt"])
def test_the_samples_read_as_the_clean_file_in_examples_and_in_a_corpus(examples, numbered, inputs, clean, name):
    assert examples(inputs / name) == clean
    assert numbered(inputs / name)[0] == [(line, row["text"]) for line, row in enumerate(clean, 1)]


@pytest.mark.parametrize("name", ["a.txt", "cooking.train", "a.tsv", "a.csv"])
@pytest.mark.parametrize(
    "pattern",
    [
        "{text} __label__{label}",
        "{text}\t__label__{label}",
        "__label__{label}\t{text}",
        "__label__{label} , {text}",
        "__label__{label},{text}",
        "__label__{label}\N{NO-BREAK SPACE}{text}",
        "{label}\t{text}",
        "{text}\t{label}\t",
        '"{text}"\t"{label}"',
        "{text}\t{label}\r",
        "{text} \t {label} \n",
    ],
)
def test_the_label_may_come_first_or_last(examples, saved, clean, name, pattern):
    assert examples(saved(name, lines(pattern, clean))) == clean


@pytest.mark.parametrize("pattern", ["__label__{label} {text}", "{text}\t{label}", "{label}\t{text}"])
def test_a_line_may_lack_its_label(examples, saved, clean, pattern):
    path = saved("a.txt", lines(pattern, 5 * clean) + "Open on Sundays.\n")
    assert examples(path) == [*5 * clean, {"text": "Open on Sundays.", "label": None}]


def test_several_fasttext_labels_are_no_class(examples, saved):
    path = saved("a.txt", "__label__sauce __label__cheese How much starch?\n__label__bread Why is it flat?\n")
    with pytest.warns(SentsiftWarning, match="No label on 1 row of .*several"):
        assert examples(path) == [
            {"text": "How much starch?", "label": None},
            {"text": "Why is it flat?", "label": "bread"},
        ]


def test_a_file_that_is_sorted_by_label_may_start_with_one_label_alone(examples, saved):
    rows = [
        {"text": f"第{number}场比赛很精彩" * 50, "label": "体育" if number < 90 else "财经"} for number in range(100)
    ]
    assert examples(saved("cnews.txt", lines("{label}\t{text}", rows))) == rows


@pytest.mark.parametrize(
    "content",
    [
        "1\tThe first sentence.\n2\tThe second sentence.\n3\tThe third one.\n4\tAnd the last.\n",
        "Good morning.\tGuten Morgen.\nThank you.\tDanke.\nSee you.\tBis bald.\n",
        "A line with\ta tab.\nA line with none.\nOne\twith\ttwo.\n\tAn indented one.\n",
        "Line one\twith a tab\nLine two\twith a tab\nLine three\twith a tab\n",
        "Use __label__x to mark a class.\nThe __label__ prefix can be changed.\n",
    ],
)
def test_a_corpus_whose_lines_merely_hold_tabs_keeps_them(numbered, saved, content):
    assert [text for _, text in numbered(saved("a.txt", content))[0]] == content.splitlines()


def test_labels_that_could_be_ids_get_a_warning_and_an_option(examples, saved):
    path = saved("a.txt", "lost_card\tI cannot find my card\nrefund\tI want my money back\nfees\tWhy the charge\n")
    with pytest.warns(SentsiftWarning, match="have a tab.*--format labelled"):
        assert examples(path)[1] == {"text": "refund\tI want my money back"}
    assert examples(path, format="labelled")[1] == {"text": "I want my money back", "label": "refund"}
    assert examples(path, format="text")[1] == {"text": "refund\tI want my money back"}


@pytest.mark.parametrize("pattern", ["{label} {text}", "{text};{label}", "{label},{text}", "{text}@{label}"])
def test_a_label_beside_another_sign_gets_a_warning_and_the_same_option(examples, saved, clean, pattern):
    rows = [{"text": row["text"], "label": str(place % 2)} for place, row in enumerate(clean)]
    path = saved("a.txt", lines(pattern, rows))
    with pytest.warns(SentsiftWarning, match="may be a label.*--format labelled"):
        examples(path)
    assert examples(path, format="labelled") == rows


def test_a_title_has_no_label_and_only_a_writers_quotes_are_taken_off(examples, saved, clean):
    path = saved("a.txt", "Reviews\n" + lines("{text}\t{label}", clean) + '"Say ""ah"""\tgood\n"Fresh"\tbad\n')
    quoted = [{"text": 'Say "ah"', "label": "good"}, {"text": '"Fresh"', "label": "bad"}]
    assert examples(path) == [{"text": "Reviews", "label": None}, *clean, *quoted]


def test_an_unusual_header_is_not_taken_for_a_labelled_row(examples, saved, clean):
    path = saved("a.tsv", "review\tverdict\n" + lines("{text}\t{label}", clean))
    with pytest.raises(InputError, match="found: review, verdict"):
        examples(path)
    assert examples(path, text_field="review", label_field="verdict") == clean


def test_a_later_line_of_prose_and_a_repeated_sentence_lose_nothing(numbered, saved, clean):
    late = "A later line of plain prose\twith a tab in it"
    rows, _ = numbered(saved("a.txt", lines("{label}\t{text}", 400 * clean) + f"good\t\n{late}\n"))
    assert [text for _, text in rows[-2:]] == [clean[-1]["text"], late]
    translations = "Go.\tVa !\nGo.\tMarche.\nHi.\tSalut !\nHi.\tSalut.\n"
    assert [text for _, text in numbered(saved("b.txt", translations))[0]] == translations.splitlines()


def test_the_option_takes_a_first_word_for_the_label(examples, saved, clean):
    assert examples(saved("a.txt", lines("{label} {text}", clean)), format="labelled") == clean


@pytest.mark.parametrize("pattern", ['"__label__{label} {text}"', '__label__{label},"{text}"'])
def test_fasttext_may_have_passed_through_a_csv_writer(examples, saved, clean, pattern):
    assert examples(saved("a.txt", lines(pattern, clean))) == clean


def test_a_table_with_fasttexts_labels_stays_a_table(examples, saved, clean):
    path = saved("a.txt", "id\ttext\tlabel\n" + lines("7\t{text}\t__label__{label}", clean))
    assert examples(path)[0] == {"text": clean[0]["text"], "label": "__label__good"}
