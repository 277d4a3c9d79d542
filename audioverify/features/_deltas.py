"""Derivatives of features over time."""

from __future__ import annotations

import numpy as np

from ..core import Frames, kernel, spans, thread_map

_BLOCK_FRAMES = 4096


def with_deltas(frames: Frames, width: int, order: int, reach: int, columns: tuple[str, ...]) -> Frames:
    """Insert derivatives after the first ``width`` columns: slopes over ``reach`` frames on each side."""
    values = np.empty((len(frames), len(columns)), np.float32)

    def fill(span: slice) -> None:
        first = max(0, span.start - order * reach)
        around = slice(first, span.stop + order * reach)
        own, silent = slice(span.start - first, span.stop - first), frames.silent[around]
        level = np.ascontiguousarray(frames.values[around, :width])
        values[span, :width] = level[own]
        for start in range(width, (order + 1) * width, width):
            level = _slopes(level, silent, reach)
            values[span, start : start + width] = level[own]
        values[span, (order + 1) * width :] = frames.values[span, width:]

    thread_map(fill, spans(0, len(frames), _BLOCK_FRAMES))
    return frames.with_values(values, columns)


@kernel
def _slopes(values: np.ndarray, silent: np.ndarray, reach: int) -> np.ndarray:
    """Digital silence counts as an end of the recording, so that padding makes no steep edges."""
    slopes, last = np.zeros_like(values), len(values) - 1
    for row in range(len(values)):
        back = ahead = row
        for distance in range(1, reach + 1):
            back -= back > 0 and silent[back - 1] == silent[row]
            ahead += ahead < last and silent[ahead + 1] == silent[row]
            weight = np.float32(3 * distance / (reach * (reach + 1) * (2 * reach + 1)))
            for column in range(values.shape[1]):
                slopes[row, column] += weight * (values[np.uint64(ahead), column] - values[np.uint64(back), column])
    return slopes
