"""What masking needs to know about a tokenizer: its special tokens, and where words start."""

import re
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from sentsift.arrays import Mask, run_starts
from sentsift.errors import InputError

_CHINESE_CHARACTER = re.compile("[\u3400-\u9fff]")


class Vocabulary:
    """A Hugging Face tokenizer's special tokens, with a copy of it that neither pads nor truncates.

    Attributes:
        tokenizer: The copy. It reads "[MASK]" in a user's text as ordinary text.
        opening_ids: The tokens that the model expects before a text, such as [CLS].
        closing_ids: The tokens that it expects after a text, such as [SEP].
        separator_id: The token to put between texts that are packed into one row.
        padding_id: The token that fills a row out to the length of its batch.
        mask_id: The token that hides another, or None if the model has none.
        unknown_id: The token for text that the model cannot read, or None if there is no such text.
        special_ids: All special tokens.
        ordinary_ids: All other tokens.
        max_text_tokens: How many tokens of text fit between the opening and closing tokens.
    """

    def __init__(self, tokenizer: Any) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError(
                f"The model's {type(tokenizer).__name__} is not supported. Name one with a tokenizer.json."
            )
        self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True

        self.opening_ids, self.closing_ids = _tokens_around_a_text(tokenizer)
        self.separator_id = self.closing_ids[0] if self.closing_ids else tokenizer.eos_token_id
        self.padding_id = tokenizer.pad_token_id
        self.mask_id = tokenizer.mask_token_id
        self.unknown_id = tokenizer.unk_token_id
        self.special_ids = np.array(tokenizer.all_special_ids)
        self.ordinary_ids = np.setdiff1d(np.arange(len(tokenizer)), self.special_ids)
        self.max_text_tokens: int = tokenizer.model_max_length - len(self.opening_ids) - len(self.closing_ids)


def _tokens_around_a_text(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Find the opening and the closing tokens by seeing what the tokenizer puts around one word."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    word_positions = [position for position, special in enumerate(encoded["special_tokens_mask"]) if not special]
    opening = encoded["input_ids"][: word_positions[0]]
    closing = encoded["input_ids"][word_positions[-1] + 1 :]
    if not opening and not closing:
        # GPT-2's tokenizer adds nothing, but the model expects its end-of-text token before a text.
        opening = [tokenizer.bos_token_id or tokenizer.eos_token_id]
    return opening, closing


def word_starts(encoding: Encoding, text: str) -> Mask:
    """Whether each token of `text` is the first of a word, as a (tokens,) array.

    Words are those of the tokenizer, except in Chinese, which has no spaces and is split by jieba.
    """
    starts_word = run_starts(np.array(encoding.word_ids))
    if len(starts_word) == 0 or not _CHINESE_CHARACTER.search(text):
        return starts_word

    import rjieba

    token_offsets = np.array(encoding.offsets)[:, 0]
    is_chinese = np.isin(token_offsets, [match.start() for match in _CHINESE_CHARACTER.finditer(text)])
    word_offsets = np.cumsum([0, *map(len, rjieba.cut(text))])
    # A byte-level tokenizer may cut one character into several tokens, which share an offset.
    starts_chinese_word = np.isin(token_offsets, word_offsets) & run_starts(token_offsets)
    starts_word = np.where(is_chinese, starts_chinese_word, starts_word)
    follows_chinese = is_chinese[:-1] & ~is_chinese[1:]
    starts_word[1:] |= follows_chinese
    return starts_word
