"""What all models of frames share."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..base import Batch, FramesTransformer, check_batch
from ..core import Chain, Joiner, Label, Processor, check_choice, check_number, threaded, timed
from ..events import decision_values, peak_margins
from ..labels import Targets
from ..metrics import EventScoreMixin
from ..models import Fit, Training, feature_variances, setting_for


class FrameScorer(FramesTransformer):
    """A transformer from feature frames to a score per class."""

    n_features_in_: int
    hop_length_: float | None
    random_state: Any

    @threaded
    def transform(self, X: Any) -> np.ndarray:
        """Score every frame.

        Returns
        -------
        ndarray of shape (n_recordings,)
            :class:`Frames` with a column per class, whose largest value is the frame's decision.
            For a plain table, an array of shape (n_samples, n_classes).
        """
        return self._batch(X).process(self.processor)

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames, ``hop_length`` seconds apart, to a score per class."""
        raise NotImplementedError

    def _batch(self, X: Any) -> Batch:
        check_is_fitted(self, "n_iter_")
        return check_batch(self, X, reset=False)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class EventScorer(EventScoreMixin, FrameScorer):
    """A scorer that decodes, and so can be the last step of a detecting pipeline."""

    def score_samples(self, X: Any) -> np.ndarray:
        """Score :class:`Frames` for each recording, as from ``transform``."""
        return self.transform(X)

    @threaded
    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording."""
        return self._batch(X).process(self.event_processor)

    @threaded
    def decision_function(self, X: Any) -> np.ndarray:
        """How strongly each recording holds each sound, whether or not an event is found.

        Returns
        -------
        ndarray of shape (n_recordings,), or (n_recordings, n_sounds) for several sounds
            The highest margin of the sound over every other class, averaged over 8 frames. It is high for the sound
            whatever the order of the labels. The columns are the classes in order, without the background.
        """
        batch = self._batch(X)
        timed(batch.hop_length)
        return decision_values(peak_margins([scores]) for scores in batch.process(self.processor))

    def event_processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames to events."""
        return Chain([self.processor(hop_length), Joiner(timed(hop_length))])


class GaussianScorer(FrameScorer):
    """A scorer whose models are Gaussians, fitted by EM."""

    covariance_type: str
    variance_floor: float
    max_iter: int
    tol: float

    def _training(self, values: np.ndarray) -> Training:
        check_choice(self.covariance_type, "covariance_type", ("diag", "full"))
        check_number(self.variance_floor, "variance_floor", above=0)
        check_number(self.max_iter, "max_iter", at_least=1, whole=True)
        check_number(self.tol, "tol", at_least=0)
        full = self.covariance_type == "full"
        return Training(full, feature_variances(values), self.variance_floor, self.max_iter, self.tol)

    def _record_convergence(self, fits: Iterable[Fit]) -> None:
        iterations, converged = zip(*((fit.n_iter, fit.converged) for fit in fits), strict=True)
        self.n_iter_, self.converged_ = max(iterations), all(converged)
        if not self.converged_:
            message = f"EM did not converge in max_iter={self.max_iter} iterations. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)


def count_for(label: Label, counts: int | Mapping[Label, int], name: str, default: int | None = None) -> int:
    """One class's value of a parameter that is a number for all classes, or a dict by class."""
    count = setting_for(label, counts, default)
    if count is None and isinstance(counts, Mapping):
        raise ValueError(f"{name}={counts!r} has no entry for the class {label!r}.")
    check_number(count, f"{name} (one for all classes, or a dict by class)", at_least=1, whole=True)
    return int(count or 0)


def check_several_classes(targets: Targets) -> None:
    """Refuse a ``y`` of one class."""
    if len(targets.classes) < 2:
        raise ValueError(
            f"y has only one class, {targets.classes.tolist()[0]!r}; add examples of another. If this is a fold of "
            "cross-validation on clips that are sorted by class, pass cv=StratifiedKFold(...)."
        )
