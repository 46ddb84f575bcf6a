"""The student that a SASE run starts with, for each choice of --student."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from sentsift.encoders.default import FIT_ROWS, default_table, default_transformer
from sentsift.encoders.load import load_named
from sentsift.encoders.options import SaseOptions
from sentsift.encoders.protocol import Encoder
from sentsift.encoders.readability import check_readable
from sentsift.encoders.sase.students import SaseStudent, TableStudent, TransformerStudent
from sentsift.encoders.static.table import DIMENSIONS, TokenTable
from sentsift.encoders.static.trigrams import TABLE_ROWS, TrigramTable
from sentsift.errors import InputError, warn

if TYPE_CHECKING:
    from sentsift.encoders.neural.sentence_model import SentenceModel


@dataclass(frozen=True)
class _Ingredients:
    """What a student is made from."""

    init: Encoder | None
    """The encoder that --init names, which has been checked to be of the student's kind."""
    texts: list[str]
    sample: list[str]
    options: SaseOptions
    random: np.random.Generator


def make_student(init: Encoder | None, texts: list[str], options: SaseOptions) -> SaseStudent:
    """Make the student that is to be trained on the texts, from the encoder `init` if there is one."""
    kind, make = _STUDENTS[options.student]
    if init is not None and init.kind != kind:
        raise InputError(f"--init is a {init.kind}, and --student is {options.student}. Make them agree.")
    random = np.random.default_rng(options.seed)
    sample = [texts[number] for number in random.permutation(len(texts))[:FIT_ROWS]]
    return make(_Ingredients(init, texts, sample, options, random))


def _token_student(given: _Ingredients) -> SaseStudent:
    from_scratch = given.options.scratch
    if isinstance(given.init, TokenTable):
        return _table_student(given.init, given, from_scratch)
    # From scratch, only the table's tokenizer and shape are used, so it need not be fitted.
    table, _name = default_table(given.sample, given.options.device, fitted=not from_scratch)
    return _table_student(table, given, from_scratch)


def _trigram_student(given: _Ingredients) -> SaseStudent:
    if isinstance(given.init, TrigramTable):
        return _table_student(given.init, given, given.options.scratch)
    blank = TrigramTable(np.empty((TABLE_ROWS, DIMENSIONS), np.float32))
    return _table_student(blank, given, from_scratch=True)


def _table_student(start: TokenTable | TrigramTable, given: _Ingredients, from_scratch: bool) -> SaseStudent:
    if from_scratch:
        start = start.with_table(given.random.standard_normal(start.table.shape, np.float32))
    warn(check_readable(start, given.sample))
    return TableStudent(start, given.texts, is_random=from_scratch)


def _transformer_student(given: _Ingredients) -> SaseStudent:
    if given.options.scratch:
        raise InputError("A transformer is not trained from scratch here. Leave out --scratch.")
    start = given.init or load_named(default_transformer(given.sample), given.options.device)
    model = cast("SentenceModel", start)
    if model.is_static:
        raise InputError("--init is a table of tokens under other layers. Name a model that has a transformer.")
    warn(check_readable(start, given.sample))
    return TransformerStudent(model, given.texts)


_STUDENTS: dict[str, tuple[str, Callable[[_Ingredients], SaseStudent]]] = {
    "token": ("token-table", _token_student),
    "trigram": ("trigram-table", _trigram_student),
    "transformer": ("transformer", _transformer_student),
}
"""For each choice of --student: the kind of encoder that it trains, and the function that makes it."""
