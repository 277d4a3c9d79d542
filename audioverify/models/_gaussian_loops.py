"""The fused loops of the Gaussian engine. ``bounds`` parts the rows of components into mixtures."""

import numpy as np

from ..core import kernel

_NEGLIGIBLE = -60.0  # in nats; smaller ratios would make slow, subnormal floats
_EXP_SERIES = 1 / np.cumprod([1.0, *range(1, 8)])


@kernel
def fill_squares(values: np.ndarray, centre: np.ndarray, gain: np.ndarray, moments: np.ndarray) -> None:
    """Write 1, the scaled values and their squares into a row of ``moments`` for each frame."""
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
    """Write 1, the scaled values and the product of each pair into a column of ``moments`` for each frame."""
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
def exponentiate(rows: np.ndarray, bounds: np.ndarray, peaks: np.ndarray, sums: np.ndarray) -> None:
    """Turn log densities into densities relative to each mixture's largest, ``peaks``, and add them up in ``sums``.

    exp(x) is taken as the 64th power of a Taylor series at x / 64, which unlike a call uses vector instructions.
    """
    least, step = rows.dtype.type(_NEGLIGIBLE), rows.dtype.type(1 / 64)
    c0, c1, c2, c3, c4, c5, c6, c7 = _EXP_SERIES.astype(rows.dtype)
    for mixture in range(len(peaks)):
        peak, total = peaks[mixture], sums[mixture]
        for frame in range(len(peak)):
            peak[frame], total[frame] = -np.inf, 0
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                peak[frame] = row[frame] if row[frame] > peak[frame] else peak[frame]
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                x = row[frame] - peak[frame]
                x = (x if x > least else least) * step
                power = c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * (c5 + x * (c6 + x * c7))))))
                for _ in range(6):
                    power *= power
                row[frame] = power
                total[frame] += power


@kernel
def scale_rows(rows: np.ndarray, bounds: np.ndarray, factors: np.ndarray) -> None:
    """Multiply the row of each component by the row of factors of its mixture."""
    for mixture in range(len(factors)):
        factor = factors[mixture]
        for component in range(bounds[mixture], bounds[mixture + 1]):
            row = rows[component]
            for frame in range(len(row)):
                row[frame] *= factor[frame]
