"""Derivatives of features over time, by least squares: the slope of a line, and the curvature of a parabola."""

import functools

import numpy as np

from ..core import Frames, kernel, spans, thread_map

_BLOCK_FRAMES = 4096


def with_deltas(frames: Frames, width: int, order: int, reach: int, columns: tuple[str, ...]) -> Frames:
    """Insert derivatives after the first ``width`` columns, each from ``reach`` frames on either side."""
    values, weights = np.empty((len(frames), len(columns)), np.float32), _weights(order, reach)
    static, silent = np.ascontiguousarray(frames.values), np.ascontiguousarray(frames.silent)
    blocks = spans(0, len(frames), _BLOCK_FRAMES)
    thread_map(lambda span: _fill(static, silent, width, weights, span.start, span.stop, values), blocks)
    return frames.with_values(values, columns)


@functools.cache
def _weights(order: int, reach: int) -> np.ndarray:
    """A row per derivative, with the weight of each frame from ``-reach`` to ``reach``."""
    line = np.arange(-reach, reach + 1.0)
    parabola = line**2 - np.mean(line**2)
    return np.array([line / (line @ line), 2 * parabola / (parabola @ parabola)][:order], np.float32)


@kernel
def _fill(
    static: np.ndarray, silent: np.ndarray, width: int, weights: np.ndarray, start: int, stop: int, values: np.ndarray
) -> None:
    """Digital silence counts as an end of the recording, so that padding makes no steep edges."""
    order, reach, last = len(weights), weights.shape[1] // 2, len(static) - 1
    taps = np.empty(2 * reach + 1, np.uint64)
    for row in range(start, stop):
        back = ahead = taps[reach] = row
        for distance in range(1, reach + 1):
            back -= back > 0 and silent[back - 1] == silent[row]
            ahead += ahead < last and silent[ahead + 1] == silent[row]
            taps[reach - distance], taps[reach + distance] = back, ahead
        own, result = static[row], values[row]
        for column in range(width):
            result[column] = own[column]
        for column in range(width, len(own)):
            result[order * width + column] = own[column]
        for level in range(order):
            derivative = result[(level + 1) * width :]
            for column in range(width):
                derivative[column] = 0
            for tap in range(len(taps)):
                weight, neighbour = weights[level, tap], static[taps[tap]]
                for column in range(width):
                    derivative[column] += weight * neighbour[column]
