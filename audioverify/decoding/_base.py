"""What the last steps of a detecting pipeline share: their checks, and a score for a whole recording."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ..core import Frames, Processor
from ..features import Batch
from ..metrics import EventScoreMixin

NO_EVIDENCE = -1e4  # the score of digital silence, and of a class that a model does not know
_WINDOW_FRAMES = 8  # longer than a blip, and about half of an event at the hop that EventDetector chooses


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


def peak_margins(blocks: Iterable[Frames]) -> np.ndarray:
    """For each sound, its highest margin over every other class, averaged over 8 successive audible frames.

    ``blocks`` are the score frames of one recording, in order. Memory does not grow with their number.
    """
    best, held = np.array(-np.inf), None
    for block in filter(len, blocks):
        values = block.values[~block.silent].astype(float)
        second, first = np.sort(values, axis=1)[:, -2:].T[..., None]
        margins = np.delete(values - np.where(values == first, second, first), block.background_column(), axis=1)
        held = margins if held is None else np.vstack([held[1 - _WINDOW_FRAMES :], margins])
        if len(held) >= _WINDOW_FRAMES:
            best = np.maximum(best, sliding_window_view(held, _WINDOW_FRAMES, axis=0).mean(axis=2).max(axis=0))
    if held is None:
        raise ValueError("A recording without frames has no score.")
    if best.ndim == 0:  # there was less than one window
        best = held.mean(axis=0) if len(held) else np.full(held.shape[1], NO_EVIDENCE)
    return np.maximum(best, NO_EVIDENCE)


def decision_values(rows: Iterable[np.ndarray]) -> np.ndarray:
    """The recordings' scores as an array of shape (n_recordings, n_sounds), or (n_recordings,) for one sound."""
    scores = np.array(list(rows))
    return scores[:, 0] if scores.shape[1:] == (1,) else scores
