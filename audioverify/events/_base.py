"""What the last steps of a detecting pipeline share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ..base import Batch
from ..core import Frames, Processor
from ..metrics import EventScoreMixin
from ._recordings import decision_values, peak_margins


class EventFinder(EventScoreMixin, BaseEstimator):
    """From score frames to events. There is nothing to learn, so parameters may change after ``fit``."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        self._check_parameters()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording's score :class:`Frames`, in order of onset."""
        self._check_parameters()
        return Batch(self._checked(X), is_table=False).process(self.event_processor)

    def decision_function(self, X: Any) -> np.ndarray:
        """How strongly each recording holds each sound, whether or not an event is found.

        Returns
        -------
        ndarray of shape (n_recordings,), or (n_recordings, n_sounds) for several sounds
            The highest margin of the sound over every other class, averaged over 8 frames. It is high for the sound
            whatever the order of the labels. The columns are the classes in order, without the background.
        """
        return decision_values(peak_margins([scores]) for scores in self._checked(X))

    def _checked(self, X: Any) -> list[Frames]:
        if isinstance(X, Frames):
            raise ValueError("Expected a list of score Frames, got a single one. Wrap it in a list: [scores].")
        for index, scores in enumerate(X):
            if not isinstance(scores, Frames):
                raise ValueError(
                    f"{type(self).__name__} needs score Frames, got {type(scores).__name__}. Plain arrays have no "
                    "times and give no events; wrap features with Frames.from_hop(values, hop_length)."
                )
            if not np.isfinite(scores.values).all():
                raise ValueError(f"X[{index}] contains NaN or infinity.")
        return list(X)

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def event_processor(self, hop_length: float | None) -> Processor:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
