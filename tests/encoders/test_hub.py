"""Models by their names on the hub, against a stand-in for it."""

import shutil
import time

import pytest
import toys
from huggingface_hub import constants
from web_server import serving_site

from sentsift import Bank, EncoderError, load_encoder
from sentsift.encoders.neural.loading import check_model


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """It has no model, and its cache is empty."""
    with serving_site() as site:
        site.status = 404
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, site.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", site.url)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", site.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        yield site


def put_in_cache(tmp_path, name, folder):
    model = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
    shutil.copytree(folder, model / "snapshots" / ("a" * 40))
    (model / "refs").mkdir()
    (model / "refs/main").write_text("a" * 40)


@pytest.mark.parametrize(("status", "cause"), [(429, "429, too many requests.*HF_TOKEN"), (503, "503.*later")])
@pytest.mark.parametrize("wanted", ["the default", "a named encoder", "a transformer"])
def test_a_busy_hub_is_not_taken_for_no_network(hub, tmp_path, status, cause, wanted):
    hub.status = status
    loaders = {
        "the default": lambda: Bank.from_texts(["A text."], tmp_path / "bank"),
        "a named encoder": lambda: load_encoder("someone/model"),
        "a transformer": lambda: check_model("someone/model"),
    }
    with pytest.raises(EncoderError, match=f"the hub answered {cause}") as refusal:
        loaders[wanted]()
    assert "network" not in str(refusal.value)


def test_a_model_in_the_cache_is_used_while_the_hub_is_busy(hub, tmp_path, encoder):
    put_in_cache(tmp_path, "someone/table", encoder)
    hub.status = 429
    assert load_encoder("someone/table").dimensions == 128


def test_a_name_with_no_owner_is_one_of_sentence_transformers(hub, tmp_path, monkeypatch, sentence_model):
    put_in_cache(tmp_path, "sentence-transformers/tiny-v2", sentence_model)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    texts = toys.sentences("cook", 3)
    assert load_encoder("tiny-v2").encode(texts) == pytest.approx(load_encoder(sentence_model).encode(texts))
    with pytest.raises(EncoderError, match="tiny-v3 cannot be loaded.*HF_HUB_OFFLINE"):
        load_encoder("tiny-v3")
