"""Which segments are held out while a threshold is found."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ..base import Segments
from ..core import check_number

Fold = tuple[np.ndarray, np.ndarray]  # masks of the segments to train on, and of those held out


def held_out_folds(cv: Any, segments: Segments, n_recordings: int) -> list[Fold]:
    """Folds that train on every class and, together, hold out every class. There are none if one has one example."""
    if isinstance(cv, Integral):
        check_number(cv, "cv", at_least=2, whole=True)
        return _dealt(int(cv), segments)
    by_recording = np.zeros(n_recordings, int)
    np.maximum.at(by_recording, segments.recordings, segments.codes)
    splits = check_cv(cv, by_recording, classifier=True).split(by_recording, by_recording)
    folds = []
    for train, test in splits:
        if len(np.setxor1d(train, test)) < len(train) + len(test) or max([*train, *test]) >= n_recordings:
            raise ValueError(f"cv must part the {n_recordings} recordings given to fit, but has others or repeats one.")
        folds.append((np.isin(segments.recordings, train), np.isin(segments.recordings, test)))
    sides = [*(train for train, _ in folds), np.any([test for _, test in folds], axis=0)]
    if not folds or any(set(segments.codes[side]) != set(segments.codes) for side in sides):
        raise ValueError(f"cv={cv!r} must leave every class both to train on and held out. Use stratified folds.")
    return folds


def _dealt(n_folds: int, segments: Segments) -> list[Fold]:
    """Deal out recordings, or segments where a class is in one recording only, so that each class is spread."""
    for units in (segments.recordings, np.arange(len(segments.codes))):
        units = np.unique(units, return_inverse=True)[1]
        holds = np.zeros((units.max() + 1, segments.codes.max() + 1), int)
        holds[units, segments.codes] = 1
        if holds.sum(axis=0).min() >= 2:
            order = np.argsort(holds[:, -1] - holds[:, 0], kind="stable")  # units with both classes in the middle
            numbers = np.argsort(order)[units] % n_folds
            return [(numbers != number, numbers == number) for number in np.unique(numbers)]
    return []
