"""The event metrics as a table for people to read."""

from typing import Any

from ..core import Label
from ._comparison import compare
from ._event_based import count_events
from ._false_alarms import false_alarm_rate
from ._matching import Tolerance
from ._scores import Scores
from ._time_based import count_segments

_HEADER = ["", "precision", "recall", "F", "error rate", "segment F", "true", "detected"]


def detection_report(
    y_true: Any,
    y_pred: Any,
    *,
    collar: float = 0.2,
    offsets: bool = True,
    iou: float | None = None,
    segment_length: float = 1.0,
    durations: Any = None,
    background: Label = None,
    digits: int = 2,
) -> str:
    """A table of event scores and segment F-scores, for each class and overall.

    Parameters
    ----------
    y_true, y_pred, collar, offsets, iou, background
        As for :func:`event_scores`.
    segment_length : float, default=1.0
        As for :func:`segment_scores`.
    durations : float or sequence of float, optional
        Seconds of each recording. With them, the report also gives :func:`false_alarms_per_hour`.
    digits : int, default=2
        Decimal places.

    Returns
    -------
    str

    Examples
    --------
    >>> true = [(1.0, 2.0, "knock"), (5.0, 6.0, "cough")]
    >>> found = [(1.1, 2.0, "knock"), (8.0, 9.0, "knock")]
    >>> print(detection_report([true], [found], durations=[600]))
             precision  recall     F  error rate  segment F  true  detected
    cough         0.00    0.00  0.00        1.00       0.00     1         0
    knock         0.50    1.00  0.67        1.00       0.67     1         2
    <BLANKLINE>
    overall       0.50    0.50  0.50        1.00       0.50     2         2
    <BLANKLINE>
    Events match by onset and offset, with a collar of 0.2 s. Segments are 1 s long.
    False alarms per hour: 6.00
    """
    comparison, tolerance = compare(y_true, y_pred, durations, background), Tolerance(collar, offsets, iou)
    events, segments = count_events(comparison, tolerance), count_segments(comparison, segment_length)
    rows = [_row(label, scores, segments.per_class[label], digits) for label, scores in events.per_class.items()]
    *classes, overall = _align([_HEADER, *rows, _row("overall", events, segments, digits)])
    notes = [f"Events match by {tolerance.describe()}. Segments are {segment_length:g} s long."]
    if durations is not None:
        notes.append(f"False alarms per hour: {false_alarm_rate(comparison):.{digits}f}")
    return "\n".join([*classes, "", overall, "", *notes])


def _row(label: Label, events: Scores, segments: Scores, digits: int) -> list[str]:
    rates = events.precision, events.recall, events.f_score, events.error_rate, segments.f_score
    return [str(label), *(f"{rate:.{digits}f}" for rate in rates), str(events.n_true), str(events.n_detected)]


def _align(rows: list[list[str]]) -> list[str]:
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(name_width), *map(str.rjust, cells, widths, strict=False)]) for name, *cells in rows]
