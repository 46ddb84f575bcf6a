import random

import pytest
import toys


def paraphrases(count, seed):
    """The same endings in another topic's words. Only training can tell that they belong together."""
    chance = random.Random(seed)
    pairs = []
    for _ in range(count):
        endings = chance.sample(range(20), 4)
        pairs.append([" ".join(toys.WORDS[topic][ending] for ending in endings) for topic in ("cook", "sail")])
    return pairs


@pytest.fixture(scope="session")
def dev_pairs():
    """Thirty paraphrases with the score 5, and thirty mismatched pairs with the score 0."""
    pairs = paraphrases(60, seed=1)
    matched = [{"a": left, "b": right, "score": 5} for left, right in pairs[:30]]
    mismatched = [{"a": pairs[30 + number][0], "b": pairs[number][1], "score": 0} for number in range(30)]
    return matched + mismatched


@pytest.fixture(scope="session")
def dev_file(tmp_path_factory, dev_pairs):
    return toys.write_jsonl(tmp_path_factory.mktemp("dev") / "dev.jsonl", dev_pairs)


@pytest.fixture(scope="session")
def pairs_file(tmp_path_factory, dev_pairs):
    """Paraphrases to train on. The last pair has a text of the dev file, in capitals."""
    pairs = [*paraphrases(640, seed=0), [dev_pairs[0]["a"].upper(), "a film"]]
    rows = [{"sentence1": left, "sentence2": right} for left, right in pairs]
    return toys.write_jsonl(tmp_path_factory.mktemp("pairs") / "pairs.jsonl", rows)
