"""ROC and DET curves, with the point of equal error."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.metrics import DetCurveDisplay, RocCurveDisplay, roc_curve
lazy from matplotlib.axes import Axes

from ..core import Label, check_choice
from ..metrics import equal_error_rate
from ._responses import positives, verification_scores
from ._style import GREY, add_legend, axes_or_new, literal, next_curve_style

_DET_EDGE = 0.001  # normal deviates never reach a rate of 0, so lower rates are drawn on the edge, at this one


class ErrorCurveDisplay:
    """A verifier's ROC or DET curve, with a dot at its equal error rate.

    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    false_alarm_rates, miss_rates : ndarray of shape (n_thresholds,)
    eer : float
    name : str, optional
        The curve's name in the legend.

    Attributes
    ----------
    line_, point_ : matplotlib Line2D
        The curve and the dot.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> ErrorCurveDisplay.from_predictions([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 5, 4, 6, 7, 8], kind="det").eer
    0.25
    """

    def __init__(
        self, *, false_alarm_rates: np.ndarray, miss_rates: np.ndarray, eer: float, name: str | None = None
    ) -> None:
        self.false_alarm_rates = false_alarm_rates
        self.miss_rates = miss_rates
        self.eer = eer
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        *,
        pos_label: Label = None,
        name: str | None = None,
        kind: str = "roc",
        ax: Axes | None = None,
    ) -> Self:
        """Score whole recordings, and draw the curve.

        Parameters
        ----------
        estimator : estimator
            A fitted verifier or another classifier of two classes, alone or in a pipeline.
        X : list of recordings
        y : array-like of shape (n_recordings,)
            Their labels. For a one-class verifier, every label but that of normal sound is an anomaly.
        pos_label : label, optional
            The class to accept. By default it is the one that is not the background, or else the greater label.
        name : str, optional
        kind, ax
            As for :meth:`plot`.
        """
        y, scores, _, pos_label = verification_scores(estimator, X, y, pos_label)
        return cls.from_predictions(y, scores, pos_label=pos_label, name=name, kind=kind, ax=ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        pos_label: Label = None,
        name: str | None = None,
        kind: str = "roc",
        ax: Axes | None = None,
    ) -> Self:
        """Draw the curve of given scores.

        Parameters
        ----------
        y_true, y_score, pos_label
            As for :func:`~audioverify.metrics.equal_error_rate`.
        name : str, optional
        kind, ax
            As for :meth:`plot`.
        """
        eer = equal_error_rate(y_true, y_score, pos_label=pos_label)
        false_alarms, hits, _ = roc_curve(positives(y_true, pos_label), y_score)
        return cls(false_alarm_rates=false_alarms, miss_rates=1 - hits, eer=eer, name=name).plot(ax, kind=kind)

    def plot(self, ax: Axes | None = None, *, kind: str = "roc") -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Curves that share one get different looks. By default a new figure is made.
        kind : {"roc", "det"}, default="roc"
            Hits against false alarms, or misses against false alarms on scales that spread the low rates.
        """
        check_choice(kind, "kind", ("roc", "det"))
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        style = next_curve_style(ax)
        self.line_, point, diagonal = self._draw_roc(ax) if kind == "roc" else self._draw_det(ax)
        eer = f"EER {self.eer:.1%}"
        self.line_.set(label=eer if self.name is None else f"{literal(self.name)} ({eer})", **style)
        (self.point_,) = ax.plot(*point, "o", color=style["color"], markeredgecolor="white", zorder=3, clip_on=False)
        ax.plot(*diagonal, color=GREY, linewidth=0.6, linestyle=":", zorder=1)
        ax.set(xlabel="False alarm rate", ylabel="Hit rate" if kind == "roc" else "Miss rate")
        add_legend(ax, "lower right" if kind == "roc" else "upper right")
        return self

    def _draw_roc(self, ax: Axes) -> tuple[Any, Any, Any]:
        """The curve's line, the point of equal error, and the diagonal on which both errors are equal."""
        line = RocCurveDisplay(fpr=self.false_alarm_rates, tpr=1 - self.miss_rates).plot(ax).line_
        return line, (self.eer, 1 - self.eer), ([0, 1], [1, 0])

    def _draw_det(self, ax: Axes) -> tuple[Any, Any, Any]:
        def in_view(rates: Any) -> np.ndarray:
            return np.clip(rates, _DET_EDGE, 1 - _DET_EDGE)

        line = DetCurveDisplay(fpr=in_view(self.false_alarm_rates), fnr=in_view(self.miss_rates)).plot(ax).line_
        limits = 1.03 * ndtri(in_view([0, 1]))
        ax.set(xlim=limits, ylim=limits)
        ax.tick_params(labelsize="small")
        return line, ndtri(in_view([self.eer, self.eer])), (limits, limits)
