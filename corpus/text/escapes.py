"""What data sets add to a text: escapes, and labels on its line. A copy is a copy with or without them."""

import html
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentsift.arrays import Ints
from sentsift.corpus.text.normalise import as_mask

# Both Arrow and Python match these, so they use only what the two have in common.
_ENTITY = "|".join(
    [
        r"& ?amp ?; ?[A-Za-z]{2,8} ?;",  # escaped twice, as in &amp;quot;
        r"(?:& ?(?:amp ?; ?)?)?# ?(?:[0-9]{1,6}|[xX][0-9A-Fa-f]{1,6}) ?;",  # some data sets have lost the "&"
        r"&[A-Za-z][A-Za-z0-9]{1,7};",
        r"(?:& |\b)(?:quot|amp|apos|lt|gt|nbsp) ?;",  # with a tokenizer's spaces, or again without the "&"
    ]
)
_FILLER = "|".join(
    [
        r"-[lLrR][rRsScC][bB]-",  # a bracket, as the Penn Treebank writes it
        r"<[bB][rR] ?/?>|\\[nrt]",  # a line end
        r"__label__[^ \t\n]+",
        r"^[A-Za-z0-9_./-]{1,40}\t|\t[A-Za-z0-9_./-]{1,40}$",  # a label or an id, and its tab
    ]
)
_CODES = r"(?:\\u[0-9A-Fa-f]{4})+"  # as JSON may write any character
_ADDITION = re.compile(f"(?P<entity>{_ENTITY})|(?P<codes>{_CODES})|{_FILLER}", re.ASCII)


def bare_forms(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """Of the texts that have such additions: each without them, and its place among the texts."""
    has_addition = pc.match_substring_regex(pa.array(texts, pa.large_string()), _ADDITION.pattern)
    candidates = np.flatnonzero(as_mask(has_addition)).tolist()
    forms = {place: _ADDITION.sub(_replacement, texts[place]) for place in candidates}
    places = [place for place, form in forms.items() if form.strip()]
    return [forms[place] for place in places], np.array(places, np.int64)


def _replacement(addition: re.Match[str]) -> str:
    if addition["codes"] is not None:
        return bytes.fromhex(addition[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
    if addition["entity"] is None:
        return " "
    entity = "&" + addition[0].replace(" ", "").removeprefix("&")
    return html.unescape(html.unescape(entity))
