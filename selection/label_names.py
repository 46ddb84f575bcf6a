"""The labels' names and descriptions, which join the examples or stand in for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from sentsift.corpus.io.columns import FIELD_PREFIX, MissingColumnError
from sentsift.corpus.io.read import read
from sentsift.corpus.io.reading import Reading
from sentsift.corpus.io.source import Source
from sentsift.corpus.labels import spellings_like
from sentsift.corpus.options import ExampleOptions
from sentsift.errors import InputError, listed, warn
from sentsift.selection.example import Example, spelled
from sentsift.selection.inputs import sources_of
from sentsift.selection.request import MAX_LABELS
from sentsift.selection.training_data import too_many_labels

COLUMNS_REMEDY = "Give it the columns label and, if you like, description"


@dataclass(frozen=True)
class LabelNames:
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """For each label, in the user's order. A description may be empty."""

    @classmethod
    def read(cls, given: object, encoding: str | None = None) -> "LabelNames":
        """Read a file or table of `label` and `description`, a list of names, or a dict from name to description."""
        if given is None:
            return cls()
        descriptions: dict[str, str] = {}
        seen: set[str] = set()
        for name, description in _names_and_descriptions(given, encoding):
            label = spelled(name)
            if not label and not description:
                continue
            if label == "label" and not descriptions and not description:  # the header of a file of plain lines
                continue
            if not label:
                raise InputError(f'Among the label names, "{listed([description])}" has no label. Give it one.')
            if label.casefold() in seen:
                raise InputError(f'The label names have "{listed([label])}" twice. Keep one row for each label.')
            seen.add(label.casefold())
            descriptions[label] = " ".join((description or "").split())
            if len(descriptions) > MAX_LABELS:
                raise too_many_labels(len(descriptions))
        if not descriptions:
            raise InputError(f"--label-names holds no label. {COLUMNS_REMEDY}.")
        return cls(descriptions)

    def __bool__(self) -> bool:
        return bool(self.descriptions)

    def spelt_like(self, labels: Sequence[str], class_names: Sequence[str] = ()) -> "LabelNames":
        """The same names, spelt as the examples' labels are. Names that match none at all are refused."""
        spellings = spellings_like(self.descriptions, labels, class_names)
        descriptions = {spellings.get(name, name): text for name, text in self.descriptions.items()}
        if labels and descriptions and set(labels).isdisjoint(descriptions):
            raise InputError(
                f"The label names ({listed(descriptions)}) are not the examples' labels ({listed(labels)}). "
                "Spell them alike, and say what each means in the column description."
            )
        new_labels = [name for name in descriptions if name not in labels]
        unnamed = [label for label in labels if label not in descriptions]
        if new_labels and unnamed:
            warn(
                f"The label names add {listed(new_labels, 5)}, which no example has, and lack {listed(unnamed, 5)}. "
                "If that is a slip, spell them as the examples do."
            )
        return LabelNames(descriptions)

    def as_examples(self) -> list[Example]:
        """An example for each label, such as "card lost: The customer cannot find their card"."""
        examples = []
        for label, description in self.descriptions.items():
            words = label.replace("_", " ")
            if not description:
                text = words
            elif any(character.isalpha() for character in label):
                text = f"{words}: {description}"
            else:
                text = description
            examples.append(Example(text=text, label=label))
        return examples


def _names_and_descriptions(given: object, encoding: str | None) -> Iterator[tuple[object, str | None]]:
    if isinstance(given, Mapping) and all(isinstance(value, str | None) for value in given.values()):
        yield from given.items()
        return
    if isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        yield from ((name, None) for name in given)
        return
    for source in sources_of(given, "label names"):
        for batch in _batches(source, encoding):
            columns = {name.removeprefix(FIELD_PREFIX).strip().casefold(): name for name in batch.schema.names}
            unused = [name for name in columns if columns[name].startswith(FIELD_PREFIX) and name != "label"]
            if unused and "description" not in columns:
                warn(
                    f'{source.name} has no column "description", and its other columns are not read: {listed(unused)}.'
                )
            descriptions = batch[columns["description"]] if "description" in columns else pa.nulls(len(batch))
            yield from zip(batch["text"].to_pylist(), descriptions.to_pylist(), strict=True)


def _batches(source: Source, encoding: str | None) -> Iterator[pa.Table]:
    """Tables in which `text` holds the labels."""
    options = ExampleOptions(text_field=("label",), encoding=encoding)
    try:
        yield from read(source, Reading(source.name, options, all_fields=True))
    except MissingColumnError as error:
        if not source.name.lower().endswith(".txt"):
            raise InputError(f"{error.problem}. {COLUMNS_REMEDY}.") from None
        yield from read(source, Reading(source.name, ExampleOptions(encoding=encoding)))  # a name on each line
