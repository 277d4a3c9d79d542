"""The two-class GMM verifier."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..base import Segments, check_batch
from ..core import Label, check_number, threaded
from ..labels import check_targets
from ..metrics import equal_error_point
from ..models import Fit, Mixtures, Training, fit_mixture, refine
from ._base import check_several_classes, count_for
from ._folds import held_out_folds
from ._verifier import Verifier


class TwoClassGMMVerifier(ClassifierMixin, Verifier):
    """Tell one target sound from the background by the likelihood ratio of two Gaussian mixtures.

    As the last step of a pipeline it labels whole recordings. Before a :class:`HangoverSmoother` or a
    :class:`DurationDecoder` it scores windows, and the pipeline finds events.

    Parameters
    ----------
    n_components : int or dict, default=8
        The Gaussians in each mixture, or a dict of them by class.
    covariance_type : {"diag", "full"}, default="diag"
    window : float, default=0.2
        The seconds over which ``transform`` averages the ratio.
    step : float, optional
        The seconds from one window to the next; by default one hop.
    threshold : "eer" or float, default="eer"
        "eer" finds the points of equal error on held-out recordings. A number serves recordings and windows alike.
    cv : int, splitter or iterable, default=3
        The recordings to hold out. With several folds the final models use all the data; with one, such as a
        ``PredefinedSplit``, they are that fold's.
    background : label, optional
        By default "background" in any letter case, or else ``classes_[0]``.
    relevance : float, optional
        Make the target's mixture by MAP adaptation of the background's, in which each component counts as this many
        frames. It then has the background's number of components.
    adaptation_time : float, optional
        Let the background follow each recording in ``transform``, forgetting the past in about this many seconds.
    variance_floor : float, default=0.3
        The least variance of a component, as a fraction of the data's.
    n_init : int, default=1
        Runs of EM, of which the best is kept.
    max_iter : int, default=200
    tol : float, default=0.01
        EM stops when the log-likelihood per frame gains less.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default as many as BLAS may use.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    background_, target_ : label
    mixtures_ : Mixtures
        The background's mixture, then the target's.
    threshold_, eer_ : float
        For whole recordings. The EER is None when ``threshold`` is a number.
    window_threshold_, window_eer_ : float
        The same for the windows of ``transform``.
    converged_ : bool
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from audioverify import MFCCTransformer, datasets
    >>> clips, labels = datasets.make_clips(["glass"])
    >>> pipe = make_pipeline(MFCCTransformer(), TwoClassGMMVerifier()).fit(clips, labels)
    >>> pipe.predict(datasets.make_clips(["glass"], n_clips=1, random_state=1)[0]).tolist()
    ['glass', 'background']
    """

    def __init__(
        self,
        *,
        n_components: int | Mapping[Label, int] = 8,
        covariance_type: str = "diag",
        window: float = 0.2,
        step: float | None = None,
        threshold: str | float = "eer",
        cv: Any = 3,
        background: Label = None,
        relevance: float | None = None,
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
        self.threshold = threshold
        self.cv = cv
        self.background = background
        self.relevance = relevance
        self.adaptation_time = adaptation_time
        self.variance_floor = variance_floor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """Fit both mixtures and the thresholds. An item of ``y`` is a label, or a list of events."""
        if self.threshold != "eer":
            check_number(self.threshold, 'threshold, unless it is "eer",')
        check_number(self.relevance, "relevance", above=0, optional=True)
        batch = check_batch(self, X, reset=True)
        targets = check_targets(y, len(batch), self.background)
        check_several_classes(targets)
        labels = targets.classes.tolist()
        if len(labels) > 2:
            raise ValueError(f"Only binary classification is supported, got {labels}. For more, use HierarchicalAED.")
        self.classes_ = targets.classes
        self.background_, self.target_ = labels[::-1] if targets.background else labels
        self.background_is_known_ = targets.background is not None or not isinstance(self.background_, str)

        segments = batch.segments(targets).with_pieces_of(labels.index(self.background_))
        folds = held_out_folds(self.cv, segments, len(batch)) if self.threshold == "eer" else None
        scores, codes, window_scores, window_codes = self._cross_fit(segments, folds)
        self.eer_: float | None = None
        self.window_eer_: float | None = None
        if self.threshold != "eer":
            self.threshold_ = self.window_threshold_ = float(self.threshold)
            return self
        if not folds:
            warnings.warn("A class has only one example, so the threshold comes from training data.", stacklevel=2)
        is_target, in_target = codes == labels.index(self.target_), window_codes == labels.index(self.target_)
        self.eer_, self.threshold_ = equal_error_point(scores[~is_target], scores[is_target])
        self.window_eer_, self.window_threshold_ = equal_error_point(
            window_scores[~in_target], window_scores[in_target]
        )
        return self

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Each recording's mean log-likelihood ratio of target over background; at ``threshold_`` it is target."""
        check_is_fitted(self, "threshold_")
        return self._mean_evidence(X, if_silent=min(self.threshold_, 0) - 1)

    def decision_function(self, X: Any) -> np.ndarray:
        """The distance from the threshold, positive for ``classes_[1]`` as everywhere in scikit-learn."""
        margins = self.score_samples(X) - self.threshold_
        return margins if self.target_ == self.classes_[1] else -margins

    def predict(self, X: Any) -> np.ndarray:
        """The class of each recording."""
        is_target = self.score_samples(X) >= self.threshold_
        return self.classes_[(is_target == (self.target_ == self.classes_[1])).astype(int)]

    def _fit_mixtures(self, segments: Segments, training: Training, seed: int) -> list[Fit[Mixtures]]:
        def frames(label: Label) -> np.ndarray:
            return segments.sequences.where(segments.codes == self.classes_.tolist().index(label)).values

        def fit(label: Label) -> Fit[Mixtures]:
            size = count_for(label, self.n_components, "n_components")
            return fit_mixture(frames(label), size, training, seed, self.n_init)

        background = fit(self.background_)
        if self.relevance is None:
            return [background, fit(self.target_)]
        return [background, refine(background.model, frames(self.target_), training, self.relevance)]

    def _columns(self) -> tuple[tuple[Label, ...], int, bool]:
        labels = tuple(self.classes_.tolist())
        return labels, labels.index(self.background_), self.background_is_known_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
