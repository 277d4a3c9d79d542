"""What a detector finds against how often it raises a false alarm."""

from typing import Any, Self

import numpy as np
lazy from matplotlib.axes import Axes

from ..core import Label
from ..labels import check_items
from ..metrics import durations_of, recall_curve, truth_for
from ._style import FAINT, add_legend, axes_or_new, literal, next_curve_style


class RecallCurveDisplay:
    """Recall against false alarms per hour, as detections with ever lower scores are kept.

    This draws :func:`~audioverify.metrics.recall_curve`. The curve ends in a dot, where all detections are kept.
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
            For each recording its events, an ``Annotation``, a label or a set of labels.
        name : str, optional
        ax : matplotlib Axes, optional
        """
        y_pred, durations = estimator.predict(X), durations_of(estimator, X)
        y, background = truth_for(estimator, X, check_items(y))
        return cls.from_predictions(y, y_pred, durations=durations, background=background, name=name, ax=ax)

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
        y_true, y_pred, durations, background
            As for :func:`~audioverify.metrics.recall_curve`.
        name : str, optional
        ax : matplotlib Axes, optional
        """
        curve = recall_curve(y_true, y_pred, durations=durations, background=background)
        return cls(**curve._asdict(), name=name).plot(ax)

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
