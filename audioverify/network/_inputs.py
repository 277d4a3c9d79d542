"""What the network hears: each band against its own running noise floor, so that level does not matter."""

from dataclasses import dataclass

import numpy as np

from ..core import Frames, kernel


@dataclass(frozen=True, eq=False)
class InputScaling:
    """The way from log mel bands to the network's two inputs per band.

    With ``L`` the log power of a band, and ``F`` its noise floor, they are ``rise_gain * (L - F) - rise_offset`` and
    ``level_gain * (L - mean(F))``.

    Attributes
    ----------
    weights : ndarray of shape (n_features, n_bands)
        Gathers the power of the features into the network's bands.
    rise, fall : float
        The time constants, in frames, with which the floor follows the smoothed level up and down.
    smoothing : float
        The weight of each new frame in the smoothed level.
    depth : float
        A band counts as no weaker than this share of its frame's power.
    """

    weights: np.ndarray
    rise: float = 200.0
    fall: float = 30.0
    smoothing: float = 0.3
    depth: float = 1e-7
    rise_gain: float = 0.6
    rise_offset: float = 0.4
    level_gain: float = 0.8


class NoiseFloor:
    """A processor from log mel bands to the network's inputs."""

    delay = 0.0

    def __init__(self, scaling: InputScaling) -> None:
        self._weights = scaling.weights
        self._depths = np.full((scaling.weights.shape[1], 1), scaling.depth, np.float32)
        settings = (scaling.rise, scaling.fall, scaling.smoothing)
        self._settings = np.array([*settings, scaling.rise_gain, scaling.rise_offset, scaling.level_gain], np.float32)
        self._state = np.zeros((3, len(self._depths)), np.float32)  # smoothed level, floor, and frames seen

    def push(self, block: Frames, last: bool) -> Frames:
        inputs = self.inputs(np.exp(block.values, dtype=np.float32) @ self._weights, block.silent)
        return block.with_values(inputs.reshape(len(block), 2 * len(self._depths)), ())

    def inputs(self, power: np.ndarray, silent: np.ndarray) -> np.ndarray:
        """The inputs, of shape (n_frames, 2, n_bands), for the power of the next frames in the network's bands."""
        levels = power + (power @ self._depths + np.float32(1e-30))
        inputs = np.empty((len(power), 2, power.shape[1]), np.float32)
        _follow(np.log(levels, out=levels), np.ascontiguousarray(silent), self._settings, self._state, inputs)
        return inputs


@kernel
def _follow(
    levels: np.ndarray, silent: np.ndarray, settings: np.ndarray, state: np.ndarray, inputs: np.ndarray
) -> None:
    """The floor is a plain mean at first, and stands still in digital silence."""
    rise, fall, smoothing, rise_gain, rise_offset, level_gain = settings
    smooth, floor, n_bands = state[0], state[1], levels.shape[1]
    for frame in range(len(levels)):
        level = floor if silent[frame] else levels[frame]
        if not silent[frame]:
            seen = state[2, 0] = min(state[2, 0] + 1, rise)
            pace = np.float32(smoothing if seen > 1 else 1)
            up, down = np.float32(max(1 / rise, 0.5 / seen) if seen > 1 else 1), np.float32(max(1 / fall, 1 / seen))
            for band in range(n_bands):
                smooth[band] += pace * (level[band] - smooth[band])
                step = smooth[band] - floor[band]
                floor[band] += step * (up if step > 0 else down)
        total = np.float32(0)
        for band in range(n_bands):
            total += floor[band]
        above, shape, mean = inputs[frame, 0], inputs[frame, 1], total / np.float32(n_bands)
        for band in range(n_bands):
            above[band] = rise_gain * (level[band] - floor[band]) - rise_offset
            shape[band] = level_gain * (level[band] - mean)
