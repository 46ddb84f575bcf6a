"""How labels are spelled. Files and requests must agree on it, so that 1, 1.0 and "1" are one label."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

WHOLE_NUMBER = r"^(-?(?:0|[1-9][0-9]*))\.0+$"
"""Matches a label such as 1.0. Its group is the label without the decimals."""
MISSING_LABELS = (
    *("nan", "NaN", "<NA>", "NaT", "\\N"),
    *("#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
)
"""What programs write for a missing value. NA, None and NULL are not here, since people also use them as labels."""
MOST_DECIMAL_CLASSES = 10
"""So many may be half stars."""

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?P<fraction>[.,][0-9]+)?|(?P<bare>\.[0-9]+))(?:[eE][-+]?[0-9]+)?")


def plain_label(label: str) -> str:
    """The form in which labels are compared if they do not match exactly: lower case, LABEL_0 as 0, __label__a as a."""
    return re.sub(r"^label_(?=[0-9]+$)|^__label__", "", label.casefold())


def spellings_like(labels: Iterable[str], known: Sequence[str], class_names: Sequence[str] = ()) -> dict[str, str]:
    """For each of these labels that stands for a known one, that one.

    A label stands for itself, or else for the one that differs only in case. Among `class_names`, a name and its number
    stand for each other.
    """
    plain_counts = Counter(map(plain_label, known))
    by_plain_form = {plain_label(label): label for label in known if plain_counts[plain_label(label)] == 1}
    exact = set(known)
    labels = list(labels)
    to_name = {str(number): plain_label(name) for number, name in enumerate(class_names)}
    to_number = {name: number for number, name in to_name.items()}

    # Names may be numerals too, so all the labels are taken in one way: that in which most of them match.
    ways = [
        {label: label if label in exact else by_plain_form.get(plain_label(label)) for label in labels},
        {label: by_plain_form.get(to_name.get(plain_label(label), "")) for label in labels},
        {label: by_plain_form.get(to_number.get(plain_label(label), "")) for label in labels},
    ]
    return max(({label: match for label, match in way.items() if match} for way in ways), key=len)


def describe_scores(counts: Mapping[str, int]) -> str | None:
    """If the labels that have these counts are a continuous score and not classes, a message that says so."""
    if len(counts) <= MOST_DECIMAL_CLASSES:
        return None
    numbers = [_NUMBER.fullmatch(label) for label in counts]
    fractions = [number[0] for number in numbers if number and (number["fraction"] or number["bare"])]
    # Codes such as 1.1 and 1.2 also have decimals, but they come again and again.
    lone_values = sum(count == 1 for count in counts.values())
    if not all(numbers) or not fractions or 3 * lone_values < len(counts):
        return None
    return (
        f"The labels are continuous scores: {len(counts):,} different numbers, such as {fractions[0]}. A classifier "
        "needs classes. Group the scores into a few, such as low and high, or name another column with --label-field."
    )
