"""A bank in Latin letters whose encoder knows more than English."""

import json

import numpy as np
import pytest
import toys
from model2vec import StaticModel
from tokenizers import Tokenizer, models, pre_tokenizers

import sentsift
from sentsift import Bank
from sentsift.encoders import options
from sentsift.indexer.storage.manifest import Manifest
from sentsift.training.options import TrainOptions
from sentsift.training.selftrain.experiment import Experiment

FOOD = "die Suppe wurde nicht warm und das Brot"
ROOMS = "zwischen den Zimmern werden Betten gemacht"
EXAMPLES = [
    {"text": " ".join(words.split()[start:]), "label": words[:3]} for words in (FOOD, ROOMS) for start in range(4)
]


@pytest.fixture(scope="module")
def german_table(tmp_path_factory):
    """Neither its folder's name nor its letters say that it is not English."""
    words = ["[UNK]", *FOOD.split(), *ROOMS.split()]
    tokenizer = Tokenizer(models.WordPiece({word: place for place, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    folder = tmp_path_factory.mktemp("table")
    vectors = np.random.default_rng(0).normal(size=(len(words), 64)).astype(np.float32)
    StaticModel(vectors, tokenizer).save_pretrained(folder)
    return folder


def test_german_examples_get_the_multilingual_head(bank_of, german_table, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "MULTILINGUAL", str(toys.ROOT / "tests/samples/models-v2/multilingual-stand-in"))
    bank = bank_of([FOOD, ROOMS], encoder=german_table)
    sentsift.self_train(bank, EXAMPLES, tmp_path / "model", teacher="head", student="head", rounds=0)
    assert json.loads((tmp_path / "model/sentsift-model.json").read_text()).get("multilingual")


def test_it_follows_the_encoder_through_a_reindex(bank_of, german_table, encoder, tmp_path):
    assert not bank_of([f"{FOOD} film", f"{ROOMS} film"]).info().multilingual
    assert Bank.reindex(tmp_path / "bank-0", encoder=german_table).info().multilingual
    assert not Bank.reindex(tmp_path / "bank-0", encoder=encoder).info().multilingual


def test_a_bank_of_the_last_release_is_known_by_its_encoders_name():
    manifest = Manifest.read(toys.ROOT / "tests/samples/v2/transformer")
    assert not manifest.multilingual
    renamed = manifest.encoder.model_copy(update={"name": options.MULTILINGUAL})
    assert manifest.model_copy(update={"encoder": renamed}).multilingual


ENGLISH = [
    {"text": text, "label": label}
    for label, text in [("food", "The soup was cold"), ("food", "Stale bread"), ("rooms", "My bed was not made")]
]


@pytest.mark.parametrize(("examples", "is_multilingual"), [(EXAMPLES, True), (ENGLISH, False)])
def test_on_a_multilingual_bank_train_takes_english_models_only_for_english(
    bank_of, german_table, tiny_models, transformer, monkeypatch, examples, is_multilingual
):
    monkeypatch.setattr(options, "MULTILINGUAL", transformer)
    experiment = Experiment(TrainOptions, bank_of([FOOD, ROOMS], encoder=german_table), examples, None, {})
    assert experiment.context.multilingual == is_multilingual
