"""How often a detector raises an alarm for nothing."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Label
from ._timeline import compare, instants


def false_alarms_per_hour(y_true: Any, y_pred: Any, *, durations: Any, background: Label = None) -> float:
    """Detections that touch no true event of their class, per hour of audio.

    A detection of a real event is no false alarm, however late or broken up it is.

    Parameters
    ----------
    y_true, y_pred, background
        As for :func:`event_scores`.
    durations : float or sequence of float
        Seconds of each recording.

    Returns
    -------
    float

    Examples
    --------
    >>> found = [(10.5, 12.0, "glass"), (700.0, 701.0, "glass")]
    >>> false_alarms_per_hour([[(10.0, 11.0, "glass")]], [found], durations=[1800])
    2.0
    """
    true, detected, labels, durations = compare(y_true, y_pred, durations, background)
    if None in durations or not sum(durations):
        raise ValueError("durations must give the seconds of every recording, and add up to more than 0.")
    true_track, detected_track = true.track(len(labels)), detected.track(len(labels))
    onsets, offsets = np.sort(instants(true_track, true.onset)), np.sort(instants(true_track, true.offset))
    begun = onsets.searchsorted(instants(detected_track, detected.offset), "right")
    ended = offsets.searchsorted(instants(detected_track, detected.onset), "left")
    return float(3600 * np.sum(begun == ended) / sum(durations))
