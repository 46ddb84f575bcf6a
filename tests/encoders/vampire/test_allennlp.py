"""Importing a VAMPIRE model from an archive in AllenNLP's layout."""

import io
import json
import tarfile

import numpy as np
import pytest
import safetensors.numpy
import torch
from toys import ROOT

from sentsift import load_encoder
from sentsift.encoders.vampire.old_weights import read_old_weights

VOCABULARY = ["@@UNKNOWN@@", "café", "film", "good", "soup"]


def archive(path, weights, words=VOCABULARY, activations="relu", zipped=False):
    settings = {"encoder": {"activations": activations}, "mean_projection": {"activations": "linear"}}
    saved_weights = io.BytesIO()
    torch.save(weights, saved_weights, _use_new_zipfile_serialization=zipped)
    files = {
        "config.json": json.dumps({"model": {"vae": settings}}).encode(),
        "weights.th": saved_weights.getvalue(),
        "vocabulary/vampire.txt": "".join(f"{word}\n" for word in words).encode(),
    }
    with tarfile.open(path, "w:gz") as packed:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            packed.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture(scope="module")
def layers():
    torch.manual_seed(0)
    return {
        "vae.encoder._linear_layers.0": torch.nn.Linear(5, 6),
        "vae.encoder._linear_layers.1": torch.nn.Linear(6, 6),
        "vae.mean_projection._linear_layers.0": torch.nn.Linear(6, 6),
    }


def state(layers):
    return {f"{stem}.{name}": value for stem, layer in layers.items() for name, value in layer.state_dict().items()}


@pytest.mark.parametrize(("mix", "weights"), [("literal", [1, -20, 1]), ("softmax", [0.5, 0, 0.5])])
@pytest.mark.parametrize(
    ("activations", "zipped"), [(["relu", "softplus"], False), ("relu", True), ([{"type": "gelu"}] * 2, False)]
)
def test_an_archive_gives_the_originals_vectors(command, layers, tmp_path, mix, weights, activations, zipped):
    """h0 = W0 x + b0, h1 = W1 h0 + b1 and θ = softmax(Wm h1 + bm), whatever activations the config names."""
    path = archive(tmp_path / "model.tar.gz", state(layers), activations=activations, zipped=zipped)
    command("encoder", "import", path, "--out", tmp_path / "out", "--mix", mix)
    texts = ["Good, good soup at the Café!", "A film's films."]
    counts = np.array([[0, 1, 0, 2, 1], [0, 0, 1, 0, 0]])
    w0, b0, w1, b1, wm, bm = (tensor.numpy().astype(np.float64) for tensor in state(layers).values())
    h0 = counts @ w0.T + b0
    h1 = h0 @ w1.T + b1
    odds = np.exp(h1 @ wm.T + bm)
    summed = weights[0] * h0 + weights[1] * h1 + weights[2] * odds / odds.sum(axis=1, keepdims=True)
    wanted = summed / np.linalg.norm(summed, axis=1, keepdims=True)
    assert load_encoder(tmp_path / "out").encode(texts) == pytest.approx(wanted, abs=1e-5)


def test_a_bank_keeps_the_activations_that_it_was_built_with():
    """Release 0.1 stored an archive's activations as this sample has them, and made its banks' codes with them."""
    folder = ROOT / "tests/samples/v2/vampire/encoder"
    config = json.loads((folder / "config.json").read_text())
    assert config["activations"] == ["relu", "relu", "linear"]
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    word = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]["soup"]
    h0 = np.maximum(tensors["weights.0"][word] + tensors["bias.0"], 0)
    h1 = np.maximum(h0 @ tensors["weights.1"] + tensors["bias.1"], 0)
    odds = np.exp(h1 @ tensors["weights.2"] + tensors["bias.2"])
    summed = np.dot(config["mix"], [h0, h1, odds / odds.sum()])
    assert load_encoder(folder.parent).encode(["soup"])[0] == pytest.approx(summed / np.linalg.norm(summed), abs=1e-5)


def test_an_archive_runs_no_code_and_must_be_whole(command, layers, tmp_path):
    class Touching:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    (tmp_path / "out").mkdir()
    (tmp_path / "cut").write_bytes(archive(tmp_path / "cut", state(layers)).read_bytes()[:500])
    for path, message in [
        (archive(tmp_path / "a", {"vae": Touching()}), "holds more than tensors"),
        (archive(tmp_path / "z", {"vae": Touching()}, zipped=True), "holds more than tensors"),
        (archive(tmp_path / "b", state(layers), VOCABULARY[:3]), "does not match"),
        (archive(tmp_path / "c", {}), "not a VAMPIRE model"),
        (tmp_path / "cut", "cannot be read"),
    ]:
        assert message in command("encoder", "import", path, "--out", tmp_path / "out", expect=2).stderr
    assert not (tmp_path / "touched").exists()
    assert list((tmp_path / "out").iterdir()) == []


def test_weights_in_the_old_format_are_read_as_pytorch_wrote_them():
    state = torch.nn.BatchNorm1d(3).state_dict()  # it has a scalar of int64, and attributes of its own
    shared = torch.arange(12.0).reshape(3, 4)
    state |= {"whole": shared, "view": shared.T[1:, ::2], "double": shared.double(), "half": shared.half()}
    file = io.BytesIO()
    torch.save(state, file, _use_new_zipfile_serialization=False)
    found = read_old_weights(file.getvalue())
    assert {name: found[name].tolist() for name in found} == {name: state[name].tolist() for name in state}
    with pytest.raises(ValueError, match="cut short"):
        read_old_weights(file.getvalue()[:-1])
