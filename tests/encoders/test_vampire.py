import io
import json
import re
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import torch
import toys
from scipy import sparse

from sentsift import Bank, load_encoder
from sentsift.encoders.vampire import autoencoder as topics
from sentsift.encoders.vampire.coherence import coherence

SMALL = "--topics", 8, "--batch-size", 64
VOCABULARY = ["@@UNKNOWN@@", "café", "film", "good", "soup"]


def test_it_finds_the_topics_and_selects_by_them_without_pytorch(command, bank_path, corpus, tmp_path):
    run = command("encoder", "vampire", bank_path, "--out", tmp_path / "out", *SMALL, "--max-steps", 9000, "--json")
    run = json.loads(run.stdout)
    assert (run["rows"], run["vocabulary"]) == (24_000, 300)
    assert int(max(run["npmi"], key=int)) == run["best_step"] + 1000 < 9000
    assert {words[0][:4] for words in run["topics"] if len({word[:4] for word in words}) == 1} >= set(toys.TOPICS)
    script = (
        "import sys, sentsift; bank = sentsift.Bank.build(sys.argv[1], 'bank', encoder='out');"
        "print(bank.select(sys.argv[2:], 2000).table['source'].unique(), 'torch' in sys.modules)"
    )
    arguments = [sys.executable, "-c", script, corpus, *toys.sentences("sail", 9, "examples")]
    assert re.findall(r"\w+\.txt|True|False", subprocess.check_output(arguments, cwd=tmp_path, text=True)) == [
        "sail.txt",
        "False",
    ]
    bank, examples = Bank.open(tmp_path / "bank"), toys.examples("code")
    found, exact = (toys.ids(bank.select(examples, 300, mode="all-average", exact=exact)) for exact in (False, True))
    assert len(set(found) & set(exact)) >= 285


def test_few_words_stop_words_and_chinese_give_no_nan(command, tmp_path):
    corpus = toys.write_lines(tmp_path / "a.txt", ["The and of it.", "Good soup!", "送餐很快", "12", "good film"])
    printed = command("encoder", "vampire", corpus, "--out", tmp_path / "out", *SMALL, "--max-steps", 20).stdout
    assert "3 rows, 6 words" in printed
    encoder = load_encoder(tmp_path / "out")
    vectors = encoder.encode(["of the", "SOUP", "快餐", ""])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 1, 1, 0], abs=1e-6)
    assert np.array_equal(encoder.encode(["SOUP"])[0], vectors[1])
    stops = toys.write_lines(tmp_path / "b.txt", ["the of", "and it"])
    assert "other than stop words" in command("encoder", "vampire", stops, "--out", tmp_path / "no", expect=2).stderr
    assert not (tmp_path / "no").exists()


def test_the_loss_is_the_plain_one_with_batch_normalisation(monkeypatch):
    monkeypatch.setattr(topics, "DROPOUT", 0)
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    torch.manual_seed(0)
    model = topics.Autoencoder(np.arange(1.0, 10), 4)
    model.first.data *= 100
    counts = np.random.default_rng(0).integers(2, size=(6, 9)) * (np.arange(9) < 7)
    dense = torch.tensor(counts, dtype=torch.float32)
    hidden = model.second((dense @ model.first + model.first_bias).relu()).relu()
    posterior = torch.distributions.Normal(model.mean(hidden), (model.log_variance(hidden) / 2).exp())
    divergence = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1)).sum()
    logits = torch.nn.functional.batch_norm(posterior.mean.softmax(1) @ model.decoder.T, None, None, training=True)
    wanted = (0.3 * divergence - (dense * (logits + model.background).log_softmax(1)).sum()) / 6
    assert model(sparse.csr_array(counts), 0.3).item() == pytest.approx(wanted.item(), rel=1e-4)


def test_coherence_by_hand():
    rows = sparse.csc_array(np.array([[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 1]]))
    assert coherence(np.array([[0, 1], [0, 2]]), rows) == pytest.approx([np.log(0.5 / (0.75 * 0.5)) / np.log(2), 0])


def archive(path, weights, words=VOCABULARY):
    parts = {"encoder": {"activations": ["relu", "softplus"]}, "mean_projection": {"activations": "linear"}}
    torch.save(weights, buffer := io.BytesIO(), _use_new_zipfile_serialization=False)
    files = {"config.json": json.dumps({"model": {"vae": parts}}).encode(), "weights.th": buffer.getvalue()}
    with tarfile.open(path, "w:gz") as packed:
        for name, content in (files | {"vocabulary/vampire.txt": "\n".join([*words, ""]).encode()}).items():
            (info := tarfile.TarInfo(name)).size = len(content)
            packed.addfile(info, io.BytesIO(content))
    return path


@pytest.fixture(scope="module")
def layers():
    torch.manual_seed(0)
    stems = "encoder._linear_layers.0", "encoder._linear_layers.1", "mean_projection._linear_layers.0"
    return {f"vae.{stem}": torch.nn.Linear(5 if stem == stems[0] else 6, 6) for stem in stems}


def state(layers):
    return {f"{stem}.{name}": value for stem, layer in layers.items() for name, value in layer.state_dict().items()}


@pytest.mark.parametrize(("mix", "weights"), [("literal", [1, -20, 1]), ("softmax", [0.5, 0, 0.5])])
def test_an_archive_gives_the_vectors_of_its_own_forward_pass(command, layers, tmp_path, mix, weights):
    command(
        "encoder", "import", archive(tmp_path / "model.tar.gz", state(layers)), "--out", tmp_path / "out", "--mix", mix
    )
    texts = ["Good, good soup at the Café!", "A film's films."]
    counts = torch.tensor([[0, 1, 0, 2, 1], [0, 0, 1, 0, 0]], dtype=torch.float32)
    first, second, mean = layers.values()
    states = [
        first(counts).relu(),
        hidden := torch.nn.functional.softplus(second(first(counts).relu())),
        mean(hidden).softmax(1),
    ]
    wanted = torch.nn.functional.normalize(sum(map(torch.mul, states, weights)))
    assert load_encoder(tmp_path / "out").encode(texts) == pytest.approx(wanted.detach().numpy(), abs=1e-5)


def test_an_archive_runs_no_code_and_must_be_whole(command, layers, tmp_path):
    class Touching:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    (tmp_path / "out").mkdir()
    (tmp_path / "cut").write_bytes(archive(tmp_path / "cut", state(layers)).read_bytes()[:500])
    for path, message in [
        (archive(tmp_path / "a", {"vae": Touching()}), "holds more than tensors"),
        (archive(tmp_path / "b", state(layers), VOCABULARY[:3]), "does not match"),
        (archive(tmp_path / "c", {}), "not a VAMPIRE model"),
        (tmp_path / "cut", "cannot be read"),
    ]:
        assert message in command("encoder", "import", path, "--out", tmp_path / "out", expect=2).stderr
    assert not (tmp_path / "touched").exists()
    assert list((tmp_path / "out").iterdir()) == []
