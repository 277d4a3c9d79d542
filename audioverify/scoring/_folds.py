"""Which segments are held out while a threshold is found."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ..base import Segments
from ..core import check_number, sorted_labels
from ..labels import assign_folds

Fold = tuple[np.ndarray, np.ndarray]  # masks of the segments to train on, and of those held out


def held_out_folds(cv: Any, segments: Segments, n_recordings: int, groups: Any = None) -> list[Fold]:
    """Folds that each train on every class and together hold out every class. A class of one example allows none.

    A number of folds holds out whole groups if it can, else whole recordings, else single segments.
    """
    if groups is not None:
        groups = _check_groups(groups, n_recordings)
    if not isinstance(cv, Integral):
        return _folds_of_splitter(cv, segments, n_recordings, groups)
    check_number(cv, "cv", at_least=2, whole=True)
    numbers = None if groups is None else assign_folds(segments.codes, int(cv), groups[segments.recordings])
    if numbers is None:
        if groups is not None:
            message = "The groups leave no fold that trains on every class, so the threshold does not respect them."
            warnings.warn(message, stacklevel=4)
        numbers = assign_folds(segments.codes, int(cv), segments.recordings, np.arange(len(segments.codes)))
    return [] if numbers is None else [(numbers != number, numbers == number) for number in np.unique(numbers)]


def in_sample(segments: Segments) -> list[Fold]:
    """One fold that trains and tests on everything, for when nothing can be held out."""
    everything = np.ones(len(segments.codes), bool)
    return [(everything, everything)]


def _check_groups(groups: Any, n_recordings: int) -> np.ndarray:
    """The groups as numbers."""
    groups = np.ravel(groups).tolist()
    if len(groups) != n_recordings:
        raise ValueError(f"groups must have an item for each of the {n_recordings} recordings, got {len(groups)}.")
    if missing := [index for index, group in enumerate(groups) if group is None or group != group]:
        raise ValueError(f"groups[{missing[0]}] is missing. Give that recording a group of its own.")
    numbers = {group: number for number, group in enumerate(sorted_labels(groups))}
    return np.array([numbers[group] for group in groups])


def _folds_of_splitter(cv: Any, segments: Segments, n_recordings: int, groups: np.ndarray | None) -> list[Fold]:
    strata = np.zeros(n_recordings, int)
    np.maximum.at(strata, segments.recordings, segments.codes)
    folds = []
    for train, test in check_cv(cv, strata, classifier=True).split(strata, strata, groups):
        if len(np.setxor1d(train, test)) < len(train) + len(test) or max([*train, *test]) >= n_recordings:
            raise ValueError(f"cv must split the {n_recordings} recordings in X, but has others or repeats one.")
        folds.append((np.isin(segments.recordings, train), np.isin(segments.recordings, test)))
    sides = [*(train for train, _ in folds), np.any([test for _, test in folds], axis=0)]
    if not folds or any(set(segments.codes[side]) != set(segments.codes) for side in sides):
        raise ValueError(f"cv={cv!r} must leave every class both to train on and held out. Use stratified folds.")
    return folds
