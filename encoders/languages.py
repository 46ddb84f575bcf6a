"""Whether an encoder was made for more than English. Scripts cannot tell, as German has the same letters."""

from tokenizers import Tokenizer

from sentsift.encoders.protocol import Encoder
from sentsift.encoders.static.table import TokenTable

_COMMON_WORDS = {
    "German": ("nicht", "werden", "zwischen", "wurde"),
    "French": ("toujours", "beaucoup", "depuis", "aussi"),
    "Spanish": ("siempre", "porque", "cuando", "tiene"),
}
"""An English vocabulary has to spell these in pieces."""


def knows_other_languages(encoder: Encoder) -> bool:
    """Whether its vocabulary has whole words of a language other than English. Only pretrained kinds are asked."""
    if isinstance(encoder, TokenTable):
        tokenizer = Tokenizer.from_str(encoder.tokenizer_json)
        tokenizer.no_padding()
    elif hasattr(encoder, "tokenizer"):  # isinstance would import PyTorch
        tokenizer = encoder.tokenizer
    else:
        return False
    return any(all(_is_one_token(word, tokenizer) for word in words) for words in _COMMON_WORDS.values())


def _is_one_token(word: str, tokenizer: Tokenizer) -> bool:
    ids = tokenizer.encode(word, add_special_tokens=False).ids
    return len(ids) == 1 and word in (tokenizer.id_to_token(ids[0]) or "")  # and not the unknown one
