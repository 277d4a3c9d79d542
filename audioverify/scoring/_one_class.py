"""The one-class GMM verifier."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy.special import stdtrit
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from ..base import Segments, check_batch
from ..core import BACKGROUND, Label, check_number, threaded
from ..models import Fit, Mixtures, Training, fit_mixture
from ._folds import held_out_folds
from ._verifier import Verifier


class OneClassGMMVerifier(OutlierMixin, Verifier):
    """Flag what a Gaussian mixture of normal sound finds unlikely: for machines that have not failed yet.

    As the last step of a pipeline it gives each recording 1 (normal) or -1. Before a :class:`HangoverSmoother`
    or a :class:`DurationDecoder` it scores windows, and the pipeline finds events labelled "anomaly".
    Scorers such as ``eer_scorer`` need the true labels in the same form, 1 and -1.

    Parameters
    ----------
    n_components : int, default=8
    covariance_type : {"diag", "full"}, default="diag"
    window : float, default=0.2
        The seconds over which ``transform`` averages.
    step : float, optional
        The seconds from one window to the next; by default one hop.
    false_alarm_rate : float, default=0.01
        The share of held-out normal recordings, and of their windows, that falls beyond the threshold.
        For recordings, it holds at the length of those in training.
    cv : int, splitter or iterable, default=3
        The recordings to hold out. A single recording is cut into pieces.
    adaptation_time : float, optional
        Let the model follow each recording in ``transform``, forgetting the past in about this many seconds.
    variance_floor, n_init, max_iter, tol, random_state, n_jobs
        As for :class:`TwoClassGMMVerifier`.

    Attributes
    ----------
    mixtures_ : Mixtures
    threshold_, window_threshold_ : float
        The mean log-likelihood below which a recording, or a window, is an anomaly.
    offset_ : float
        scikit-learn's name for ``threshold_``.
    converged_ : bool
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from audioverify import MFCCTransformer, datasets
    >>> pipe = make_pipeline(MFCCTransformer(), OneClassGMMVerifier()).fit([datasets.make_background(30)])
    >>> pipe.predict([datasets.make_sound("glass")])
    array([-1])
    """

    def __init__(
        self,
        *,
        n_components: int = 8,
        covariance_type: str = "diag",
        window: float = 0.2,
        step: float | None = None,
        false_alarm_rate: float = 0.01,
        cv: Any = 3,
        adaptation_time: float | None = None,
        variance_floor: float = 0.3,
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.window = window
        self.step = step
        self.false_alarm_rate = false_alarm_rate
        self.cv = cv
        self.adaptation_time = adaptation_time
        self.variance_floor = variance_floor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn normal sound. All of ``X`` is taken as normal; ``y`` is ignored."""
        check_number(self.n_components, "n_components", at_least=1, whole=True)
        check_number(self.false_alarm_rate, "false_alarm_rate", above=0, at_most=0.5)
        audible = check_batch(self, X, reset=True).audible()
        if not len(audible.values):
            raise ValueError("X has no audio other than digital silence.")
        segments = Segments(audible, np.zeros(len(audible), int), np.arange(len(audible))).where(audible.lengths > 0)
        segments = segments.with_pieces_of(0)
        held_out = self._cross_fit(segments, held_out_folds(self.cv, segments, len(audible)))
        self.threshold_ = self.offset_ = _lower_bound(-held_out.scores, self.false_alarm_rate)
        self.window_threshold_ = _lower_bound(-held_out.window_scores, self.false_alarm_rate)
        return self

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Each recording's mean log-likelihood: the lower, the more abnormal."""
        check_is_fitted(self, "threshold_")
        return -self._mean_evidence(X, if_silent=-self.threshold_ - 1)

    def decision_function(self, X: Any) -> np.ndarray:
        """The distance from the threshold, negative for anomalies."""
        return self.score_samples(X) - self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """1 for each normal recording, and -1 for each anomaly."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def _fit_mixtures(self, segments: Segments, training: Training, seed: int) -> list[Fit[Mixtures]]:
        return [fit_mixture(segments.sequences.values, self.n_components, training, seed, self.n_init)]

    def _columns(self) -> tuple[tuple[Label, ...], int, bool]:
        return (BACKGROUND, "anomaly"), 0, True

    @property
    def _window_evidence_threshold(self) -> float:
        return -self.window_threshold_


def _lower_bound(scores: np.ndarray, rate: float) -> float:
    """What a share of new scores will fall below. Too few to show that are taken to be normally distributed."""
    quantile, count = float(np.quantile(scores, rate)), len(scores)
    if count * rate >= 1 or count < 2:
        return quantile
    return min(quantile, float(scores.mean() + stdtrit(count - 1, rate) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)))
