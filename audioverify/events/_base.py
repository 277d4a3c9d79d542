"""What the last steps of a detecting pipeline share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ..base import Batch
from ..core import Frames, Processor
from ..metrics import EventScoreMixin


class EventFinder(EventScoreMixin, BaseEstimator):
    """From score frames to events. There is nothing to learn, so parameters may change after ``fit``."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        self._check_parameters()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording's score :class:`Frames`, in order of onset."""
        self._check_parameters()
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
        return Batch(list(X), is_table=False).process(self.event_processor)

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def event_processor(self, hop_length: float | None) -> Processor:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
