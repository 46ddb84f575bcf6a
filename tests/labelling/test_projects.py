"""The loop of a project, on a bank in which the truth is known."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import toys
from toys import sentences

from sentsift import Bank, BankError, Client, InputError, Labelling, SentsiftWarning

RARE = sentences("cook", 150, "rare")
COMMON = [text for topic in ("sail", "farm") for text in sentences(topic, 1500)]
EXAMPLES = sentences("cook", 2, "examples")


def truth(texts):
    return ["match" if "cook" in text.lower() else "other" for text in texts]


def answer(project, size=20, **options):
    batch = project.next(size)
    labels = truth(row["text"] for row in batch)
    project.add([row | {"label": label} for row, label in zip(batch, labels, strict=True)], **options)
    return batch


def texts_of(table):
    return table["text"].to_pylist()


@pytest.fixture(scope="module")
def rare_path(tmp_path_factory, encoder):
    path = tmp_path_factory.mktemp("rare") / "bank"
    near_copies = [f"{text} not" for text in RARE[:20]]
    Bank.from_texts([*COMMON, *RARE, *near_copies], path, encoder=encoder)
    return path


@pytest.fixture
def project(rare_path, tmp_path):
    return Labelling.start(rare_path, EXAMPLES, tmp_path / "project")


@pytest.fixture(scope="module")
def taught(rare_path, tmp_path_factory):
    project = Labelling.start(rare_path, EXAMPLES, tmp_path_factory.mktemp("taught"))
    return project, [row for _ in range(5) for row in answer(project)]


def test_answers_find_the_rows_of_a_kind_with_their_near_copies(taught):
    project, asked = taught
    found = project.found()
    assert set(truth(texts_of(found))) == {"match"}
    assert len(found) >= 165  # of 170
    answered = {row["id"] for row in found.to_pylist() if row["answered"]}
    assert answered == {row["id"] for row in asked if truth([row["text"]]) == ["match"]}
    assert found["confidence"].to_pylist() == sorted(found["confidence"].to_pylist(), reverse=True)


def test_no_row_is_asked_twice_nor_its_near_copy(taught):
    texts = [row["text"].removesuffix(" not") for row in taught[1] if len(row["text"].split()) > 6]
    assert len(texts) == len(set(texts)) > 50


def test_the_status_holds_the_truth_and_is_drawn(taught, tmp_path):
    status = taught[0].status(plot=tmp_path / "status.svg")
    label = status.labels["match"]
    assert label.total.low <= 170 <= label.total.high <= 2 * label.total.low
    assert (status.answers, status.drawn, status.waiting) == (100, 30, 0)
    assert [status.curve[0].answers, status.curve[-1].answers] == [0, 100]
    assert "Estimated F1" in (tmp_path / "status.svg").read_text()


def test_a_threshold_or_a_precision_narrows_the_result(taught):
    sizes = [len(taught[0].found(min_confidence=confidence)) for confidence in (0.001, 0.5, 1)]
    assert sizes[0] > sizes[1] > sizes[2] == taught[0].status().labels["match"].answered
    assert len(taught[0].found(precision=0.5)) > len(taught[0].found(precision=0.999))


def test_a_search_finds_what_scoring_every_row_does(taught, monkeypatch):
    everything = taught[0].found(exact=True)
    monkeypatch.setattr("sentsift.labelling.learning.found.FIRST_ROWS", 200)
    monkeypatch.setattr("sentsift.labelling.learning.found.MOST_SEARCHED_SHARE", 10)
    assert taught[0].found()["id"].to_pylist() == everything["id"].to_pylist()


def test_a_common_kind_is_found_and_counted(bank, tmp_path):
    project = Labelling.start(bank, EXAMPLES, tmp_path / "project")
    project.ask(truth, 100)
    labels = truth(texts_of(project.found()))
    assert labels.count("match") > 5700
    assert labels.count("other") < 300
    total = project.status().labels["match"].total
    assert total.low <= 6000 <= total.high


def test_names_and_examples_make_the_labels(rare_path, tmp_path):
    names = {"cook": "cookba cookde", "sail": "sailba sailde"}
    assert Labelling.start(rare_path, None, tmp_path / "a", label_names=names).labels == ["cook", "sail"]
    assert Labelling.start(rare_path, EXAMPLES, tmp_path / "b", label_names=["food"]).labels == ["food"]
    assert Labelling.start(rare_path, [(EXAMPLES[0], "x"), (COMMON[0], "Other")], tmp_path / "c").labels == ["x"]
    with pytest.raises(InputError, match="nothing to look for"):
        Labelling.start(rare_path, [(COMMON[0], "other")], tmp_path / "d")
    with pytest.raises(InputError, match="other examples"):
        Labelling.start(rare_path, EXAMPLES, tmp_path / "a")
    with pytest.raises(InputError, match="new or empty folder"):
        Labelling.start(rare_path, EXAMPLES, tmp_path)


def test_excluded_rows_are_neither_asked_nor_found(rare_path, tmp_path):
    project = Labelling.start(rare_path, EXAMPLES, tmp_path / "project", exclude=RARE[20:100])
    asked = [row["text"] for _ in range(3) for row in answer(project)]
    assert set(RARE[20:100]).isdisjoint([*asked, *texts_of(project.found())])
    assert len(project.found()) > 60


def test_a_small_bank_runs_out(bank_of, tmp_path):
    project = Labelling.start(bank_of(RARE[:3] + COMMON[:4]), EXAMPLES, tmp_path / "project")
    with pytest.warns(SentsiftWarning, match="Only 7 rows"):
        answer(project)
    with pytest.warns(SentsiftWarning, match="Only 0 rows"):
        project.next(out=tmp_path / "empty.xlsx")
    assert project.status().labels["match"].total.model_dump() == {"estimate": 3, "low": 3, "high": 3}
    assert sorted(texts_of(project.found(precision=0.9))) == sorted(RARE[:3])


def test_a_person_overrules_a_model_and_not_the_other_way(project):
    assert project.ask(lambda texts: ["other"] * len(texts), 20).added == 20
    first, second = project.next(2, review=True)
    assert first["suggestion"] == "other"
    assert project.add({first["id"]: "match", second["id"]: "other"}).changed == 1
    assert project.status().by_model == 18
    assert project.found(answered=True, label="match")["id"].to_pylist() == [first["id"]]
    assert len(project.training_rows()) == 22


def test_a_teacher_that_is_trained_here_learns_other(project):
    project.ask("ngram", 20)
    assert set(project.found(answered=True)["label"].to_pylist()) == {"match", "other"}


def test_a_project_follows_its_bank(rare_path, tmp_path, byte_encoder):
    path = shutil.copytree(rare_path, tmp_path / "work/bank")
    project = Labelling.start(path, EXAMPLES, tmp_path / "work/project")
    asked = [row for _ in range(3) for row in answer(project)]
    gone = next(row for row in asked if "cook" in row["text"].lower())

    later = sentences("cook", 30, "later")
    Bank.from_texts(later, path, name="later", append=True)
    Bank.open(path).remove(ids=[gone["id"]], purge=True)
    found = set(texts_of(project.found()))
    assert gone["text"] not in found
    assert len(found.intersection(later)) >= 25
    assert gone["text"].encode() not in (tmp_path / "work/project/project.sqlite").read_bytes()

    Bank.reindex(path, encoder=byte_encoder)
    moved = Labelling.open((tmp_path / "work").rename(tmp_path / "moved") / "project")
    assert moved.status().answers == 59
    assert len(moved.next(5)) == 5


def test_another_bank_is_refused(project, bank, tmp_path):
    project.next(5)
    with pytest.raises(BankError, match="does not hold the rows"):
        Labelling.open(tmp_path / "project", bank).status()


def test_a_newer_format_is_refused(project, tmp_path):
    with closing(sqlite3.connect(tmp_path / "project/project.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Upgrade sentsift"):
        Labelling.open(tmp_path / "project")


def test_a_project_of_version_1_opens(tmp_path):
    samples = Path(__file__).parents[1] / "samples"
    project = Labelling.open(shutil.copytree(samples / "project-v1", tmp_path / "project"), samples / "v4/bank")
    assert project.labels == ["match"]
    assert project.found(answered=True)["label"].to_pylist() == ["match", "other"]
    assert (project.status().by_model, len(project.next(again=True))) == (1, 1)


def test_a_service_gives_what_a_folder_does(bank, server, tmp_path):
    local = Labelling.start(bank, toys.examples("cook", "sail"), tmp_path / "project")
    with Client(server.url) as client:
        client.start_labelling("twin", toys.examples("cook", "sail"))
        remote = client.labelling("twin")
        batch = local.next(10)
        assert remote.next(10) == batch
        answers = {row["id"]: row["suggestion"] for row in batch}
        assert remote.add(answers) == local.add(answers)
        assert remote.status() == local.status()
        assert remote.found(min_confidence=0.99).equals(local.found(min_confidence=0.99))
        assert "twin" in client.labellings()
        with pytest.raises(InputError, match="is no label"):
            remote.add({batch[0]["id"]: "cok"})
        for name in "../twin", "missing":
            with pytest.raises(InputError, match="project"):
                client.labelling(name)

    first, second = (server.http.post("/v1/labelling/twin/next", json={"size": 3, "key": "k"}) for _ in range(2))
    assert first.json() == second.json()
    assert len(first.json()["rows"]) == 3


def test_the_answers_train_a_model(taught, rare_path, tmp_path, command, tiny_models):
    folder = repr(taught[0]).removeprefix("<Labelling ").removesuffix(">")
    options = ["--teacher", "ngram", "--student", "head", "--size", "40", "--out", tmp_path / "model", "--json"]
    assert '"examples": 102' in command("train", rare_path, folder, *options).stdout
