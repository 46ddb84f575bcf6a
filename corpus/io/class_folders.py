"""A folder for each class, with a file for each text."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

from sentsift.corpus.io.dataset_folders import check_one_split
from sentsift.corpus.io.source import Source

FOLDER_FIELD = "folder"
"""As --label-field, this gives each row the name of the folder that its file is in."""
UNLABELLED_FOLDER = "unsup"
"""IMDB keeps the reviews that have no label here."""


def folder_label(source: Source, label_field: str | None) -> str | None:
    """A reading's `folder_label`."""
    if label_field != FOLDER_FIELD or source.size is None:
        return None
    name = _folder_of(source).name or PurePath(source.path).parent.name
    return "" if name == UNLABELLED_FOLDER else name


def beside_class_folders(sources: Sequence[Source]) -> set[str]:
    """The names of the files that lie beside the classes' folders and not in one, as a README does."""
    folders = {_folder_of(source) for source in sources}
    above_others = {parent for folder in folders for parent in folder.parents}
    return {source.name for source in sources if source.in_folder and _folder_of(source) in above_others}


def check_one_split_of_classes(sources: Sequence[Source]) -> None:
    """Refuse a folder that has both train/ and test/ above its classes' folders."""
    above_classes = {_folder_of(source).parent for source in sources if source.in_folder}
    in_order = sorted(above_classes, key=lambda folder: (folder.parent, folder.name))
    for parent, folders in groupby(in_order, lambda folder: folder.parent):
        check_one_split(str(parent), [f"{folder.name}/" for folder in folders])


def may_be_class_folders(sources: Sequence[Source]) -> bool:
    return len({_folder_of(source) for source in sources if source.in_folder}) > 1


def _folder_of(source: Source) -> PurePath:
    """By the file's name and not its path, since the file may be a link into a cache."""
    return PurePath(source.name).parent
