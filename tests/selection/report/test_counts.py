from sentsift.selection.report import counts


def test_a_count_of_the_whole_bank_is_not_scaled_to_the_selection():
    chosen = {"length": 900, "source": 50, "copies": 4}
    assert [pair.random for pair in counts.removed(chosen, chosen, scale=3)] == [900, 50, 12]
    assert counts.removed({"length": 70}, {"length": 20}, scale=3)[0].random == 60
