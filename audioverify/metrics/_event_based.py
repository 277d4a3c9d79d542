"""Scores that pair each true event with at most one detection."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ..core import Label
from ._comparison import Comparison, compare
from ._matching import Tolerance, match_events
from ._scores import Scores, pool
from ._timeline import count_at_least


def event_scores(
    y_true: Any,
    y_pred: Any,
    *,
    collar: float = 0.2,
    offsets: bool = True,
    iou: float | None = None,
    durations: Any = None,
    background: Label = None,
) -> Scores:
    """Event-based F-score and error rate, as in the DCASE challenges.

    Parameters
    ----------
    y_true : sequence
        For each recording a list or data frame of events, an :class:`~audioverify.Annotation`, a label or a set of
        labels. A label counts as one event, which is found if its class is detected anywhere in the recording.
        A flat list of events is one recording.
    y_pred : sequence
        The detections in each recording. If both sides are dicts by recording, or data frames with a column of
        recordings, they are paired by name.
    collar : float, default=0.2
        Seconds by which onsets may differ. Offsets may differ by this or by half the true length, whichever is more.
    offsets : bool, default=True
        Whether offsets must agree too.
    iou : float, optional
        Match by overlap in place of ``collar`` and ``offsets``: the time that two events share must be at least this
        fraction of the time that either covers (intersection over union). DCASE's few-shot task uses 0.3.
    durations : float, sequence or dict, optional
        The seconds of each recording, or one number for all.
    background : label, optional
        The class that is no event. By default it is found as the estimators find it.

    Returns
    -------
    Scores
        Counted in events under the best one-to-one matching, and pooled over the recordings. A detection that
        matches nothing is not counted if its middle lies in unknown time.

    See Also
    --------
    average_precision : The same matching at every threshold on the detections' scores.
    detection_report : These scores as a table.

    Examples
    --------
    >>> true = [(1.0, 2.0, "knock"), (5.0, 6.0, "cough")]
    >>> found = [(1.1, 2.1, "knock"), (5.0, 8.0, "cough")]
    >>> event_scores([true], [found]).f_score
    0.5
    >>> event_scores([true], [found], offsets=False).per_class["cough"].recall
    1.0
    >>> event_scores([true], [found], iou=0.3).f_score
    1.0
    """
    return count_events(compare(y_true, y_pred, durations, background), Tolerance(collar, offsets, iou))


def average_precision(
    y_true: Any,
    y_pred: Any,
    *,
    collar: float = 0.2,
    offsets: bool = True,
    iou: float | None = None,
    labels: Collection[Label] | None = None,
    durations: Any = None,
    background: Label = None,
) -> float:
    """The area under the precision-recall curve of scored detections, as a mean over the classes.

    Parameters
    ----------
    y_true, y_pred, collar, offsets, iou, durations, background
        As for :func:`event_scores`. Every detection needs a score.
    labels : collection of labels, optional
        The classes to take the mean over; by default all that have true events.

    Returns
    -------
    float
        Between 0 and 1. Without true events it is 1 if nothing was detected either, and else 0.

    See Also
    --------
    psds : The area under recall against false alarms per hour.

    Notes
    -----
    A class's average precision is ``sum((R[n] - R[n - 1]) * P[n])``, where ``P[n]`` and ``R[n]`` are the precision
    and recall of the detections that reach its n-th highest score. As in scikit-learn, nothing is interpolated.
    An event that no detection matches adds 0, so give the detections of a sensitive setting.

    Examples
    --------
    >>> true = [(10, 11, "owl"), (50, 51, "owl")]
    >>> found = [(10, 11, "owl", 0.9), (30, 31, "owl", 0.6), (50, 51, "owl", 0.4)]
    >>> round(average_precision([true], [found]), 3)  # precision 1 at the first owl, and 2/3 at the second
    0.833
    """
    comparison = compare(y_true, y_pred, durations, background, scored=True)
    true, detected = comparison.true, comparison.detected
    is_right, is_counted, _ = match_events(comparison, Tolerance(collar, offsets, iou), detected.score)

    codes, n_true = np.unique(true.label, return_counts=True)
    per_class = {}
    for code, count in zip(codes, n_true, strict=True):
        own = detected.label == code
        right, counted = detected.score[own & is_right], detected.score[own & is_counted]
        per_class[comparison.labels[code]] = (
            np.sum(count_at_least(right, right) / count_at_least(counted, right)) / count
        )
    if labels is not None and (not len(labels) or not set(labels) <= per_class.keys()):
        raise ValueError(f"labels must list some of the classes with true events, {list(per_class)}; got {labels!r}.")
    if not per_class:
        return float(not comparison.is_judged.any())
    return float(np.mean([per_class[label] for label in (per_class if labels is None else labels)]))


def count_events(comparison: Comparison, tolerance: Tolerance) -> Scores:
    """The :func:`event_scores` of checked arguments."""
    is_right, is_counted, n_substituted = match_events(comparison, tolerance)
    counted = comparison.true.label, comparison.detected.label[is_counted], comparison.detected.label[is_right]
    n_true, n_detected, n_matched = (np.bincount(codes, minlength=len(comparison.labels)) for codes in counted)
    return pool(comparison, n_true, n_detected, n_matched, n_substituted)
