"""The inputs of a comparison of pretrained models, read and checked."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from sentsift.corpus.options import SplitOptions
from sentsift.errors import InputError, listed
from sentsift.files import StrPath
from sentsift.options import one_or_many
from sentsift.selection.bank import Bank
from sentsift.selection.inputs import read_exclusions, read_texts
from sentsift.selection.selector import Selector
from sentsift.selection.teachers.base import TeacherContext
from sentsift.selection.teachers.fine_tune import FineTuneSpec
from sentsift.selection.teachers.model_folder import folder_stamp
from sentsift.selection.teachers.options import FineTuning
from sentsift.training.options import ComparisonOptions
from sentsift.training.pretraining.options import AdaptingOptions
from sentsift.training.pretraining.pretrain import is_first_process
from sentsift.training.students.splits import Splits
from sentsift.version import TRAINING_VERSION

_COMPARISON_OPTIONS = {"seeds", "seed", "shots", "device"}
"""Those options of a comparison of students that apply here too."""
_OTHER_KEYWORDS = {"exclude", "domain", "curated", "source"}


@dataclass(frozen=True)
class AdaptationStudy:
    """All that the arms of a comparison have in common."""

    bank: Selector
    splits: Splits
    adapting: AdaptingOptions
    comparing: ComparisonOptions
    tuning: FineTuning
    excluded_texts: list[str]
    domain_texts: list[str]
    curated_texts: list[str]
    """More unlabelled text from the task's source."""
    sources: tuple[str, ...]
    """The bank's sources that are the domain, and to which retrieval is limited. Empty if the user named none."""

    @classmethod
    def read(cls, bank: Selector | StrPath, train: Any, test: Any, options: Mapping[str, Any]) -> "AdaptationStudy":
        """Read the arguments of `compare`."""
        reading, options = SplitOptions.split_from(options)
        tuning, options = FineTuning.split_from(options)
        adapting, options = AdaptingOptions.split_from(options)
        unusable = sorted(options.keys() - _COMPARISON_OPTIONS - _OTHER_KEYWORDS)
        if unusable:
            raise InputError(f"With --adapt there are no teachers and students, so leave out: {listed(unusable)}.")
        if test is None:
            raise InputError(
                "Each fold would have to be pretrained anew, so --adapt does not cross-validate. Pass --test."
            )
        if not is_first_process():
            raise InputError("compare runs in one process. Start it without torchrun, or pretrain each arm by itself.")
        comparing, options = ComparisonOptions.split_from(options)
        FineTuneSpec.of_model(str(adapting.adapt)).prepare(TeacherContext(device=comparing.device, tuning=tuning))
        return cls(
            adapting=adapting,
            comparing=comparing,
            tuning=tuning,
            splits=Splits.read(train, test, reading),
            excluded_texts=read_exclusions(options.get("exclude"), reading),
            domain_texts=read_texts(options.get("domain"), reading, "use"),
            curated_texts=read_texts(options.get("curated"), reading, "use"),
            sources=tuple(one_or_many(options.get("source"))),
            bank=bank if isinstance(bank, Selector) else Bank.open(bank),
        )

    @property
    def model_name(self) -> str:
        return str(self.adapting.adapt)

    @property
    def task_texts(self) -> list[str]:
        """The text of the whole training set, whether or not a row has a label."""
        return [row.text for row in self.splits.train]

    @property
    def seeds(self) -> list[int]:
        first = self.comparing.seed
        return list(range(first, first + self.comparing.seeds))

    def key(self) -> str:
        """A hash of all that decides the result, which names the folder of unfinished work."""
        train_rows = [(row.text, row.label) for row in self.splits.train]
        test_rows = [(row.text, row.label) for row in self.splits.test]
        identity = [
            TRAINING_VERSION,
            self.bank.backend.identity(),
            folder_stamp(self.model_name, Path(self.model_name)),
            [train_rows, test_rows],
            {"exclude": self.excluded_texts, "domain": self.domain_texts, "curated": self.curated_texts},
            self.sources,
            [options.model_dump(exclude={"device"}) for options in (self.adapting, self.comparing, self.tuning)],
        ]
        return xxhash.xxh3_128_hexdigest(json.dumps(identity).encode())
