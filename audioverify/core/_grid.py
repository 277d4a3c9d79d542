"""Where frames lie in time."""

import math
from dataclasses import dataclass

import numpy as np


def timed[Timing](timing: Timing | None) -> Timing:
    """A grid or a hop, for work that cannot do without one."""
    if timing is None:
        raise ValueError("Events need times, and these frames have none. Use Frames.from_hop(values, hop_length).")
    return timing


def count_hops(seconds: float, hop_length: float) -> int:
    """The fewest frames, and at least one, that last as long as a duration."""
    return max(1, math.ceil(seconds / hop_length - 1e-6))


def runs_of(mask: np.ndarray) -> np.ndarray:
    """A row for each run of marked frames: its first frame, and the one after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def frames_within(edges: np.ndarray, onset: float, offset: float) -> slice:
    """The frames whose middles lie in a stretch of time; if there are none, the frame that owns its middle."""
    first, stop = (int(edges[1:-1].searchsorted(time, side="right")) for time in (onset, offset))
    first, stop = (at + bool(edges[at] + edges[at + 1] < 2 * time) for at, time in ((first, onset), (stop, offset)))
    if first < stop:
        return slice(first, stop)
    middle = int(edges[1:-1].searchsorted((onset + offset) / 2, side="right"))
    return slice(middle, middle + 1)


@dataclass(frozen=True)
class Grid:
    """Where frames lie in a recording. Whole samples keep times exact however long it runs.

    Attributes
    ----------
    rate : int
        Samples per second.
    hop, length : int
        The samples from one frame to the next, and in one frame.
    start : int
        The sample at which the first frame begins.
    end : int or None
        The length of the recording, if the last frame is the recording's last.
    """

    rate: int
    hop: int
    length: int
    start: int = 0
    end: int | None = None

    @property
    def hop_length(self) -> float:
        """The hop in seconds."""
        return self.hop / self.rate

    def edges(self, n_frames: int) -> np.ndarray:
        """The boundaries of the frames, in samples: frame ``i`` owns those from ``edges[i]`` up to ``edges[i + 1]``.

        A frame owns the hop around its centre. The outermost frames also own what is left of the recording.
        """
        first = self.start + (self.length - self.hop) // 2
        edges = np.arange(first, first + n_frames * self.hop + 1, self.hop, dtype=np.int64)
        if self.start == 0:
            edges[0] = 0
        if self.end is not None:
            edges[-2:] = np.minimum(edges[-2:], self.end)
            edges[-1] = self.end
        return edges
