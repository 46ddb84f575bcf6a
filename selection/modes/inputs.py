"""What a mode is given. A request is checked against the modes, so no module here may import `Request`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentsift.arrays import Floats, Ints, places_by_group, slices
from sentsift.encoders.neural.trainer_tokens import TrainerTokenizer
from sentsift.encoders.protocol import Encoder
from sentsift.parallel import with_checkpoints

ENCODED_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class EncodedExamples:
    """The example texts that the bank's encoder can read. For a split bank, each sentence is a text of its own."""

    texts: list[str]
    vectors: Floats
    """(texts, dimensions), of unit length."""
    groups: Ints
    """(texts,): each text's place in `labels`, or NO_LABEL if it lacks a label while others have one."""
    labels: list[str | None]
    """In sorted order. Where no example has a label, all share the one label None."""

    def places_by_label(self) -> list[Ints]:
        """For each label, the places of its texts."""
        return places_by_group(self.groups, len(self.labels))


@dataclass(frozen=True)
class ModeOptions:
    """The fields of a request that a mode may use. `Request` describes them."""

    size: int | None
    seed: int
    center: bool
    exact: bool
    like: Sequence[str]
    unlike: Sequence[str]
    tokenizer: TrainerTokenizer | None = None


def encode_queries(texts: Sequence[str], encoder: Encoder) -> Floats:
    """Encode texts as queries, (texts, dimensions). A text that the encoder cannot read gets the zero vector."""
    vectors = np.zeros((len(texts), encoder.dimensions), np.float32)
    for part in with_checkpoints(slices(len(texts), ENCODED_AT_ONCE)):
        batch = list(texts[part])
        encoded = encoder.encode(batch, query=True)
        vectors[part] = np.where(encoder.reads(batch)[:, None], encoded, 0)
    return vectors
