"""Derivatives of features over time."""

from __future__ import annotations

import numpy as np

from ..core import Frames, kernel

REACH = 2  # frames on each side of the regression


def with_deltas(frames: Frames, width: int, order: int, columns: tuple[str, ...]) -> Frames:
    """Insert derivatives after the first ``width`` columns, of which they are taken."""
    values = np.empty((len(frames), len(columns)), np.float32)
    _fill(frames.values, frames.silent, width, order, values)
    return frames.with_values(values, columns)


@kernel
def _fill(static: np.ndarray, silent: np.ndarray, width: int, order: int, values: np.ndarray) -> None:
    last = len(static) - 1
    for row in range(len(static)):
        for column in range(width):
            values[row, column] = static[row, column]
        for column in range(width, static.shape[1]):
            values[row, order * width + column] = static[row, column]
    for start in range(0, order * width, width):
        for row in range(len(static)):
            # Digital silence counts as an end of the recording, so that padding makes no steep edges.
            back = row - (row > 0 and silent[row - 1] == silent[row])
            far_back = back - (back > 0 and silent[back - 1] == silent[row])
            ahead = row + (row < last and silent[row + 1] == silent[row])
            far_ahead = ahead + (ahead < last and silent[ahead + 1] == silent[row])
            a, b = values[far_back, start:], values[back, start:]
            c, d = values[ahead, start:], values[far_ahead, start:]
            slope = values[row, start + width :]
            for column in range(width):
                slope[column] = np.float32(0.1) * (c[column] - b[column]) + np.float32(0.2) * (d[column] - a[column])
