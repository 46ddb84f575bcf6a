"""Text as rows of tokens on disk. A token that goes on with the word before it is stored as ~id."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import xxhash
from tokenizers import Encoding, Tokenizer

from sentsift.arrays import Ints, changes, slices_by_weight
from sentsift.corpus.io.spooled import Ragged
from sentsift.corpus.text.words import lengths
from sentsift.errors import InputError
from sentsift.progress import progress

_HAN = re.compile("[\u3400-\u9fff]")


class Vocabulary:
    """What the objectives need to know of a tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError(
                f"The model's {type(tokenizer).__name__} is not supported. Name one with a tokenizer.json."
            )
        self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[MASK]" in a user's text is text
        frame = tokenizer("a", return_special_tokens_mask=True)
        marks, ids = frame["special_tokens_mask"], frame["input_ids"]
        self.opening, self.closing = ids[: marks.index(0)], ids[len(ids) - marks[::-1].index(0) :]
        if not self.closing:  # as in GPT-2, whose end mark also opens a text
            self.opening = self.opening or [tokenizer.bos_token_id or tokenizer.eos_token_id]
        self.separator = (self.closing or [tokenizer.eos_token_id])[0]
        self.padding, self.mask, self.unknown = tokenizer.pad_token_id, tokenizer.mask_token_id, tokenizer.unk_token_id
        self.special = np.array(tokenizer.all_special_ids)
        self.ordinary = np.setdiff1d(np.arange(len(tokenizer)), self.special)
        self.room = tokenizer.model_max_length - len(self.opening) - len(self.closing)

    def encode(self, texts: list[str], words: bool) -> tuple[Ints, Ints]:
        """The tokens end to end, and each text's count. Words are marked only if asked for."""
        encode = self.tokenizer.encode_batch if words else self.tokenizer.encode_batch_fast
        found = encode(texts, add_special_tokens=False)
        ids = np.fromiter(chain.from_iterable(one.ids for one in found), np.int64)
        if words:
            ids = np.where(np.concatenate([np.empty(0, bool), *map(opens_word, found, texts)]), ids, ~ids)
        return ids, np.fromiter(map(len, found), np.int64, len(found))


class Tokenized:
    """Each text as a line, in pieces if it is too long; or all texts, with a separator after each, as blocks."""

    def __init__(self, batches: Iterable[list[str]], vocabulary: Vocabulary, layout: str, words: bool) -> None:
        self.store, self.texts, digest, unknown = Ragged(), 0, xxhash.xxh3_64(), 0
        room, rest = vocabulary.room, np.empty(0, np.int64)
        with progress("Tokenizing", None) as advance:
            for texts in (batch[part] for batch in batches for part in slices_by_weight(lengths(batch), 1 << 20)):
                ids, counts = vocabulary.encode(texts, words)
                digest.update(ids.tobytes() + counts.tobytes())
                unknown += int(np.sum(np.maximum(ids, ~ids) == vocabulary.unknown))
                self.texts += len(texts)
                if layout == "blocks":
                    ids = np.append(rest, np.insert(ids, np.cumsum(counts), vocabulary.separator))
                    ids, rest = np.split(ids, [len(ids) // room * room])
                    counts = np.array([len(ids)])
                self.store.add(ids, _pieces(counts, room))
                advance(len(texts))
        self.store.add(rest[:-1], np.array([len(rest[:-1])]))
        self.digest = digest.hexdigest()
        if unknown > self.store.size / 3:
            raise InputError("The model does not know the script of this text. Name a multilingual --model.")


def _pieces(counts: Ints, room: int) -> Ints:
    each = -(-counts // room)
    sizes = np.full(each.sum(), room)
    sizes[np.cumsum(each)[each > 0] - 1] = (counts[each > 0] - 1) % room + 1
    return sizes


def opens_word(encoding: Encoding, text: str) -> np.ndarray:
    """As the tokenizer splits words, but in Chinese as jieba does."""
    opens = changes(np.array(encoding.word_ids))
    if _HAN.search(text) and len(opens):
        import rjieba

        starts = np.array(encoding.offsets)[:, 0]
        chinese = np.isin(starts, [match.start() for match in _HAN.finditer(text)])
        bounds = np.cumsum([0, *map(len, rjieba.cut(text))])
        opens = np.where(chinese, np.isin(starts, bounds) & changes(starts), opens)
        opens[1:] |= chinese[:-1] & ~chinese[1:]
    return opens
