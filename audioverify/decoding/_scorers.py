"""What all models of frames share: they give a score per class, and some decode it too."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..core import Chain, Processor, threaded, timed
from ..features import Batch, FramesTransformer, check_batch
from ..labels import Targets
from ..metrics import EventScoreMixin
from ._base import decision_values, peak_margins
from ._hangover import Joiner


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


def check_several_classes(targets: Targets) -> None:
    """Refuse a ``y`` of one class."""
    if len(targets.classes) < 2:
        raise ValueError(
            f"y has only one class, {targets.classes.tolist()[0]!r}; add examples of another. If this is a fold of "
            "cross-validation on clips that are sorted by class, pass cv=StratifiedKFold(...)."
        )
