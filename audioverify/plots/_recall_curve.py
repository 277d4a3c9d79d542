"""What a detector finds against how often it raises a false alarm."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..audio import check_recordings
from ..base import setting_of
from ..core import Event, Label, as_events, check_number, is_background, is_label
from ._responses import length_of, with_rate
from ._style import FAINT, add_legend, axes_or_new, literal, next_curve_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class RecallCurveDisplay:
    """Recall against false alarms per hour, as detections with ever lower scores are kept.

    A true event is found if a detection of its class touches it, and a detection that touches none is a false alarm.
    The curve ends in a dot, where all detections are kept.
    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    thresholds : ndarray of shape (n_thresholds,)
        The least score that is kept, falling from infinity.
    recall, false_alarms_per_hour : ndarray of shape (n_thresholds,)
    name : str, optional
        The curve's name in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> true = [(10, 11, "glass"), (50, 51, "glass")]
    >>> found = [(10, 11, "glass", 9.0), (30, 31, "glass", 5.0), (50, 51, "glass", 2.0)]
    >>> display = RecallCurveDisplay.from_predictions([true], [found], durations=1800)
    >>> display.recall.tolist(), display.false_alarms_per_hour.tolist()
    ([0.0, 0.5, 0.5, 1.0], [0.0, 0.0, 2.0, 2.0])
    """

    def __init__(
        self, *, thresholds: np.ndarray, recall: np.ndarray, false_alarms_per_hour: np.ndarray, name: str | None = None
    ) -> None:
        self.thresholds = thresholds
        self.recall = recall
        self.false_alarms_per_hour = false_alarms_per_hour
        self.name = name

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, name: str | None = None, ax: Axes | None = None) -> Self:
        """Run a detector, and draw its curve.

        Parameters
        ----------
        estimator : estimator
            Fitted, and predicting events with scores.
        X : list of recordings
        y : sequence
            For each recording, its events or a label that counts as one event over all of it.
        name : str, optional
        ax : matplotlib Axes, optional
        """
        durations = [length_of(with_rate(estimator, recording)) for recording in check_recordings(X)]
        background = setting_of(estimator, "background_")
        return cls.from_predictions(
            y, estimator.predict(X), durations=durations, background=background, name=name, ax=ax
        )

    @classmethod
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        durations: Any,
        background: Label = None,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the curve of given detections.

        Parameters
        ----------
        y_true : sequence
            For each recording, its events or a label that counts as one event over all of it.
        y_pred : sequence
            For each recording, its detections with their scores.
        durations : float or sequence of float
            Seconds of each recording.
        background : label, optional
            By default "background" in any letter case.
        name : str, optional
        ax : matplotlib Axes, optional
        """
        durations = list(durations) if isinstance(durations, Iterable) else [durations] * len(y_true)
        if not len(y_true) == len(y_pred) == len(durations):
            counts = f"{len(y_true)}, {len(y_pred)} and {len(durations)}"
            raise ValueError(f"y_true, y_pred and durations need one item per recording each, got {counts}.")
        best: list[float] = []
        false: list[float] = []
        for index, (truth, detections, seconds) in enumerate(zip(y_true, y_pred, durations, strict=True)):
            check_number(seconds, "Each of durations", above=0)
            true = as_events([(0, seconds, truth)] if is_label(truth) else truth, f"y_true[{index}]")
            detected = _scored(detections, f"y_pred[{index}]")
            for label in {event.label for event in true + detected if not is_background(event.label, background)}:
                hits, alarms = _match(*([event for event in side if event.label == label] for side in (true, detected)))
                best += hits
                false += alarms
        if not best:
            raise ValueError("y_true has no events, so there is no recall. See metrics.false_alarms_per_hour.")
        thresholds = np.array(sorted({math.inf, *best, *false} - {-math.inf}, reverse=True))
        recall, per_hour = _at_least(best, thresholds) / len(best), _at_least(false, thresholds) * 3600 / sum(durations)
        return cls(thresholds=thresholds, recall=recall, false_alarms_per_hour=per_hour, name=name).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the curve on ``ax``, or on a new figure. Curves that share axes get different looks."""
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        (self.line_,) = ax.step(self.false_alarms_per_hour, self.recall, where="post", **next_curve_style(ax))
        self.line_.set(marker="o", markevery=[-1], label=None if self.name is None else literal(self.name))
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)  # logarithmic, but with a place for no false alarm at all
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.set(xlim=(-0.1, max(10, 1.5 * ax.dataLim.x1)), ylim=(-0.02, 1.02))
        ax.set(xlabel="False alarms per hour", ylabel="Recall")
        ax.grid(color=FAINT)
        add_legend(ax, "lower right")
        return self


def _scored(detections: Any, name: str) -> list[Event]:
    events = as_events(detections, name)
    for index, event in enumerate(events):
        check_number(event.score, f"{name}, event {index}: its score")
    return events


def _match(true: list[Event], detected: list[Event]) -> tuple[list[float], list[float]]:
    """The best score that touches each true event, or minus infinity, and the scores that touch none."""
    onsets, offsets, scores = np.array(sorted((*event[:2], event.score) for event in detected)).reshape(-1, 3).T
    reached, is_false, best = np.maximum.accumulate(offsets), np.ones(len(scores), bool), []
    for event in true:
        near = np.arange(reached.searchsorted(event.onset), onsets.searchsorted(event.offset, "right"))
        touching = near[offsets[near] >= event.onset]
        is_false[touching] = False
        best.append(scores[touching].max(initial=-np.inf))
    return best, scores[is_false].tolist()


def _at_least(scores: list[float], thresholds: np.ndarray) -> np.ndarray:
    """How many scores reach each threshold."""
    return len(scores) - np.sort(scores).searchsorted(thresholds)
