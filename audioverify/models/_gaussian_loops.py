"""The fused loops of the Gaussian engine. ``bounds`` parts the rows of components into mixtures."""

from __future__ import annotations

import numpy as np

from ..core import kernel


@kernel
def fill_squares(values: np.ndarray, centre: np.ndarray, gain: np.ndarray, moments: np.ndarray) -> None:
    n_features = values.shape[1]
    for frame in range(len(values)):
        row, firsts, squares = values[frame], moments[frame, 1:], moments[frame, 1 + n_features :]
        moments[frame, 0] = 1
        for feature in range(n_features):
            firsts[feature] = (row[feature] - centre[feature]) * gain[feature]
        for feature in range(n_features):
            squares[feature] = firsts[feature] * firsts[feature]


@kernel
def fill_products(values: np.ndarray, centre: np.ndarray, gain: np.ndarray, moments: np.ndarray) -> None:
    n_frames, n_features = values.shape
    moments[0] = 1
    for first in range(0, n_frames, 64):  # in tiles, as this transposes
        tile = values[first : first + 64]
        for feature in range(n_features):
            row, shift, factor = moments[1 + feature, first:], centre[feature], gain[feature]
            for frame in range(len(tile)):
                row[frame] = (tile[frame, feature] - shift) * factor
    position = 1 + n_features
    for feature in range(n_features):
        for other in range(feature, n_features):
            row, left, right = moments[position], moments[1 + feature], moments[1 + other]
            for frame in range(n_frames):
                row[frame] = left[frame] * right[frame]
            position += 1


@kernel
def subtract_peaks(rows: np.ndarray, bounds: np.ndarray, least: float, peaks: np.ndarray) -> None:
    for mixture in range(len(peaks)):
        peak = peaks[mixture]
        peak[:] = -np.inf
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                peak[frame] = row[frame] if row[frame] > peak[frame] else peak[frame]
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                below = row[frame] - peak[frame]
                row[frame] = below if below > least else least


@kernel
def sum_rows(rows: np.ndarray, bounds: np.ndarray, sums: np.ndarray) -> None:
    for mixture in range(len(sums)):
        total = sums[mixture]
        total[:] = 0
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                total[frame] += row[frame]


@kernel
def scale_rows(rows: np.ndarray, bounds: np.ndarray, factors: np.ndarray) -> None:
    for mixture in range(len(factors)):
        factor = factors[mixture]
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                row[frame] *= factor[frame]
