"""Stratified group k-fold, for as few examples as users have."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold


def assign_folds(classes: ArrayLike, n_folds: int, *groupings: ArrayLike) -> np.ndarray | None:
    """The fold, counted from 0, in which each example is held out. Every fold leaves every class to train on.

    Parameters
    ----------
    classes : array-like of shape (n_examples,)
    n_folds : int
        The most folds to make. There are fewer if a class is in fewer groups.
    *groupings : array-like of shape (n_examples,)
        The group of each example, such as its site or its recording. A group is held out as a whole. The first
        grouping that allows folds is used; end with ``range(n_examples)`` to fall back on single examples.

    Returns
    -------
    ndarray of shape (n_examples,), or None
        None if in every grouping some class is in one group only.
    """
    codes = np.unique(classes, return_inverse=True)[1]
    for grouping in groupings:
        groups = np.unique(grouping, return_inverse=True)[1]
        n_splits = min(n_folds, _least_spread(codes, groups))
        if n_splits < 2:
            continue
        folds = np.empty(len(codes), int)
        if groups.max() + 1 == len(groups):
            # The plain splitter is much faster on groups of one. It holds out runs of neighbours, so it is given every
            # n-th example in turn, which spreads each fold over a long recording or a sorted list.
            by_class = np.argsort(codes, kind="stable")
            order = np.concatenate([by_class[first::n_splits] for first in range(n_splits)])
            splits = [(None, order[test]) for _, test in StratifiedKFold(n_splits).split(order, codes[order])]
        else:
            splits = StratifiedGroupKFold(n_splits).split(codes, codes, groups)
        for number, (_, test) in enumerate(splits):
            folds[test] = number
        if _least_spread(codes, folds) >= 2:
            return np.unique(folds, return_inverse=True)[1]
    return None


def _least_spread(codes: np.ndarray, groups: np.ndarray) -> int:
    """The fewest groups that any class is in."""
    return int(np.bincount(np.unique(codes * len(groups) + groups) // len(groups)).min())
