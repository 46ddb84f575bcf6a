"""Labelling the texts of a request."""

import pyarrow as pa

from sentsift.clients.wire import Texts
from sentsift.corpus.text.normalise import trim
from sentsift.selection.teachers.matching import MatchedTeacher
from sentsift.selection.teachers.protocol import Teacher
from sentsift.service.row_stream import RowStream
from sentsift.training.students.predict import label_columns

SMALL_CHARACTERS = 32_000
"""A transformer takes a second or two for this much text. More goes into the lane for large requests."""


def predictions(model: Teacher, asked: Texts) -> RowStream:
    matched = MatchedTeacher.of(model, labels=())
    table = pa.table(label_columns(matched, trim(pa.array(asked.texts, pa.string())), asked.top))
    return RowStream(table.schema, iter([table]), len(table), {"labels": matched.labels})
