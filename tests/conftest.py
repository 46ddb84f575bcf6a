import gc
import itertools
import os

import pytest
import toys
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from sentsift import Bank, self_train
from sentsift.cli.main import main
from sentsift.encoders import options

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return toys.save_word_encoder(tmp_path_factory.mktemp("word-encoder"))


@pytest.fixture(scope="session")
def byte_encoder(tmp_path_factory):
    return toys.save_byte_encoder(tmp_path_factory.mktemp("byte-encoder"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A file of 6,000 sentences for each topic."""
    folder = tmp_path_factory.mktemp("corpus")
    for topic in toys.TOPICS:
        toys.write_lines(folder / f"{topic}.txt", toys.sentences(topic, 6000))
    return folder


@pytest.fixture(scope="session")
def corpus_texts():
    return [text for topic in sorted(toys.TOPICS) for text in toys.sentences(topic, 6000)]


@pytest.fixture(scope="session")
def bank_path(tmp_path_factory, corpus, encoder):
    path = tmp_path_factory.mktemp("banks") / "bank"
    Bank.build(corpus, path, encoder=encoder, shard_rows=5000)
    return path


@pytest.fixture(scope="session")
def bank(bank_path):
    return Bank.open(bank_path)


@pytest.fixture(scope="session")
def saved_teacher(tmp_path_factory, bank):
    folder = tmp_path_factory.mktemp("teacher") / "model"
    self_train(bank, toys.examples("cook", "sail"), folder, teacher="ngram", rounds=0)
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory, bank_path, saved_teacher):
    """With no key, two teachers and one model."""
    models = ["--teacher", "ngram", "--teacher", f"topics={saved_teacher}", "--model", f"sorter={saved_teacher}"]
    with toys.serving(bank_path, *models, "--projects", tmp_path_factory.mktemp("projects")) as server:
        yield server


@pytest.fixture
def bank_of(tmp_path, encoder):
    """Build a new bank from a path, or from data in memory."""
    numbers = itertools.count()

    def build(data, **options):
        make = Bank.build if hasattr(data, "__fspath__") else Bank.from_texts
        return make(data, tmp_path / f"bank-{next(numbers)}", **{"encoder": encoder, **options})

    return build


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    return toys.save_transformer(tmp_path_factory.mktemp("transformer"))


@pytest.fixture(scope="session")
def sentence_model(tmp_path_factory, transformer):
    prompts = {"query": "good ", "passage": "bad "}
    return toys.save_sentence_model(tmp_path_factory.mktemp("sentence-model"), transformer, prompts=prompts)


@pytest.fixture
def tiny_models(monkeypatch, transformer, sentence_model):
    """The committee's and the students' pretrained models are tiny ones that know the toy topics."""
    monkeypatch.setattr(options, "E5_BASE", sentence_model)
    monkeypatch.setattr(options, "E5_SMALL", transformer)
    monkeypatch.setattr(options, "MINILM", transformer)
    monkeypatch.setattr("sentsift.training.course.estimate.TIMED_SECONDS", 0)
    monkeypatch.setattr("sentsift.selection.topics.RANDOM_ROWS", 300)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def command():
    """Run the shell's command in this process, which has PyTorch loaded already."""

    def run(*arguments, expect=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == expect, result.output
        return result

    return run


@pytest.fixture(scope="session")
def masked_model(tmp_path_factory):
    return toys.save_transformer(tmp_path_factory.mktemp("masked"), kind="BertForMaskedLM")


@pytest.fixture(scope="session")
def causal_model(tmp_path_factory, masked_model):
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    folder, tokenizer = tmp_path_factory.mktemp("causal"), AutoTokenizer.from_pretrained(masked_model)
    shape = {"n_positions": 64, "n_embd": 32, "n_layer": 1, "n_head": 2, "bos_token_id": 2, "eos_token_id": 3}
    GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), **shape)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def chat_model(tmp_path_factory):
    return toys.save_chat_model(tmp_path_factory.mktemp("chat-model"))


def pytest_configure():
    """Two workers share the cores, and the threads of PyTorch and BLAS would spin while they wait for each other."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.set_threshold(50_000)  # each full collection walks all of PyTorch and transformers
