"""From a score per frame and class to one per recording, which ``decision_function`` gives."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core import Frames

NO_EVIDENCE = -1e4  # the score of digital silence, and of a class that a model does not know
_WINDOW_FRAMES = 8  # longer than a blip, and about half of an event at the hop that EventDetector chooses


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
