"""Importing a VAMPIRE model from an archive in AllenNLP's layout."""

import io
import json
import tarfile

import pytest
import torch

from sentsift import load_encoder

VOCABULARY = ["@@UNKNOWN@@", "café", "film", "good", "soup"]


def archive(path, weights, words=VOCABULARY):
    settings = {"encoder": {"activations": ["relu", "softplus"]}, "mean_projection": {"activations": "linear"}}
    saved_weights = io.BytesIO()
    torch.save(weights, saved_weights, _use_new_zipfile_serialization=False)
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
def test_an_archive_gives_the_vectors_of_its_own_forward_pass(command, layers, tmp_path, mix, weights):
    path = archive(tmp_path / "model.tar.gz", state(layers))
    command("encoder", "import", path, "--out", tmp_path / "out", "--mix", mix)
    texts = ["Good, good soup at the Café!", "A film's films."]
    counts = torch.tensor([[0, 1, 0, 2, 1], [0, 0, 1, 0, 0]], dtype=torch.float32)
    first_layer, second_layer, mean_layer = layers.values()
    first = first_layer(counts).relu()
    second = torch.nn.functional.softplus(second_layer(first))
    topic_shares = mean_layer(second).softmax(dim=1)
    wanted = torch.nn.functional.normalize(weights[0] * first + weights[1] * second + weights[2] * topic_shares)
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
