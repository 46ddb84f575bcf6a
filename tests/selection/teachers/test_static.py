"""The network of `static`."""

import itertools

import model2vec_rs
import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from sentsift.selection.teachers.static import network_training
from sentsift.selection.teachers.static.graphs import token_network_graph
from sentsift.selection.teachers.static.network import TokenNetwork
from sentsift.selection.teachers.static.tokens import Tokens
from sentsift.selection.training_data import TrainingData

WORDS = ["[PAD]", "[UNK]", "not", "good", "bad", "it", "is", "so"]
MEANINGS = np.eye(len(WORDS), dtype=np.float32)


@pytest.fixture(scope="module")
def tokenizer_json():
    tokenizer = Tokenizer(models.WordPiece({word: number for number, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return tokenizer.to_str()


def test_the_onnx_graph_computes_what_pytorch_trained_whatever_the_padding(tokenizer_json):
    torch.manual_seed(0)
    network = network_training._Network(MEANINGS, label_count=3).eval()
    torch.nn.init.normal_(network.projection, std=0.1)
    torch.nn.init.normal_(network.corrections, std=0.3)
    model = TokenNetwork(["a", "b", "c"], token_network_graph(network.arrays(), tokenizer_json), tokenizer_json)

    texts = ["good", "not bad", "it is not so bad so it is good", "so unheard good"]
    for text, found in zip(texts, model.probabilities(texts), strict=True):
        ids = torch.tensor([[WORDS.index(word) for word in text.split() if word in WORDS]])
        assert found == pytest.approx(network(ids, torch.ones_like(ids)).softmax(dim=1)[0].tolist(), abs=1e-5)
    assert model.probabilities([]).shape == (0, 3)
    assert model.probabilities(["", "unheard"]).sum(axis=1) == pytest.approx(1)


def test_it_learns_what_no_sum_of_votes_for_tokens_and_pairs_can(tokenizer_json):
    """Whether "not" stands two words before the verdict."""
    rows = list(itertools.product(["it", "not"], ["so"], ["good", "bad"]))
    texts = 1500 * [" ".join(row) for row in rows]
    is_praise = np.array(1500 * [(first == "not") == (last == "bad") for first, _, last in rows], int)
    data = TrainingData.hard(texts, ["blame", "praise"], is_praise)
    model = network_training.train_network(tokenizer_json, MEANINGS, data, seed=0)
    assert model.probabilities(texts[:4]).argmax(axis=1).tolist() == [1, 0, 0, 1]


def test_a_long_text_is_cut_where_the_shipped_tokenizer_cuts_it(tokenizer_json):
    tokens = Tokens.of(model2vec_rs.Tokenizer.from_str(tokenizer_json), ["good " * 700, "not bad", "good " * 500])
    assert tokens.lengths().tolist() == [512, 2, 500]
    assert tokens.ids[511:515].tolist() == [WORDS.index(word) for word in ["good", "not", "bad", "good"]]
