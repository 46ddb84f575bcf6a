from sentsift.encoders.distil.excerpts import excerpts


def test_a_short_text_is_its_own_excerpt():
    texts = ["Who wrote Hamlet ?", "", " ".join("abcdefghijklmn")]
    assert excerpts(texts) == texts


def test_the_parts_of_long_texts_take_turns():
    text = " ".join(map(str, range(30)))
    parts = excerpts([text] * 4)
    assert [len(part.split()) for part in parts] == [10] * 4
    assert " ".join(parts[:3]) == text
    assert parts[3] == parts[0]
