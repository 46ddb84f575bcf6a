"""`compare` with the option `adapt`."""

import pytest
import toys

import sentsift
from sentsift.selection.teachers import transformer_training

pytestmark = pytest.mark.filterwarnings("ignore:.*held-out loss did not fall")

TRAIN = toys.examples("cook", "sail", count=30)
TEST = [{"text": text, "label": topic} for topic in ("cook", "sail") for text in toys.sentences(topic, 20, "test")]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path))


@pytest.fixture(autouse=True)
def brief_fine_tuning(monkeypatch):
    """A small set would be given 40 steps for each arm and seed, and no check here depends on the accuracy."""
    monkeypatch.setattr(transformer_training, "SMALL_SET_MAX_STEPS", 2)
    monkeypatch.setattr(transformer_training, "SMALL_SET_MIN_STEPS", 2)


@pytest.fixture(scope="module")
def small_bank(tmp_path_factory, encoder):
    """Three of the arms read and tokenize a whole source."""
    corpus = tmp_path_factory.mktemp("corpus")
    for topic in toys.TOPICS:
        toys.write_lines(corpus / f"{topic}.txt", toys.sentences(topic, 400))
    return sentsift.Bank.build(corpus, tmp_path_factory.mktemp("banks") / "small", encoder=encoder)


def test_compare_gives_the_papers_table(small_bank, masked_model, tmp_path):
    quick = {"pretrain_steps": 12, "pretrain_batch_size": 32, "pretrain_learning_rate": 0.01, "seeds": 1, "shots": 8}
    comparison = sentsift.compare(small_bank, TRAIN, test=TEST, adapt=masked_model, neighbours=5, **quick)
    losses = {arm.name: arm.loss for arm in comparison.arms}
    assert list(losses) == ["base", "tapt", "rand-tapt", "knn-tapt", "dapt", "dapt-tapt", "unrelated"]
    assert losses["knn-tapt"] < min(losses["rand-tapt"], losses["unrelated"], losses["base"])
    assert comparison.verdict[-1] in ("The unrelated source was code.", "The unrelated source was farm.")
    assert not list(tmp_path.glob("comparisons/*"))


def test_the_command_prints_the_table_and_needs_a_test_set(command, bank_path, masked_model, tmp_path):
    train = toys.write_jsonl(tmp_path / "train.jsonl", TRAIN)
    test = toys.write_jsonl(tmp_path / "test.jsonl", TEST)
    flags = ["--adapt", masked_model, "--arm=tapt", "--pretrain-steps=2", "--seeds=2", "--shots=8", "--with-test"]
    printed = command("compare", bank_path, train, "--test", test, *flags, "--plot", tmp_path / "gains.png").stdout
    for part in ("Gain over base", "±", "seeds 0 to 1", "test set's text was pretrained on"):
        assert part in printed
    assert "Pass --test" in command("compare", bank_path, train, *flags, expect=2).stderr
