"""From a stream of samples to a stream of embeddings, by an encoder that hears a window at a time."""

import threading
from collections.abc import Callable

import numpy as np

from ..core import Frames, Grid
from ._base import SILENCE

_ONE_AT_A_TIME = threading.RLock()  # an encoder uses all cores by itself, and need not be safe for threads


class WindowEncoder:
    """A processor that encodes overlapping windows, and keeps the frames from the middle of each.

    Parameters
    ----------
    encode : callable
        From the samples of up to ``n_window`` whole frames to a row for each.
    grid : Grid
        Where the frames lie. Within a window they follow one another without overlap.
    n_window, n_step : int
        The frames in a window, and from the start of one window to that of the next.
    columns : tuple
    """

    def __init__(
        self,
        encode: Callable[[np.ndarray], np.ndarray],
        grid: Grid,
        n_window: int,
        n_step: int,
        columns: tuple[str, ...],
    ) -> None:
        self._encode, self._grid, self._columns = encode, grid, columns
        self._window, self._step = n_window * grid.length, n_step * grid.hop  # in samples
        self._n_step, self._margin = n_step, (n_window - n_step) // 2
        self._held = np.zeros(0, np.float32)  # begins with the next window
        self._start = 0  # of the next window
        self._n_done = 0  # frames of the next window that an earlier one gave
        self.delay = (self._window + 1) / grid.rate

    def push(self, block: np.ndarray, last: bool) -> Frames:
        held, parts = np.concatenate([self._held, block]), []
        # A window waits for one sample beyond it, so that the last window is always known to be the last.
        while len(held) > self._window:
            parts.append(self._frames(held[: self._window], None)[self._n_done : self._margin + self._n_step])
            held, self._start, self._n_done = held[self._step :], self._start + self._step, self._margin
        self._held = held.copy()
        parts.append(
            self._frames(held, self._start + len(held))[self._n_done :] if last else self._frames(held[:0], None)
        )
        return Frames.join(parts)

    def _frames(self, samples: np.ndarray, end: int | None) -> Frames:
        """All frames of one window. The encoder hears no digital silence at either end, so padding changes nothing."""
        rate, hop, length = self._grid.rate, self._grid.hop, self._grid.length
        pieces = np.pad(samples, (0, -len(samples) % length)).reshape(-1, length)
        silent = (np.abs(pieces) < SILENCE).all(axis=1)
        values = np.zeros((len(pieces), len(self._columns)), np.float32)
        if len(audible := np.flatnonzero(~silent)):
            heard = slice(audible[0], audible[-1] + 1)
            with _ONE_AT_A_TIME:
                values[heard] = self._encode(pieces[heard].ravel())
        return Frames(values, Grid(rate, hop, length, self._start, end), self._columns, silent)
