"""How the scores of target and background are spread."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from ..core import Label, check_number
from ..metrics import eer_threshold
from ._responses import positives, verification_scores
from ._style import COLOURS, INK, add_legend, axes_or_new, literal


class ScoreHistogramDisplay:
    """Histograms of the target's and the background's scores, with the threshold between them.

    Each adds up to 1, so that a rare target shows beside much background.
    Make one with :meth:`from_estimator` or :meth:`from_predictions`.

    Parameters
    ----------
    background_scores, target_scores : ndarray
    threshold : float
    names : (label, label), default=("background", "target")

    Attributes
    ----------
    histograms_ : list of matplotlib StepPatch
        The background's, then the target's.
    line_ : matplotlib Line2D
        The threshold.
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> ScoreHistogramDisplay.from_predictions([0, 0, 1, 1], [1, 2, 6, 7]).threshold
    4.0
    """

    def __init__(
        self,
        *,
        background_scores: np.ndarray,
        target_scores: np.ndarray,
        threshold: float,
        names: tuple[Label, Label] = ("background", "target"),
    ) -> None:
        self.background_scores = background_scores
        self.target_scores = target_scores
        self.threshold = threshold
        self.names = names

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, *, pos_label: Label = None, n_bins: int = 30, ax: Axes | None = None
    ) -> Self:
        """Score whole recordings, and draw them with the estimator's own threshold.

        Parameters
        ----------
        estimator, X, y, pos_label
            As for :meth:`ErrorCurveDisplay.from_estimator`.
        n_bins, ax
            As for :meth:`plot`.
        """
        y, scores, threshold, pos_label = verification_scores(estimator, X, y, pos_label)
        return cls.from_predictions(y, scores, threshold=threshold, pos_label=pos_label, n_bins=n_bins, ax=ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: float | None = None,
        pos_label: Label = None,
        n_bins: int = 30,
        ax: Axes | None = None,
    ) -> Self:
        """Draw given scores.

        Parameters
        ----------
        y_true, y_score, pos_label
            As for :func:`~audioverify.metrics.equal_error_rate`.
        threshold : float, optional
            By default that of equal error on these scores.
        n_bins, ax
            As for :meth:`plot`.
        """
        check_number(threshold, "threshold", optional=True)
        balanced = eer_threshold(y_true, y_score, pos_label=pos_label)  # which also checks the arguments
        labels, scores, is_target = np.asarray(y_true), np.asarray(y_score, float), positives(y_true, pos_label)
        display = cls(
            background_scores=scores[~is_target],
            target_scores=scores[is_target],
            threshold=balanced if threshold is None else threshold,
            names=(labels[~is_target][0], labels[is_target][0]),
        )
        return display.plot(ax, n_bins=n_bins)

    def plot(self, ax: Axes | None = None, *, n_bins: int = 30) -> Self:
        """Draw the histograms.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default a new figure is made.
        n_bins : int, default=30
            The number of bins between the lowest and the highest score.
        """
        check_number(n_bins, "n_bins", at_least=1, whole=True)
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        sides = self.background_scores, self.target_scores
        edges = np.histogram_bin_edges(np.concatenate(sides), n_bins)
        self.histograms_ = [
            ax.stairs(np.histogram(scores, edges)[0] / len(scores), edges, fill=True, color=shade, alpha=0.6)
            for scores, shade in zip(sides, COLOURS, strict=False)
        ]
        for histogram, scores, name in zip(self.histograms_, sides, self.names, strict=True):
            histogram.set_label(f"{literal(name)} (n = {len(scores):,})")
        self.line_ = ax.axvline(self.threshold, color=INK, linestyle="--", label=f"threshold ({self.threshold:.3g})")
        ax.set(xlabel="Score", ylabel="Share of the class")
        ax.margins(y=0.3)  # room for the legend
        add_legend(ax, "best")
        return self
