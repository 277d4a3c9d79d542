"""How often a detector raises an alarm for nothing."""

from typing import Any, NamedTuple

import numpy as np

from ..core import Label
from ._comparison import Comparison, compare
from ._timeline import count_at_least, intersections, touches


class RecallCurve(NamedTuple):
    """The result of :func:`recall_curve`: three arrays of shape (n_thresholds,)."""

    false_alarms_per_hour: np.ndarray
    """The detections that touch no true event of their class, per hour of reviewed audio."""
    recall: np.ndarray
    """The share of true events that a detection of their class touches."""
    thresholds: np.ndarray
    """The least score that is kept, falling from infinity."""


def false_alarms_per_hour(y_true: Any, y_pred: Any, *, durations: Any, background: Label = None) -> float:
    """Detections that touch no true event of their class, per hour of reviewed audio.

    A detection of a real event is no false alarm, however late or broken up it is. Nor is one whose middle
    lies in unknown time, which does not count towards the hours either.

    Parameters
    ----------
    y_true, y_pred, durations, background
        As for :func:`event_scores`.

    Returns
    -------
    float

    Examples
    --------
    >>> found = [(10.5, 12.0, "glass"), (700.0, 701.0, "glass")]
    >>> false_alarms_per_hour([[(10.0, 11.0, "glass")]], [found], durations=[1800])
    2.0
    """
    return false_alarm_rate(compare(y_true, y_pred, durations, background))


def recall_curve(y_true: Any, y_pred: Any, *, durations: Any, background: Label = None) -> RecallCurve:
    """Recall against :func:`false_alarms_per_hour`, as detections with ever lower scores are kept.

    A true event is found if a detection of its class touches it. Classes and recordings are pooled.

    Parameters
    ----------
    y_true, y_pred, durations, background
        As for :func:`event_scores`. Every detection needs a score.

    Returns
    -------
    RecallCurve

    See Also
    --------
    audioverify.plots.RecallCurveDisplay : Draws this curve.

    Examples
    --------
    >>> true = [(10, 11, "glass"), (50, 51, "glass")]
    >>> found = [(10, 11, "glass", 0.9), (30, 31, "glass", 0.6), (50, 51, "glass", 0.4)]
    >>> curve = recall_curve([true], [found], durations=1800)
    >>> curve.recall.tolist(), curve.false_alarms_per_hour.tolist()
    ([0.0, 0.5, 0.5, 1.0], [0.0, 0.0, 2.0, 2.0])
    """
    comparison = compare(y_true, y_pred, durations, background, scored=True)
    true, detected = comparison.true, comparison.detected
    if not true.size:
        raise ValueError("y_true has no events, so there is no recall. See metrics.false_alarms_per_hour.")
    i, j, _ = intersections(true, detected, "track")
    best = np.full(true.size, -np.inf)
    np.maximum.at(best, i, detected.score[j])
    false = detected.score[_is_false_alarm(comparison)]
    thresholds = np.unique(np.concatenate([best[i], false, [np.inf]]))[::-1]
    recall = count_at_least(best, thresholds) / true.size
    return RecallCurve(comparison.per_hour(count_at_least(false, thresholds)), recall, thresholds)


def false_alarm_rate(comparison: Comparison) -> float:
    """The :func:`false_alarms_per_hour` of checked arguments."""
    return float(comparison.per_hour(_is_false_alarm(comparison).sum()))


def _is_false_alarm(comparison: Comparison) -> np.ndarray:
    return comparison.is_judged & ~touches(comparison.detected, comparison.true, "track")
