"""What the network hears: a few bands, each against its own running noise floor, so that level does not matter."""

from __future__ import annotations

import functools

import numpy as np

from ..core import Frames, kernel
from ._trunk import N_BANDS

_MEL_SPAN = 2.5  # log(1 + f / 700 Hz) at the top band: exact at 16 kHz, and near enough at other rates
_DEPTH = 1e-7  # a band counts as no weaker than this share of its frame


@functools.lru_cache(maxsize=64)
def band_weights(n_columns: int, pitch: float = 1.0) -> np.ndarray:
    """Triangles that gather the power in fine mel bands into the network's, with frequencies scaled by ``pitch``."""
    heights = np.log1p(np.expm1(np.linspace(0, _MEL_SPAN, N_BANDS + 2)) / pitch) / _MEL_SPAN
    edges = heights * (n_columns + 1) - 1
    offsets = np.arange(n_columns)[:, None] - np.clip(edges[1:-1], 0, n_columns - 1)
    weights = np.maximum(0, 1 - np.abs(offsets) / np.maximum((edges[2:] - edges[:-2]) / 2, 1))
    return (weights / weights.sum(axis=0)).astype(np.float32)


class NoiseFloor:
    """A processor from log mel bands to the network's inputs. The floor rises and falls in so many frames."""

    delay = 0.0

    def __init__(self, rise: float, fall: float) -> None:
        self._rise, self._fall = rise, fall
        self._state = np.zeros((3, N_BANDS), np.float32)  # smoothed level, floor, and frames seen

    def push(self, block: Frames, last: bool) -> Frames:
        power = np.exp(block.values, dtype=np.float32) @ band_weights(block.shape[1])
        return block.with_values(self.inputs(power, block.silent).reshape(len(block), 2 * N_BANDS), ())

    def inputs(self, power: np.ndarray, silent: np.ndarray) -> np.ndarray:
        """The inputs for the next frames' power, of shape (n_frames, 2, N_BANDS)."""
        levels = np.log(power + (power @ np.full((N_BANDS, 1), _DEPTH, np.float32) + np.float32(1e-30)))
        inputs = np.empty((len(power), 2, N_BANDS), np.float32)
        _follow(levels, np.ascontiguousarray(silent), self._rise, self._fall, self._state, inputs)
        return inputs


@kernel
def _follow(
    levels: np.ndarray, silent: np.ndarray, rise: float, fall: float, state: np.ndarray, inputs: np.ndarray
) -> None:
    """The floor is a plain mean at first, and stands still in digital silence. Inputs are scaled to about 1."""
    smooth, floor = state[0], state[1]
    for frame in range(len(levels)):
        level, above, shape = levels[frame], inputs[frame, 0], inputs[frame, 1]
        if silent[frame]:
            for band in range(N_BANDS):
                above[band], shape[band] = -0.4, floor[band] * np.float32(0.8)
            continue
        seen = state[2, 0] = min(state[2, 0] + 1, rise)
        pace = np.float32(0.3 if seen > 1 else 1)
        up, down = np.float32(max(1 / rise, 0.5 / seen) if seen > 1 else 1), np.float32(max(1 / fall, 1 / seen))
        for band in range(N_BANDS):
            smooth[band] += pace * (level[band] - smooth[band])
            step = smooth[band] - floor[band]
            floor[band] += step * (up if step > 0 else down)
            above[band] = np.float32(0.6) * (level[band] - floor[band]) - np.float32(0.4)
            shape[band] = np.float32(0.8) * level[band]
