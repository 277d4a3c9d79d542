"""Error rates of a verifier: false alarms against misses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import Label
from ..labels import find_background


class ErrorRates(NamedTuple):
    """The two errors of a verifier, as fractions."""

    false_alarm: float
    """The share of the negative class that is accepted."""
    miss: float
    """The share of the positive class that is rejected."""


def equal_error_rate(y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Label = None) -> float:
    """The mean of the false-alarm and miss rates at the threshold where they are closest.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        Two classes.
    y_score : array-like of shape (n_samples,)
        Higher for the positive class.
    pos_label : label, optional
        The positive class; by default the greater label, as in scikit-learn. Where that is the background, it must
        be named: ``score_samples`` is high for the target, and ``decision_function`` for the greater label.

    Examples
    --------
    >>> equal_error_rate([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 5, 4, 6, 7, 8])
    0.25
    """
    return equal_error_point(*_by_class(y_true, y_score, pos_label))[0]


def eer_threshold(y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Label = None) -> float:
    """The threshold of :func:`equal_error_rate`, midway between two scores. Scores at or above it are positive.

    Examples
    --------
    >>> eer_threshold([0, 0, 1, 1], [1, 2, 6, 7])
    4.0
    """
    return equal_error_point(*_by_class(y_true, y_score, pos_label))[1]


def error_rates(y_true: ArrayLike, y_score: ArrayLike, threshold: float, *, pos_label: Label = None) -> ErrorRates:
    """Both error rates when scores at or above ``threshold`` are positive. See :func:`equal_error_rate`.

    Examples
    --------
    >>> error_rates([0, 0, 1, 1], [1, 2, 6, 7], threshold=2)
    ErrorRates(false_alarm=0.5, miss=0.0)
    """
    negatives, positives = _by_class(y_true, y_score, pos_label)
    return ErrorRates(float(np.mean(negatives >= threshold)), float(np.mean(positives < threshold)))


def equal_error_point(negatives: np.ndarray, positives: np.ndarray) -> tuple[float, float]:
    """The EER and its threshold, from the scores of each class."""
    negatives, positives = np.sort(negatives), np.sort(positives)
    levels = np.unique(np.concatenate([negatives, positives])).astype(np.float64)
    false_alarms = 1 - np.searchsorted(negatives, levels) / len(negatives)
    misses = np.searchsorted(positives, levels) / len(positives)
    imbalance = np.abs(false_alarms - misses)
    closest = np.flatnonzero(imbalance <= imbalance.min() + 1e-12)
    best = closest[np.argmin(false_alarms[closest] + misses[closest])]
    below = levels[max(best - 1, 0)]
    middle = (below + levels[best]) / 2
    return float(false_alarms[best] + misses[best]) / 2, float(middle if middle > below else levels[best])


def _by_class(y_true: ArrayLike, y_score: ArrayLike, pos_label: Label) -> tuple[np.ndarray, np.ndarray]:
    labels, scores = np.asarray(y_true), np.asarray(y_score, np.float64)
    if labels.ndim != 1 or labels.shape != scores.shape:
        raise ValueError(
            f"y_true and y_score must both have shape (n_samples,), got {labels.shape} and {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise ValueError("y_score contains NaN or infinity.")
    classes = np.unique(labels).tolist()
    if len(classes) != 2:
        raise ValueError(f"y_true must hold two classes, got {classes}. In cross-validation, use stratified folds.")
    if pos_label is None and find_background(classes) == classes[1]:
        raise ValueError(
            f"Say which class has the high scores: pos_label={classes[0]!r} for score_samples, "
            f"or pos_label={classes[1]!r} for decision_function."
        )
    if pos_label is not None and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not among the classes {classes}.")
    is_positive = labels == (classes[1] if pos_label is None else pos_label)
    return scores[~is_positive], scores[is_positive]


def larger_error_rate(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The false-alarm rate or the miss rate of predicted labels, whichever is larger."""
    classes = np.unique(y_true).tolist()
    if len(classes) == 2 and not np.isin(y_pred, classes).all():
        raise ValueError(f"The estimator predicts {np.unique(y_pred).tolist()}, but y has the labels {classes}.")
    return max(error_rates(y_true, np.asarray(y_pred) == classes[-1], 0.5, pos_label=classes[-1]))
