"""`compact` is cut from the pretrained model that suits its rows."""

import pytest
import toys
from safetensors.numpy import load_file

import sentsift
from sentsift.encoders import options
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.compact import CompactSpec

ALL_WORDS = [word for words in toys.WORDS.values() for word in words]


@pytest.fixture(scope="module")
def bodies(tmp_path_factory, transformer):
    """Folders of models, by whether each knows the topics' words apart."""
    in_other_order = dict(reversed(toys.WORDS.items()))
    return {
        "knowing": transformer,
        "also knowing": toys.save_transformer(tmp_path_factory.mktemp("also"), topics=in_other_order),
        "blind": toys.save_transformer(tmp_path_factory.mktemp("blind"), topics={"all": ALL_WORDS}),
    }


@pytest.mark.parametrize(
    ("e5", "minilm", "expected"),
    [("blind", "knowing", "knowing"), ("knowing", "blind", "knowing"), ("also knowing", "knowing", "also knowing")],
)
def test_minilm_takes_the_place_of_e5_only_where_it_is_clearly_better(bodies, monkeypatch, e5, minilm, expected):
    monkeypatch.setattr(options, "E5_SMALL", bodies[e5])
    monkeypatch.setattr(options, "MINILM", bodies[minilm])
    student = sentsift.load_teacher("compact", toys.examples(*toys.TOPICS, count=50), device="cpu", epochs=0.1)

    # Training leaves the table of tokens as it is, so that tells which model it started from.
    table = student.pretrained.model.get_input_embeddings().weight.numpy()
    assert (table == load_file(f"{bodies[expected]}/model.safetensors")["embeddings.word_embeddings.weight"]).all()
    assert student.pretrained.model.config.started_from == bodies[expected]


def test_a_missing_body_is_refused_before_any_work(transformer, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "E5_SMALL", transformer)
    monkeypatch.setattr(options, "MINILM", str(tmp_path))
    with pytest.raises(sentsift.SentsiftError, match=tmp_path.name):
        CompactSpec("compact").prepare(TeacherContext(device="cpu"))
