"""Scores that compare which classes are active at each moment."""

from typing import Any, NamedTuple

import numpy as np

from ..core import Label, check_number
from ._comparison import Comparison, compare
from ._scores import Scores, pool
from ._timeline import Timeline, intersections


def segment_scores(
    y_true: Any, y_pred: Any, *, segment_length: float = 1.0, durations: Any = None, background: Label = None
) -> Scores:
    """Segment-based F-score and error rate, as in the DCASE challenges.

    Parameters
    ----------
    y_true, y_pred, durations, background
        As for :func:`event_scores`.
    segment_length : float, default=1.0
        Seconds. A class is active in every segment that one of its events reaches into.

    Returns
    -------
    Scores
        Counted in active segments, and pooled over the recordings. The parts of detections that lie in unknown time
        are left out. A labelled clip is active all through, on the detected side too if its sound was found.

    Examples
    --------
    >>> scores = segment_scores([[(0.5, 3.5, "car")]], [[(2.2, 3.1, "car")]])
    >>> scores.n_true, scores.n_matched, scores.recall
    (4, 2, 0.5)
    """
    return count_segments(compare(y_true, y_pred, durations, background), segment_length)


def count_segments(comparison: Comparison, segment_length: float) -> Scores:
    """The :func:`segment_scores` of checked arguments."""
    check_number(segment_length, "segment_length", above=0)
    true, detected = (
        side._replace(onset=np.floor(side.onset / segment_length), offset=np.ceil(side.offset / segment_length))
        for side in (comparison.true, detected_in_known_time(comparison))
    )
    return pool(comparison, *active_time(true, detected, len(comparison.labels)))


def detected_in_known_time(comparison: Comparison) -> Timeline:
    """The parts of the detections that lie in a reviewed span, or in a true event of their class."""
    detected = comparison.detected
    i, _, reviewed = intersections(detected, comparison.reviewed, "recording")
    is_whole = reviewed.length == detected.length[i]
    cut = detected.where(np.isin(np.arange(detected.size), i[is_whole], invert=True))
    j, _, marked = intersections(cut, comparison.true, "track")
    return Timeline.join(
        reviewed.where(is_whole | (reviewed.length > 0)),
        marked.where((marked.length > 0) | (marked.onset == cut.centre[j])),
    )


class ActiveTime(NamedTuple):
    """How long each class is active on one side or on both, and how long one class stands in for another."""

    true: np.ndarray
    detected: np.ndarray
    matched: np.ndarray
    substituted: float


def active_time(true: Timeline, detected: Timeline, n_labels: int) -> ActiveTime:
    """Sweep over the boundaries of the events, so that the cost does not depend on how long they are."""
    time = np.concatenate([true.onset, true.offset, detected.onset, detected.offset])
    label = np.concatenate([true.label, true.label, detected.label, detected.label])
    recording = np.concatenate([true.recording, true.recording, detected.recording, detected.recording])
    sizes = np.repeat([true.size, detected.size], 2)
    steps = np.repeat([[1, 0], [-1, 0], [0, 1], [0, -1]], sizes, axis=0)

    # Every event that opens also closes, so the running sums are back at 0 wherever a class or a recording ends.
    order = np.lexsort((time, recording, label))
    time, label, recording = time[order], label[order], recording[order]
    active = steps[order].cumsum(axis=0) > 0
    span = np.diff(time, append=0)
    true_time, detected_time, matched_time = (
        np.bincount(label, span * mask, n_labels) for mask in (*active.T, active.all(axis=1))
    )

    order = np.lexsort((time, recording))
    switches = np.diff(np.column_stack([active, active.all(axis=1)]).astype(int), axis=0, prepend=0)
    n_true, n_detected, n_matched = switches[order].cumsum(axis=0).T
    substituted = np.diff(time[order], append=0) @ (np.minimum(n_true, n_detected) - n_matched)
    return ActiveTime(true_time, detected_time, matched_time, float(substituted))
