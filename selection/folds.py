"""Cutting labelled texts into the folds of a cross-validation."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sentsift.arrays import Ints
from sentsift.corpus.text.copies import copy_keys
from sentsift.selection.quotas import NO_LABEL, shuffled_ranks

NO_FOLD = -1


def folds_of(texts: list[str], text_labels: Ints, count: int, seed: int) -> Ints:
    """The fold of each text. Labels are spread evenly over the folds, and copies and near-copies stay together.

    `text_labels` holds the number of each text's label, or NO_LABEL. A text gets NO_FOLD, and so is always trained
    on, if it has no label, or if holding it out would leave nothing of its label to train on.
    """
    # Whole families of copies are dealt out to the folds. A family counts as having its first member's label.
    families = _copy_families(texts)
    _, first_members, text_families = np.unique(families, return_index=True, return_inverse=True)
    family_labels = text_labels[first_members]
    dealing_order = np.lexsort((shuffled_ranks(family_labels, seed), family_labels))
    family_folds = np.empty(len(family_labels), np.int64)
    family_folds[dealing_order] = np.arange(len(family_labels)) % count

    families_per_label = np.bincount(family_labels[family_labels != NO_LABEL], minlength=text_labels.max() + 1)
    scarce_labels = np.flatnonzero(families_per_label < 2)
    cannot_be_scored = (text_labels == NO_LABEL) | np.isin(text_labels, scarce_labels)
    family_folds[text_families[cannot_be_scored]] = NO_FOLD
    return family_folds[text_families]


def _copy_families(texts: list[str]) -> Ints:
    """A number for each text, which it shares with all the texts that a chain of copies and near-copies leads to."""
    keys = copy_keys(texts)
    all_keys = np.concatenate([keys.whole, keys.near])
    key_texts = np.concatenate([np.arange(len(texts)), keys.near_text])
    # In the graph, a text is linked to the first text that has each of its keys.
    _, first_occurrences, key_numbers = np.unique(all_keys, return_index=True, return_inverse=True)
    first_texts = key_texts[first_occurrences[key_numbers]]
    links = np.ones(len(key_texts), bool)
    graph = sparse.coo_array((links, (key_texts, first_texts)), shape=(len(texts), len(texts)))
    _, families = connected_components(graph, directed=False)
    return np.asarray(families)
