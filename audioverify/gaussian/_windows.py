"""Windows of frames, over which evidence is gathered for a decision."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import Frames, Sliding, check_number, kernel


@dataclass(frozen=True)
class Windows:
    """Each run of ``step`` frames is decided by the ``width`` frames around it, or fewer at a sequence's ends."""

    width: int
    step: int
    hop_length: float | None

    @classmethod
    def of(cls, window: float, step: float | None, hop_length: float | None) -> Windows:
        """The windows for a length and a step in seconds. Frames without times are each their own window."""
        check_number(window, "window", above=0)
        check_number(step, f"With window={window}, step", above=0, at_most=window, optional=True)
        if hop_length is None:
            return cls(1, 1, None)
        return cls(max(1, round(window / hop_length)), max(1, round((step or 0) / hop_length)), hop_length)

    @property
    def before(self) -> int:
        """The frames of a window that come before those that it decides."""
        return (self.width - self.step) // 2

    def stretches(self, n_frames: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each window of one sequence starts and stops."""
        starts = np.arange(0, n_frames, self.step) - self.before
        return np.maximum(starts, 0), np.minimum(starts + self.width, n_frames)

    def means(self, values: np.ndarray, silent: np.ndarray, bounds: np.ndarray | None = None) -> np.ndarray:
        """For each frame, the mean over the audible frames of its window. ``bounds`` separates sequences."""
        bounds = np.array([0, len(values)]) if bounds is None else bounds
        return _means(np.ascontiguousarray(values), np.ascontiguousarray(silent), bounds, self.width, self.step)

    def sliding(self, function: Callable[[Frames], Frames]) -> Sliding:
        """A processor for a function that looks no further than these windows."""
        return Sliding(function, self.hop_length, self.before, self.width - self.step - self.before, self.step)


def decide_silence(scores: np.ndarray, silent: np.ndarray, background: int | None) -> np.ndarray:
    """Give rows of digital silence to the background, in place."""
    if silent.any():
        scores[silent] = np.where(np.arange(scores.shape[1]) == background, 0, -1)
    return scores


@kernel
def _means(values: np.ndarray, silent: np.ndarray, bounds: np.ndarray, width: int, step: int) -> np.ndarray:
    sums, counts = np.zeros(len(values) + 1), np.zeros(len(values) + 1)
    for frame in range(len(values)):
        sums[frame + 1] = sums[frame] + (0.0 if silent[frame] else values[frame])
        counts[frame + 1] = counts[frame] + (not silent[frame])
    result = np.empty_like(values)
    for item in range(len(bounds) - 1):
        for first in range(bounds[item], bounds[item + 1], step):
            start = first - (width - step) // 2
            start, stop = max(start, bounds[item]), min(start + width, bounds[item + 1])
            mean = (sums[stop] - sums[start]) / max(counts[stop] - counts[start], 1.0)
            for frame in range(first, min(first + step, bounds[item + 1])):
                result[frame] = values[frame] if width == 1 else mean
    return result
