"""From a stream of samples to a stream of feature frames."""

import numpy as np

from ..core import Frames, Grid
from ._cepstra import Analysis, stretch_of


class Framer:
    """A processor that analyses each frame as soon as it is complete, and pads the last one with zeros."""

    def __init__(self, analysis: Analysis, rate: int, columns: tuple[str, ...]) -> None:
        self._analysis, self._rate, self._columns = analysis, rate, columns
        self._held = np.zeros(1, np.float32)  # begins one sample before the next frame, for pre-emphasis
        self._start = 0  # of the next frame
        self._n_samples = 0
        self.delay = (len(analysis.window) + analysis.hop) / 2 / rate

    def push(self, block: np.ndarray, last: bool) -> Frames:
        hop, length = self._analysis.hop, len(self._analysis.window)
        self._n_samples += len(block)
        # A frame waits for one sample beyond it, so that the last frame is always known to be the last.
        needed = length if last else max(length, hop + 1)
        n_frames = max(0, -((self._start + needed - self._n_samples) // hop)) + last
        values, silent = self._analysis(self._held, block, n_frames)
        is_padded = last and self._start + (n_frames - 1) * hop + length > self._n_samples
        if is_padded and self._n_samples > length:  # the step down to the padding would sound like a click
            silent[-1] = True
        grid = Grid(self._rate, hop, length, self._start, self._n_samples if last else None)
        self._held = stretch_of(self._held, block, n_frames * hop, None).copy()
        self._start += n_frames * hop
        return Frames(values, grid, self._columns, silent)
