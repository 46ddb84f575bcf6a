"""`llm:` against a chat server that the test runs, and that misbehaves on demand."""

import json
import math
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import CancelledError
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import toys

import sentsift
from sentsift import InputError, SentsiftWarning, ServiceError
from sentsift.parallel import checking
from sentsift.selection.teachers.llm import server as llm_server

TASK = toys.examples("cook", "sail", count=4)
TEXTS = [*toys.sentences("cook", 6, "new"), *toys.sentences("sail", 6, "new")]
LABELS = [0] * 6 + [1] * 6
KEY = "sk-not-to-be-stored"


def completion(content, chances=None, finish="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish}
    if chances:
        top = [{"token": name, "logprob": math.log(chance)} for name, chance in chances.items()]
        choice["logprobs"] = {
            "content": [{"token": content, "logprob": math.log(chances[content]), "top_logprobs": top}]
        }
    return 200, {"choices": [choice]}


def honest(text, body):
    chances = dict(zip(["cook", "sail"], toys.topic_teacher([text])[0], strict=True))
    return completion(max(chances, key=chances.get), chances if body.get("logprobs") else None)


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(body["messages"][-1]["content"])["text"]
        self.server.asked.append(text)
        self.server.keys.add(self.headers["Authorization"])
        status, answer = self.server.answer(text, body)
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("retry-after-ms", "20")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        """A client that timed out has hung up."""


@pytest.fixture
def chat(empty_cache, monkeypatch):
    monkeypatch.setenv("SENTSIFT_LLM_KEY", KEY)
    with ChatServer(("127.0.0.1", 0), ChatHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.answer = honest
        server.asked = []
        server.keys = set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ask(chat, texts=TEXTS, **options):
    return sentsift.load_teacher("llm:toy", TASK, llm_url=chat.url, **options).probabilities(texts)


def test_probabilities_come_from_log_probabilities_and_no_row_is_asked_twice(chat):
    assert ask(chat, TEXTS * 2) == pytest.approx(toys.topic_teacher(TEXTS * 2), abs=1e-6)
    assert ask(chat) == pytest.approx(toys.topic_teacher(TEXTS), abs=1e-6)
    assert sorted(chat.asked) == sorted(TEXTS)


def test_calls_run_at_once(chat):
    four_waiting = threading.Barrier(4, timeout=20)

    def answer(text, body):
        four_waiting.wait()
        return honest(text, body)

    chat.answer = answer
    assert ask(chat, llm_concurrency=4).argmax(axis=1).tolist() == LABELS


@pytest.mark.parametrize("refused", ["logprobs", "max_tokens"])
def test_a_server_that_refuses_a_parameter_gives_plain_answers(chat, refused):
    chat.answer = lambda text, body: (400, {"error": {"message": "no"}}) if refused in body else honest(text, body)
    assert ask(chat, llm_concurrency=1).tolist() == np.eye(2)[LABELS].tolist()
    assert len(chat.asked) <= len(TEXTS) + 3


@pytest.mark.parametrize("start", ["", "<think>Let me see", "First I should check whether it could be cook"])
@pytest.mark.parametrize(("long_texts", "more_calls"), [(TEXTS, 3), (TEXTS[:1], 1), (TEXTS[1::2], 6)])
def test_a_reply_that_is_cut_off_is_asked_for_once_more_and_costs_no_row_its_probabilities(
    chat, start, long_texts, more_calls
):
    def answer(text, body):
        if text in long_texts and body["max_tokens"] < 100:
            return completion(start, finish="length")
        return honest(text, body)

    chat.answer = answer
    assert ask(chat, llm_concurrency=1) == pytest.approx(toys.topic_teacher(TEXTS), abs=1e-6)
    assert len(chat.asked) == len(TEXTS) + more_calls


def test_rows_that_a_filter_holds_back_do_not_end_a_rerun(chat):
    chat.answer = lambda text, body: honest(text, body) if text == TEXTS[0] else completion("", finish="content_filter")
    for _ in range(2):
        with pytest.warns(SentsiftWarning, match="11 calls to toy failed"):
            assert np.isnan(ask(chat)).all(axis=1).tolist() == [False] + [True] * 11
    with pytest.raises(ServiceError, match="its answer is empty"):
        ask(chat, TEXTS[1:])


def test_a_request_may_name_the_language_model_itself(chat, bank, tiny_models):
    request = sentsift.Request(examples=TASK, size=4, teacher="llm:toy")
    assert len(bank.select(request, llm_url=chat.url)) == len(chat.asked) == 4


def test_a_reply_that_starts_with_its_label_may_be_cut_off(chat):
    chat.answer = lambda text, body: completion("sail. The reason is that", finish="length")
    assert ask(chat, TEXTS[:1]).tolist() == [[0, 1]]
    assert chat.asked == TEXTS[:1]


def test_429s_and_time_outs_are_tried_again(chat):
    def answer(text, body):
        tries = chat.asked.count(text)
        if tries == 1 and text == TEXTS[0]:
            time.sleep(3)
        return (429, {}) if tries < 3 else honest(text, body)

    chat.answer = answer
    assert ask(chat, llm_timeout=1).argmax(axis=1).tolist() == LABELS


def test_nonsense_is_an_abstention_and_a_failed_row_is_asked_again_next_time(chat):
    faults = {TEXTS[0]: completion("Ahoy!"), TEXTS[1]: (200, ["no", "completion"]), TEXTS[2]: (500, {})}
    faults[TEXTS[3]] = completion("", finish="content_filter")
    chat.answer = lambda text, body: faults.get(text) or honest(text, body)
    with pytest.warns(SentsiftWarning, match="3 calls to toy failed"):
        assert np.isnan(ask(chat)).all(axis=1).tolist() == [True] * 4 + [False] * 8
    chat.answer = honest
    chat.asked.clear()
    assert np.isnan(ask(chat)).all(axis=1).tolist() == [True] + [False] * 11
    assert sorted(chat.asked) == sorted(TEXTS[1:4])


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (401, InputError, "refused the key"),
        (404, InputError, "ends in /v1"),
        (503, ServiceError, "does not answer"),
        (307, ServiceError, "does not answer"),
    ],
)
def test_a_server_that_cannot_work_ends_the_run_soon_without_showing_the_key(chat, status, error, message, monkeypatch):
    monkeypatch.setattr(llm_server, "RETRIES", 0)
    chat.answer = lambda text, body: (status, {"error": {"message": f"bad {KEY}"}})
    with pytest.raises(error, match=message) as caught:
        ask(chat, toys.sentences("cook", 200))
    assert KEY not in str(caught.value)
    assert len(chat.asked) < 30


def test_there_is_no_default_address_and_the_limit_is_checked_before_any_call(chat, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", chat.url)
    with pytest.raises(InputError, match="no default one.*--llm-url"):
        sentsift.load_teacher("llm:toy", TASK)
    with pytest.raises(InputError, match="12 calls.*--max-calls is 5"):
        ask(chat, max_calls=5)
    with pytest.raises(InputError, match="no password"):
        sentsift.load_teacher("llm:toy", TASK, llm_url=chat.url.replace("//", "//user:secret@"))
    assert chat.asked == []


def test_a_selection_spends_its_calls_on_rows_that_mix_the_topics(chat, bank_of, tiny_models):
    cook, sail = toys.sentences("cook", 120), toys.sentences("sail", 120)
    mixed = [f"{first} {second}" for first, second in zip(cook[:20], sail[:20], strict=True)]
    bank = bank_of([*cook[20:], *sail[20:], *mixed])
    selection = bank.select(TASK, 220, teacher="llm:toy", llm_url=chat.url, max_calls=20, keep="all")
    assert len(chat.asked) == 20
    assert len(set(chat.asked) & set(mixed)) >= 10  # By chance it would be 2.
    by_text = {row["text"]: row["probabilities"]["cook"] for row in selection.table.to_pylist()}
    assert [by_text[text] for text in chat.asked] == pytest.approx(toys.topic_teacher(chat.asked)[:, 0], abs=1e-5)


def test_after_a_kill_no_answered_row_is_asked_again_and_the_key_is_stored_nowhere(chat, bank_path, tmp_path):
    examples = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    llm = ["--teacher", "llm:toy", "--llm-url", chat.url, "--llm-concurrency", 1]
    arguments = list(map(str, ["select", bank_path, examples, "--size", 24, *llm, "--out", tmp_path / "rows.jsonl"]))
    # With no PyTorch, the cheap model is MiniLM, which starts quickly.
    program = "import sentsift.devices as d; d.find_spec = lambda _: None; from sentsift.cli.main import main; main()"
    command = [sys.executable, "-c", program, *arguments]

    def answer(text, body):
        if len(chat.asked) == 15:
            first.kill()
        return honest(text, body)

    chat.answer = answer
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        assert first.wait() < 0
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "at most 24 calls" in done.stderr
    assert [text for text, count in Counter(chat.asked).items() if count > 1] == [chat.asked[14]]
    assert len(set(chat.asked)) == 24
    assert chat.keys == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in content for content in toys.contents(tmp_path).values())


def test_train_and_compare_stay_within_the_limit(chat, bank, tiny_models, tmp_path):
    options = {"test": toys.examples("cook", "sail", count=20), "teacher": "llm:toy", "llm_url": chat.url, "size": 40}
    with pytest.warns(SentsiftWarning, match="Not scored"):
        report = sentsift.train(bank, TASK, tmp_path / "model", student="head", max_calls=10, **options)
    assert len(chat.asked) == 10
    assert report.teacher == "llm:toy, with a committee for the other rows"
    chat.asked.clear()
    options["test"] = list(zip(TEXTS, ["cook"] * 6 + ["sail"] * 6, strict=True))
    sentsift.compare(bank, TASK, seeds=2, mode="blend", max_calls=10, **options)
    assert 0 < len(chat.asked) <= 10


def test_over_http_only_the_operator_names_the_server(chat, server):
    body = {"examples": TASK, "size": 5, "teacher": "llm:toy"}
    assert "has no teacher llm:toy" in toys.problem(server.http.post("/v1/select", json=body))[2]
    assert (
        "llm_url is not an option" in toys.problem(server.http.post("/v1/select", json=body | {"llm_url": chat.url}))[2]
    )
    assert chat.asked == []


def test_calls_that_the_first_round_leaves_over_are_made_in_the_second(chat, command, bank_path, tiny_models, tmp_path):
    examples = toys.write_jsonl(tmp_path / "train.jsonl", TASK)
    options = ["--teacher", "llm:toy", "--llm-url", chat.url, "--size", 30, "--student", "head"]
    printed = command("train", bank_path, examples, *options, "--out", tmp_path / "model").stderr
    assert re.findall(r"at most (\d+) calls", printed) == ["30", "30"]
    assert len(chat.asked) == len(set(chat.asked)) == 30


def test_nothing_is_asked_where_nothing_is_selected(chat, bank, tiny_models, tmp_path):
    test = list(zip(TEXTS, ["cook"] * 6 + ["sail"] * 6, strict=True))
    sentsift.self_train(bank, TASK, tmp_path / "model", test=test, teacher="llm:toy", llm_url=chat.url, rounds=0)
    assert chat.asked == []


def test_a_proxy_gets_no_text_that_is_meant_for_this_machine(chat, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in "HTTP_PROXY", "http_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in "NO_PROXY", "no_proxy":
            monkeypatch.delenv(name, raising=False)
        ask(chat, llm_timeout=1)
    assert len(chat.asked) == len(TEXTS)


def test_openais_key_goes_to_no_third_party(monkeypatch):
    monkeypatch.delenv("SENTSIFT_LLM_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert [llm_server._key_for(host) == KEY for host in ("api.openai.com", "llm.example")] == [True, False]


def test_after_ctrl_c_no_call_is_tried_again(chat):
    def answer(text, body):
        if len(chat.asked) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.5)
        return 429, {}

    chat.answer = answer
    with pytest.raises(KeyboardInterrupt):
        ask(chat, llm_concurrency=1)
    assert len(chat.asked) == 1


def test_a_cancelled_request_does_not_wait_for_its_call_and_the_answer_is_still_kept(chat):
    may_answer = threading.Event()
    answered = []

    def answer(text, body):
        may_answer.wait(30)
        answered.append(text)
        return honest(text, body)

    def check():
        if chat.asked:
            raise CancelledError

    chat.answer = answer
    threads = set(threading.enumerate())
    with checking(check), pytest.raises(CancelledError):
        ask(chat, llm_concurrency=1)
    assert answered == []
    may_answer.set()
    toys.eventually(lambda: set(threading.enumerate()) <= threads)
    ask(chat, TEXTS[:1])
    assert chat.asked == TEXTS[:1]


def test_it_answers_a_labelling_project_s_questions(chat, bank, tmp_path):
    def answer(text, body):
        assert "If no other label fits, answer other." in body["messages"][0]["content"]
        return completion("match" if "cook" in text.lower() else "other")

    chat.answer = answer
    project = sentsift.Labelling.start(bank, toys.sentences("cook", 2, "new"), tmp_path / "project")
    assert project.ask("llm:toy", 100, llm_url=chat.url, max_calls=30).added == len(chat.asked) == 30
    rows = project.found(answered=True).to_pylist()
    assert [row["label"] == "match" for row in rows] == ["cook" in row["text"].lower() for row in rows]
    assert project.status().by_model == 30


def test_failed_calls_are_not_blamed_on_the_labels(chat, bank, tiny_models, monkeypatch):
    monkeypatch.setattr(llm_server, "RETRIES", 0)
    chat.answer = lambda text, body: honest(text, body) if len(chat.asked) % 3 == 1 else (500, {})
    with pytest.warns(SentsiftWarning) as caught:
        bank.select(TASK, 12, teacher="llm:toy", llm_url=chat.url, llm_concurrency=1)
    assert all("to toy failed" in str(warning.message) for warning in caught)


@pytest.mark.parametrize("teacher", [None, "ngram", toys.topic_teacher])
def test_a_server_or_a_limit_that_nothing_would_use_is_refused(chat, bank, tmp_path, teacher):
    with pytest.raises(InputError, match="--llm-url is for a language model. Add --teacher llm:MODEL"):
        sentsift.train(bank, TASK, tmp_path / "model", teacher=teacher, llm_url=chat.url)
    with pytest.raises(InputError, match="--max-calls is for a language model"):
        bank.select(TASK, 5, teacher=teacher, max_calls=10)


def test_a_model_that_always_abstains_is_refused_even_with_no_cache(chat, bank, tiny_models, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SENTSIFT_CACHE", str(tmp_path / "file"))
    chat.answer = lambda text, body: completion("none")
    with pytest.warns(SentsiftWarning, match="cannot be used"), pytest.raises(InputError, match="no label to 4 of 4"):
        bank.select(TASK, 4, teacher="llm:toy", llm_url=chat.url)
