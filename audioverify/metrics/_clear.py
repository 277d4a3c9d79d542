"""The scores of the CLEAR evaluations of acoustic event detection."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..core import Label, is_label
from ._scores import error_rate, harmonic_mean, share
from ._time_based import active_time
from ._timeline import Timeline, compare, instants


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
    true, detected, labels, _ = compare(y_true, y_pred, durations, background, [ignore] if is_label(ignore) else ignore)
    n_true, n_detected = len(true.onset), len(detected.onset)
    precision = share(_count_matched(detected, true, len(labels)), n_detected, n_true)
    recall = share(_count_matched(true, detected, len(labels)), n_true, n_detected)
    seconds = [float(np.sum(part)) for part in active_time(true, detected, len(labels))]
    return ClearScores(harmonic_mean(precision, recall), precision, recall, error_rate(*seconds))


def _count_matched(events: Timeline, others: Timeline, n_labels: int) -> int:
    """How many ``events`` hold the centre of one of the ``others``, or have their own centre inside one."""
    onset, centre, offset = _landmarks(events, n_labels)
    centres = np.sort(_landmarks(others, n_labels)[1])
    holds = centres.searchsorted(offset, "left") > centres.searchsorted(onset, "right")
    onsets, _, offsets = np.sort(_landmarks(others.where(others.onset < others.offset), n_labels))
    is_held = onsets.searchsorted(centre, "left") > offsets.searchsorted(centre, "right")
    return int(np.sum(holds | is_held))


def _landmarks(events: Timeline, n_labels: int) -> list[np.ndarray]:
    times = events.onset, (events.onset + events.offset) / 2, events.offset
    return [instants(events.track(n_labels), time) for time in times]
