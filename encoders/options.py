"""The options of the commands that make an encoder, and the names of the default models."""

from typing import Literal

from pydantic import Field

from sentsift.devices import DEVICE_HELP, Device
from sentsift.options import Options

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_BASE = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
E5_SMALL = "intfloat/e5-small-v2"
E5_BASE = "intfloat/e5-base-v2"

MixRule = Literal["softmax", "literal"]
"""How VAMPIRE's layers are weighted in a text's vector. See `Vampire.mixed`."""


class SeedAndDeviceOptions(Options):
    """What every command that fits or trains an encoder takes."""

    seed: int = Field(0, ge=0, lt=2**31)
    """For sampling and training."""
    device: Device = Field("auto", description=DEVICE_HELP)


class DistilOptions(SeedAndDeviceOptions):
    """The options of `encoder distil`."""

    rows: int = Field(50_000, ge=1, le=1_000_000)
    """How many sampled rows of the corpus the table is fitted on."""
    dimensions: int = Field(256, ge=8, le=4096)
    """The table's width, if the model has that many."""


class SaseOptions(SeedAndDeviceOptions):
    """The options of `encoder sase`."""

    student: Literal["token", "trigram", "transformer"] = "token"
    """An average of token vectors, an average of character trigrams, or a transformer."""
    init: str | None = None
    """The encoder to start from. By default, a table distilled on the pairs, or for a transformer MiniLM."""
    scratch: bool = False
    """Start a token table from random vectors, as trigrams do by default."""
    negatives: Literal["hard", "random"] = "hard"
    """The other sentence of the batch to move away from: the nearest, or any."""
    margin: float = Field(0.4, gt=0, le=2)
    """How much higher a sentence's cosine with its paraphrase must be than with its negative."""
    epochs: float | None = Field(None, gt=0, le=1000)
    """Passes over the pairs. By default 3, or 1 for a transformer."""
    batch_size: int | None = Field(None, ge=2, le=1 << 14)
    """Pairs in one step. By default 512, or 32 for a transformer."""
    learning_rate: float | None = Field(None, gt=0, le=1)
    """The learning rate. By default it depends on --student, and on whether a table starts from random vectors."""


class MixOptions(Options):
    """What a VAMPIRE model needs to become an encoder."""

    mix: MixRule = "softmax"
    """How to read the authors' weights of 1, -20 and 1 for the two layers and the topics."""


class ImportOptions(MixOptions):
    """The options of `encoder import`."""

    query_prompt: str | None = None
    """The name of a sentence-transformers model's prompt that is to go before examples."""
    passage_prompt: str | None = None
    """The name of its prompt that is to go before a bank's rows."""


class VampireOptions(SeedAndDeviceOptions, MixOptions):
    """The options of `encoder vampire`."""

    topics: int = Field(81, ge=2, le=1024)
    """The number of topics, which is also the width of the layers and of the vectors."""
    vocabulary: int = Field(30_000, ge=2, le=1_000_000)
    """The commonest words to keep, without stop words."""
    max_steps: int = Field(6000, ge=1, le=100_000_000)
    """Stop here, even if the topics are still gaining in coherence."""
    batch_size: int = Field(512, ge=2, le=1 << 14)
    """Rows in one step."""
    learning_rate: float = Field(0.01, gt=0, le=1)
    """The learning rate of the Adam optimiser."""
