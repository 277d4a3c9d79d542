"""A left-right HMM per class, for labelling whole recordings."""

import functools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from ..core import Chain, Frames, Label, Processor, Sequences, Sliding, check_number, ragged, thread_map, threaded
from ..decoding import check_several_classes
from ..features import check_batch
from ..labels import check_targets
from ._base import GaussianScorer, count_for
from ._em import Fit
from ._hmm import BakisHMM, fit_hmm
from ._mixtures import Mixtures
from ._windows import Windows, decide_silence

# Frames overlap and resemble each other, so a recording of any length counts as at most this many independent ones.
_INDEPENDENT_FRAMES = 2


class BakisHMMClassifier(ClassifierMixin, GaussianScorer):
    """Label recordings by the likeliest of one left-right (Bakis) hidden Markov model per class.

    A recording passes through a model from its first state to its last, or as far as its frames reach.

    Parameters
    ----------
    n_states : int or dict, default=5
        The number of states in each model, or a dict of those numbers by class.
    n_components : int or dict, default=2
        The number of Gaussians in each state, or a dict of those numbers by class.
    covariance_type : {"diag", "full"}, default="full"
        Whether a Gaussian has a variance for each feature, or a whole covariance matrix.
    priors : "empirical" or dict, optional
        The prior probability of each class: its share of the training examples, or a weight by class. By default all
        are equal.
    window : float, default=0.2
        The seconds over which ``transform`` averages each class's log density. It ignores the priors and the order of
        the states.
    background : label, optional
        The class that gives no events; by default "background" in any letter case, or the 0 of two labels.
    variance_floor : float, default=0.25
        The least variance of a Gaussian, as a fraction of the variance of the training frames. A high floor keeps a
        model from fitting a few examples too closely.
    max_iter : int, default=100
        The most iterations of Baum-Welch. A ``ConvergenceWarning`` says when they were not enough.
    tol : float, default=0.03
        Baum-Welch stops once an iteration changes the mean log-likelihood per frame by less than this many nats.
    random_state : int, RandomState or None, default=0
        The seed of the k-means clustering from which the Gaussians start.
    n_jobs : int, optional
        The number of threads; by default as many as BLAS may use. Results do not depend on it.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (n_classes,)
        The sorted labels, and the prior probability of each.
    background_ : label or None
        The background class, if there is one.
    models_ : dict
        A :class:`~audioverify.models.BakisHMM` by class, with ``transitions``, ``states.means``,
        ``states.covariances`` and ``states.weights``.
    converged_ : bool
        Whether Baum-Welch reached ``tol`` for every model.
    n_iter_ : int
        The most iterations that any model took.

    See Also
    --------
    HierarchicalAED : Finds events in long recordings with the same models.

    Notes
    -----
    The models are trained by Baum-Welch and scored by the forward algorithm [1]_. Neighbouring frames are far from
    independent, so a class's log posterior is its log prior plus twice its log-likelihood per frame.

    References
    ----------
    .. [1] L. R. Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
       Proceedings of the IEEE 77(2), 257-286, 1989. doi:10.1109/5.18626

    Examples
    --------
    >>> from audioverify import MFCCTransformer, datasets
    >>> clips, labels = datasets.make_clips(["glass", "knock"])
    >>> classifier = BakisHMMClassifier(n_states=3).fit(MFCCTransformer().fit_transform(clips), labels)
    >>> classifier.models_["knock"].transitions > 0
    array([[ True,  True, False],
           [False,  True,  True],
           [False, False,  True]])
    """

    def __init__(
        self,
        *,
        n_states: int | Mapping[Label, int] = 5,
        n_components: int | Mapping[Label, int] = 2,
        covariance_type: str = "full",
        priors: str | Mapping[Label, float] | None = None,
        window: float = 0.2,
        background: Label = None,
        variance_floor: float = 0.25,
        max_iter: int = 100,
        tol: float = 0.03,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_states = n_states
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.priors = priors
        self.window = window
        self.background = background
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """Train a model per class by Baum-Welch. An item of ``y`` is a label, or a list of events."""
        check_number(self.window, "window", above=0)
        batch = check_batch(self, X, reset=True)
        targets = check_targets(y, len(batch), self.background)
        check_several_classes(targets)
        segments, labels = batch.segments(targets), targets.classes.tolist()
        training, seed = self._training(segments.sequences.values), self._seed()
        priors = self._priors(labels, np.bincount(segments.codes))

        def fit(code: int) -> Fit[BakisHMM]:
            n_states = count_for(labels[code], self.n_states, "n_states")
            n_components = count_for(labels[code], self.n_components, "n_components")
            return fit_hmm(segments.sequences.where(segments.codes == code), n_states, n_components, training, seed)

        fits = thread_map(fit, range(len(labels)))
        self.classes_, self.priors_ = targets.classes, priors / priors.sum()
        self.background_ = targets.background_label
        self.models_ = {label: fit.model for label, fit in zip(labels, fits, strict=True)}
        self.states_ = Mixtures.stack([fit.model.states for fit in fits])
        self._record_convergence(fits)
        return self

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """The log-likelihood per frame under each class, of shape (n_recordings, n_classes)."""
        return self._batch(X).map_audible(self._per_frame)

    def decision_function(self, X: Any) -> np.ndarray:
        """The log posterior of each class, up to a constant. For two classes, the log odds of ``classes_[1]``."""
        joint = self._joint(X)
        return joint[:, 1] - joint[:, 0] if joint.shape[1] == 2 else joint

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class. Length alone does not drive it to 0 or 1."""
        return softmax(self._joint(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The class of each recording."""
        best = self._joint(X).argmax(axis=1)
        return self.classes_[best]

    def align(self, X: Any, y: Any = None) -> np.ndarray:
        """The likeliest state of each frame, in the model of the class ``y`` or else of the predicted class.

        Returns
        -------
        ndarray of shape (n_recordings,)
            An integer array per recording, in which digital silence keeps the state before it.
        """
        paths = []
        for frames, label in zip(self._batch(X).each(), self.predict(X) if y is None else y, strict=True):
            if label not in self.models_:
                raise ValueError(f"y has the class {label!r}, which is not among {list(self.models_)}.")
            paths.append(np.zeros(len(frames), int))
            paths[-1][~frames.silent] = self.models_[label].align(frames.values[~frames.silent])
        return ragged([np.maximum.accumulate(path) for path in paths])

    @threaded
    def _joint(self, X: Any) -> np.ndarray:
        def joint(sequences: Sequences) -> np.ndarray:
            weights = np.minimum(sequences.lengths, _INDEPENDENT_FRAMES)[:, None]
            scores = weights * self._per_frame(sequences) + np.log(self.priors_)
            if self._background is not None:
                decide_silence(scores, sequences.lengths == 0, self._background)
            return scores

        return self._batch(X).map_audible(joint)

    def _per_frame(self, sequences: Sequences) -> np.ndarray:
        """The log-likelihood per frame of each sequence under each class."""
        emissions, first, totals = self.states_.log_densities(sequences.values), 0, []
        for model in self.models_.values():
            own = emissions[:, first : first + len(model)]
            totals.append(model.log_likelihoods(own, sequences.bounds[:-1], sequences.bounds[1:]))
            first += len(model)
        return np.transpose(totals) / np.maximum(sequences.lengths, 1)[:, None]

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames to each class's log density, averaged over ``window``."""
        windows, labels = Windows.of(self.window, None, hop_length), tuple(self.models_)
        bank = _pooled(*self.models_.values())

        def score(frames: Frames) -> Frames:
            return frames.with_values(bank.log_densities(frames.values), labels, self._background)

        def average(frames: Frames) -> Frames:
            means = np.column_stack([windows.means(column, frames.silent) for column in frames.values.T])
            return frames.with_values(decide_silence(means, frames.silent, self._background), labels, self._background)

        return Chain([Sliding(score, hop_length), windows.sliding(average)])

    @property
    def _background(self) -> int | None:
        return None if self.background_ is None else list(self.models_).index(self.background_)

    def _priors(self, labels: list[Label], counts: np.ndarray) -> np.ndarray:
        if isinstance(self.priors, Mapping):
            for label in labels:
                check_number(self.priors.get(label), f"priors[{label!r}]", above=0)
            return np.array([self.priors[label] for label in labels], float)
        if not isinstance(self.priors, str | None) or self.priors not in (None, "empirical"):
            raise ValueError(f'priors must be None, "empirical" or a dict by class, got {self.priors!r}.')
        return counts if self.priors else np.ones(len(labels))


@functools.lru_cache(maxsize=8)  # every recording gets a processor of its own, but they share the Gaussians
def _pooled(*models: BakisHMM) -> Mixtures:
    """For each model, the density of a frame whose state is unknown."""
    return Mixtures.stack([model.pooled() for model in models])
