"""The two-class GMM verifier."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..core import Label, check_number, threaded
from ..decoding import check_several_classes
from ..features import Batch, Segments, check_batch
from ..labels import check_targets
from ..metrics import equal_error_point
from ._base import count_for
from ._em import Fit, Training, fit_mixture, refine
from ._evidence import evidence
from ._mixtures import Mixtures
from ._verifier import Fold, Verifier, held_out_folds, in_sample


class TwoClassGMMVerifier(ClassifierMixin, Verifier):
    """Tell one target sound from the background by the likelihood ratio of two Gaussian mixtures.

    As the last step of a pipeline it labels whole recordings. Before a :class:`HangoverSmoother` or a
    :class:`DurationDecoder` it scores windows, and the pipeline finds events.

    Parameters
    ----------
    n_components : int or dict, default=8
        The number of Gaussians in each mixture, or a dict of those numbers by class.
    covariance_type : {"diag", "full"}, default="diag"
        Whether a Gaussian has a variance for each feature, or a whole covariance matrix.
    window : float, default=0.2
        The seconds over which ``transform`` averages the log-likelihood ratio.
    step : float, optional
        The seconds from one window to the next; by default one hop.
    threshold : "eer" or float, default="eer"
        "eer" puts the thresholds where false alarms and misses are equally frequent on held-out data. A number is a
        mean log-likelihood ratio in nats, and serves recordings and windows alike.
    cv : int, splitter or iterable, default=3
        How recordings are held out for "eer". A number is the most folds of a stratified group k-fold. With several
        folds the final models use all the data; with one, such as a ``PredefinedSplit``, they are that fold's.
    background : label, optional
        The class that is not the target; by default "background" in any letter case, or the 0 of two labels. With other
        labels, ``predict`` and ``decision_function`` work without it, but ``score_samples`` and events need it.
    relevance : float, optional
        If given, the target's mixture is made by maximum a posteriori (MAP) adaptation of the background's [2]_, each
        of whose Gaussians weighs as much as this many frames. It then has the background's number of Gaussians.
    adaptation_time : float, optional
        If given, the background's mixture follows each recording in ``transform``, and forgets the past in about this
        many seconds.
    variance_floor : float, default=0.3
        The least variance of a Gaussian, as a fraction of the variance of the training frames. A high floor keeps a
        model from fitting a few examples too closely.
    n_init : int, default=1
        The number of runs of expectation-maximisation (EM) [3]_, of which the likeliest is kept.
    max_iter : int, default=200
        The most iterations of EM. A ``ConvergenceWarning`` says when they were not enough.
    tol : float, default=0.01
        EM stops once an iteration changes the mean log-likelihood per frame by less than this many nats.
    random_state : int, RandomState or None, default=0
        The seed of the k-means clustering from which the Gaussians start.
    n_jobs : int, optional
        The number of threads; by default as many as BLAS may use. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    background_, target_ : label or None
        Which class is which. Both are None if the labels do not say.
    mixtures_ : Mixtures
        The background's mixture, then the target's; if those are None, in the order of ``classes_``.
    threshold_, eer_ : float
        The threshold for whole recordings, and the equal error rate there, which is None if ``threshold`` is a number.
    window_threshold_, window_eer_ : float
        The same for the windows of ``transform``.
    converged_ : bool
        Whether EM reached ``tol`` for every model.
    n_iter_ : int
        The most iterations that any model took.

    See Also
    --------
    OneClassGMMVerifier : For when there is no example of the target.
    EventDetector : A more accurate way to find events among other sounds.

    Notes
    -----
    This is the verifier of [1]_. The score of a recording or window with frames ``x[1], ..., x[n]`` is the mean of
    ``log p(x[t] | target) - log p(x[t] | background)``, and at or above the threshold it is the target.

    References
    ----------
    .. [1] Ramasubramanian, Thiyagarajan, Pradnya, Claussen and Rosca, "Two-class verifier framework for audio
       indexing".
    .. [2] D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using adapted Gaussian mixture
       models", Digital Signal Processing 10(1-3), 19-41, 2000. doi:10.1006/dspr.1999.0361
    .. [3] A. P. Dempster, N. M. Laird and D. B. Rubin, "Maximum likelihood from incomplete data via the EM
       algorithm", Journal of the Royal Statistical Society B 39(1), 1-38, 1977.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from audioverify import MFCCTransformer, datasets
    >>> clips, labels = datasets.make_clips(["glass"])
    >>> pipe = make_pipeline(MFCCTransformer(), TwoClassGMMVerifier()).fit(clips, labels)
    >>> pipe.predict(datasets.make_clips(["glass"], n_clips=1, random_state=1)[0]).tolist()
    ['glass', 'background']
    """

    eer_: float | None
    window_eer_: float | None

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
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit both mixtures and the thresholds.

        Parameters
        ----------
        X : list of Frames
        y : list
            For each recording a label, a list of events or an :class:`Annotation`.
        groups : array-like of shape (n_recordings,), optional
            The speaker or site of each recording. Groups are held out whole while the thresholds are found.
        """
        if self.threshold != "eer":
            check_number(self.threshold, 'threshold, unless it is "eer",')
        check_number(self.relevance, "relevance", above=0, optional=True)
        batch = check_batch(self, X, reset=True)
        targets = check_targets(y, len(batch), self.background)
        check_several_classes(targets)
        labels = targets.classes.tolist()
        if len(labels) > 2:
            raise ValueError(f"Only binary classification is supported, got {labels}. For more, use HierarchicalAED.")
        self.classes_, self.background_ = targets.classes, targets.background_label
        self.target_ = None if targets.background is None else labels[1 - targets.background]
        self.background_is_known_ = targets.background is not None
        if self.relevance is not None or self.threshold not in ("eer", 0):
            self._check_background("relevance= and a threshold other than 0 treat the two classes differently")

        segments = batch.segments(targets).with_pieces_of(self._background_code)
        if self.threshold == "eer":
            self._fit_thresholds(segments, held_out_folds(self.cv, segments, len(batch), groups))
        else:
            self._cross_fit(segments, [])
            self.threshold_ = self.window_threshold_ = float(self.threshold)
            self.eer_ = self.window_eer_ = None
        return self

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Each recording's mean log-likelihood ratio of target over background; at ``threshold_`` it is target."""
        batch = self._batch(X)
        if not batch.is_table or isinstance(self.classes_[0], str):  # in a table, the greater number is positive
            self._check_background("score_samples is high for the target")
        return self._mean_ratios(batch)

    @threaded
    def decision_function(self, X: Any) -> np.ndarray:
        """The distance from the threshold, positive for ``classes_[1]`` as everywhere in scikit-learn."""
        margins = self._mean_ratios(self._batch(X)) - self.threshold_
        return -margins if self._background_code else margins

    @threaded
    def predict(self, X: Any) -> np.ndarray:
        """The class of each recording."""
        is_target = self._mean_ratios(self._batch(X)) >= self.threshold_
        return self.classes_[is_target ^ self._background_code]

    def _mean_ratios(self, batch: Batch) -> np.ndarray:
        check_is_fitted(self, "threshold_")
        if_silent = min(self.threshold_, 0) - 1
        return batch.map_audible(lambda part: part.means(evidence(self.mixtures_, part.values), if_silent))

    @property
    def _background_code(self) -> int:
        """The class whose mixture comes first. If neither is known to be the background, either will do."""
        return 0 if self.background_ is None else self.classes_.tolist().index(self.background_)

    def _check_background(self, reason: str) -> None:
        if self.target_ is None:
            raise ValueError(
                f"Either of {self.classes_.tolist()} could be the background, and {reason}. Name it with background=."
            )

    def _fit_thresholds(self, segments: Segments, folds: list[Fold]) -> None:
        if not folds:
            warnings.warn("A class has only one example, so the threshold comes from training data.", stacklevel=4)
        held_out = self._cross_fit(segments, folds or in_sample(segments))
        is_target = np.concatenate([fold.test.codes for fold in held_out]) != self._background_code
        scores = np.concatenate([fold.test.sequences.means(fold.evidence, 0) for fold in held_out])
        self.eer_, self.threshold_ = equal_error_point(scores[~is_target], scores[is_target])
        is_target = is_target.repeat(np.concatenate([fold.test.sequences.lengths for fold in held_out]))
        scores = np.concatenate([self._window_means(fold.evidence, fold.test.sequences.bounds) for fold in held_out])
        self.window_eer_, self.window_threshold_ = equal_error_point(scores[~is_target], scores[is_target])

    def _fit_mixtures(self, segments: Segments, training: Training, seed: int) -> list[Fit[Mixtures]]:
        def frames(code: int) -> np.ndarray:
            return segments.sequences.where(segments.codes == code).values

        def fit(code: int) -> Fit[Mixtures]:
            size = count_for(self.classes_.tolist()[code], self.n_components, "n_components")
            return fit_mixture(frames(code), size, training, seed, self.n_init)

        background, target_code = fit(self._background_code), 1 - self._background_code
        if self.relevance is None:
            return [background, fit(target_code)]
        return [background, refine(background.model, frames(target_code), training, self.relevance)]

    def _columns(self) -> tuple[tuple[Label, ...], int, bool]:
        return tuple(self.classes_.tolist()), self._background_code, self.background_is_known_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
