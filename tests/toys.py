"""Made-up text in four topics, encoders that know it, and answers worked out without sentsift."""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

ROOT = Path(__file__).parent.parent
SENTSIFT = str(Path(sys.executable).with_name("sentsift"))
TOPICS = ["cook", "sail", "code", "farm"]
_ENDINGS = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
WORDS = {topic: [topic + ending for ending in _ENDINGS] for topic in [*TOPICS, "any"]}
PLAIN_WORDS = "the a it is was not film good bad one two three four five six seven eight nine ten s do n t . ' ,"


def sentences(topic, count, seed=0):
    chance = random.Random(f"{topic}{seed}")
    made = {}
    while len(made) < count:
        words = chance.choices(WORDS[topic], k=chance.randint(4, 8)) + chance.choices(WORDS["any"], k=4)
        chance.shuffle(words)
        made[" ".join(words).capitalize() + "."] = None
    return list(made)


def examples(*topics, count=10):
    return [{"text": text, "label": topic} for topic in topics for text in sentences(topic, count, seed="examples")]


def save_word_encoder(folder, dimensions=128, **options):
    vocabulary = ["[UNK]", *PLAIN_WORDS.split(), *(word for words in WORDS.values() for word in words)]
    chance = np.random.default_rng(0)
    centres = {topic: chance.normal(size=dimensions) for topic in WORDS}
    vectors = [chance.normal(size=dimensions) + 0.5 * centres.get(word[:-2], 0) for word in vocabulary]
    tokenizer = Tokenizer(models.WordPiece({word: place for place, word in enumerate(vocabulary)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    StaticModel(np.array(vectors, np.float32), tokenizer, **options).save_pretrained(folder)
    return str(folder)


def save_byte_encoder(folder):
    """Reads any script."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({byte: place for place, byte in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    StaticModel(np.random.default_rng(0).normal(size=(256, 32)).astype(np.float32), tokenizer).save_pretrained(folder)
    return str(folder)


def vectors(encoder, texts):
    return StaticModel.from_pretrained(encoder).encode(list(texts), normalize=True).astype(np.float64)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def write_jsonl(path, rows):
    return write_lines(path, map(json.dumps, rows))


def texts(selection):
    return selection.table["text"].to_pylist()


def ids(selection):
    return selection.table["id"].to_pylist()


def everything(bank, **options):
    """All rows of a bank, in the order of their ids."""
    unfiltered = {"mode": "all-average", "dedupe": "off", "exclude_examples": False, "center": False}
    return bank.select(["the film"], len(bank), **unfiltered, **options).table.sort_by("id").to_pylist()


def contents(folder):
    """Every file of a folder but its lock."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def run(*arguments, expect=0, **options):
    done = subprocess.run([SENTSIFT, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return done


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    http: httpx.Client
    log: Path

    def worker(self):
        """The process of the running export."""
        return eventually(psutil.Process(self.process.pid).children)[0]

    def ended(self, job):
        return eventually(lambda: (found := self.http.get(f"/v1/exports/{job['id']}").json())["finished"] and found)


@contextmanager
def serving(*arguments, key=None, **options):
    """A real service on 127.0.0.1. The arguments may name another port, and another folder for its exports."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as errors:
        command = [SENTSIFT, "serve", "--port", "0", "--exports", f"{folder}/exports", *map(str, arguments)]
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", **options) as process:
            try:
                url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline() or log.read_text())
                assert url, log.read_text()
                with httpx.Client(base_url=url[0], headers=headers, timeout=60, trust_env=False) as http:
                    yield Server(url[0], process, http, log)
            finally:
                process.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


def problem(answer):
    """An error's status, type and message, having checked its format."""
    assert answer.headers["content-type"] == "application/json"
    ((name, error),) = answer.json().items()
    assert name == "error"
    return answer.status_code, error["type"], error["message"]


def topic_teacher(texts, topics=("cook", "sail")):
    """Each topic's share of a text's words, smoothed."""
    counts = np.array([[text.lower().count(topic) + 0.25 for topic in topics] for text in texts])
    return counts / counts.sum(axis=1, keepdims=True)


def save_transformer(folder, labels=None, topics=WORDS, kind="BertModel", **config):
    """A tiny random BERT that knows the topics' words apart, with a classifier's head if it has labels."""
    import torch
    import transformers

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PLAIN_WORDS.split()]
    topic_of = {word: topic for topic, words in topics.items() for word in words}
    vocabulary += topic_of
    transformers.BertTokenizer({word: place for place, word in enumerate(vocabulary)}).save_pretrained(folder)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config |= {"id2label": dict(enumerate(labels))} if labels else {}
    config = transformers.BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **shape, **config)
    torch.manual_seed(0)
    model = (transformers.BertForSequenceClassification if labels else getattr(transformers, kind))(config)
    centres = {topic: 0.1 * torch.randn(32) for topic in topics}
    model.get_input_embeddings().weight.data[-len(topic_of) :] += torch.stack(list(map(centres.get, topic_of.values())))
    model.save_pretrained(folder)
    return str(folder)


CHAT_TEMPLATE = (
    "{% for message in messages %}{{ '<|turn|>' + message['role'] + ' ' + message['content'] + '<|end|>' }}{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant {% endif %}"
)


def save_chat_model(folder):
    """A tiny random GPT-2 whose tokenizer has a chat template, which takes no content in parts."""
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = ["[UNK]", "<|end|>", "<|turn|>", "user", "assistant", *PLAIN_WORDS.split()]
    words += [word for own in WORDS.values() for word in own]
    backend = Tokenizer(models.WordLevel({word: place for place, word in enumerate(words)}, unk_token="[UNK]"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    special = {"unk_token": "[UNK]", "eos_token": "<|end|>", "pad_token": "<|end|>", "bos_token": "<|turn|>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=CHAT_TEMPLATE, **special).save_pretrained(folder)
    shape = {"n_positions": 128, "n_embd": 32, "n_layer": 1, "n_head": 2, "bos_token_id": 2, "eos_token_id": 1}
    GPT2LMHeadModel(GPT2Config(vocab_size=len(words), **shape)).save_pretrained(folder)
    return str(folder)


def chat(question, answer, **fields):
    return {**fields, "messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]}


def chats(topic, count, seed=0):
    """Each has an id of its own, and fields that are no strings."""
    said = sentences(topic, 3 * count, seed)
    return [
        chat(
            said[at], " ".join(said[at + 1 : at + 2 + at % 2]), id=f"{topic}-{at}", meta={"stars": at / 2, "tags": [at]}
        )
        for at in range(0, 3 * count, 3)
    ]


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


def save_sentence_model(folder, transformer, **options):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(transformer, device="cpu", **options).save(str(folder), create_model_card=False)
    return str(folder)
