"""The scores of the CLEAR evaluations of acoustic event detection."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..core import Label, is_label
from ._comparison import compare
from ._scores import error_rate, harmonic_mean, share
from ._time_based import active_time, detected_in_known_time
from ._timeline import Timeline


class ClearScores(NamedTuple):
    """The result of :func:`clear_scores`, as fractions.

    Examples
    --------
    >>> clear_scores([[(0, 2, "kn")]], [[(0, 2, "kn")]])
    ClearScores(accuracy=1.0, precision=1.0, recall=1.0, error_rate=0.0)
    """

    accuracy: float
    """The harmonic mean of precision and recall."""
    precision: float
    """The share of detections that match a true event."""
    recall: float
    """The share of true events that match a detection."""
    error_rate: float
    """Substituted, missed and inserted time over the time of the true events. It can exceed 1."""


def clear_scores(
    y_true: Any, y_pred: Any, *, ignore: Iterable[Label] = ("sp", "un"), durations: Any = None, background: Label = None
) -> ClearScores:
    """CLEAR accuracy, precision, recall and error rate.

    Two events match when their labels agree and the centre of either lies strictly inside the other. An event may
    match many, so one endless detection can reach an accuracy of 1: tune on :func:`event_scores` instead.

    Parameters
    ----------
    y_true, y_pred, durations, background
        As for :func:`event_scores`.
    ignore : collection of labels, default=("sp", "un")
        Classes left out on both sides. The default is CLEAR's: speech and unknown.

    Returns
    -------
    ClearScores

    Examples
    --------
    >>> clear_scores([[(0, 4, "kn"), (5, 9, "sp")]], [[(1, 2, "kn")]])
    ClearScores(accuracy=1.0, precision=1.0, recall=1.0, error_rate=0.75)
    """
    comparison = compare(y_true, y_pred, durations, background, ignore=[ignore] if is_label(ignore) else ignore)
    true, detected = comparison.true, comparison.detected
    is_right = _has_match(detected, true)
    n_detected = int(np.sum(is_right | comparison.is_judged))
    precision = share(int(is_right.sum()), n_detected, true.size)
    recall = share(int(_has_match(true, detected).sum()), true.size, n_detected)
    seconds = active_time(true, detected_in_known_time(comparison), len(comparison.labels))
    errors = error_rate(*(float(np.sum(part)) for part in seconds))
    return ClearScores(harmonic_mean(precision, recall), precision, recall, errors)


def _has_match(events: Timeline, others: Timeline) -> np.ndarray:
    """Whether each event holds the centre of one of the ``others``, or has its own centre inside one."""
    onset, centre, offset = _landmarks(events)
    centres = np.sort(_landmarks(others)[1])
    holds = centres.searchsorted(offset, "left") > centres.searchsorted(onset, "right")
    onsets, _, offsets = np.sort(_landmarks(others.where(others.length > 0)))
    is_held = onsets.searchsorted(centre, "left") > offsets.searchsorted(centre, "right")
    return holds | is_held


def _landmarks(events: Timeline) -> list[np.ndarray]:
    return [events.keys(time, "track") for time in (events.onset, events.centre, events.offset)]
