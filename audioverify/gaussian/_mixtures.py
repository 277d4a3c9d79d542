"""The Gaussian engine: banks of mixtures, scored and re-estimated by one matrix product per block.

A Gaussian's log density is linear in the moments of a frame: 1, its values, and their products.
The same moments, summed under each component's responsibility, are all that EM needs.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..core import kernel, spans, thread_map

_CACHE_VALUES = 1 << 17
_MAX_TASKS = 16  # fixed, so that sums do not depend on the number of threads
_NEGLIGIBLE = -60.0  # in nats; smaller ratios would make slow, subnormal floats
_EXP_SERIES = 1 / np.cumprod([1.0, *range(1, 8)])


@dataclass(frozen=True, eq=False, repr=False)
class Mixtures:
    """One or more Gaussian mixtures, with their components in a row.

    Attributes
    ----------
    weights : ndarray of shape (n_components,)
    means : ndarray of shape (n_components, n_features)
    covariances : ndarray of shape (n_components, n_features) or (n_components, n_features, n_features)
    sizes : ndarray of shape (n_mixtures,)
        The number of components in each mixture.
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    sizes: np.ndarray

    @classmethod
    def stack(cls, banks: Sequence[Mixtures]) -> Mixtures:
        """Several banks as one."""
        return cls(*(np.concatenate([getattr(bank, field.name) for bank in banks]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> Mixtures:
        """One mixture of the bank."""
        index = range(len(self))[index]
        own = slice(*self.bounds[index : index + 2])
        return Mixtures(self.weights[own], self.means[own], self.covariances[own], self.sizes[index : index + 1])

    def __repr__(self) -> str:
        kind = "full" if self.is_full else "diagonal"
        return f"<Mixtures of {self.sizes.tolist()} {kind} Gaussians in {self.means.shape[1]} features>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what is cached

    @property
    def is_full(self) -> bool:
        """Whether the covariances are matrices."""
        return self.covariances.ndim == 3

    @functools.cached_property
    def bounds(self) -> np.ndarray:
        """Mixture ``i`` has the components from ``bounds[i]`` up to ``bounds[i + 1]``."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def pooled(self, shares: np.ndarray) -> Mixtures:
        """All the mixtures as one, each with its share of the weight."""
        weights = self.weights * np.repeat(shares / shares.sum(), self.sizes)
        return Mixtures(weights, self.means, self.covariances, self.sizes.sum(keepdims=True))

    def log_densities(self, values: np.ndarray) -> np.ndarray:
        """The log density of each frame under each mixture, of shape (n_frames, n_mixtures)."""
        result = np.empty((len(values), len(self)), values.dtype)

        def score(task: slice) -> None:
            for span in spans(task.start, task.stop, self._block_size):
                rows = self._form.as_type(values.dtype)[2] @ self._moments(values[span])
                result[span] = (rows if len(self) == len(self.weights) else self._mix(rows)[0]).T

        thread_map(score, self._tasks(len(values)))
        return result

    def expect(self, values: np.ndarray, occupancy: np.ndarray | None = None) -> tuple[Mixtures, float]:
        """The E step: the count, mean and covariance of the frames that fall to each component.

        The counts stand in the result's ``weights``. ``occupancy``, of shape (n_frames, n_mixtures), shares the frames
        among the mixtures; without it each takes them all, and their total log density is returned too.
        """

        def accumulate(task: slice) -> tuple[np.ndarray, float]:
            sums, total = np.zeros(self._form.coefficients.shape), 0.0
            for span in spans(task.start, task.stop, self._block_size):
                moments = self._moments(values[span])
                shares = 1 if occupancy is None else occupancy[span].T
                if occupancy is not None and len(self) == len(self.weights):
                    responsibilities = occupancy[span].T
                else:
                    responsibilities = self._form.as_type(values.dtype)[2] @ moments
                    densities, normalisers = self._mix(responsibilities)
                    scale_rows(responsibilities, self.bounds, np.divide(shares, normalisers, out=normalisers))
                    total += float(densities.sum(dtype=np.float64)) if occupancy is None else 0.0
                sums += responsibilities @ moments.T
            return sums, total

        sums, totals = zip(*thread_map(accumulate, self._tasks(len(values))), strict=True)
        return Mixtures(*self._form.central_moments(np.sum(sums, axis=0)), self.sizes), sum(totals)

    @functools.cached_property
    def _form(self) -> _LinearForm:
        return _LinearForm(self)

    @property
    def _block_size(self) -> int:
        return min(4096, max(64, 2 * _CACHE_VALUES // sum(self._form.coefficients.shape) // 16 * 16))

    def _tasks(self, n_frames: int) -> list[slice]:
        n_blocks = -(-n_frames // self._block_size)
        return spans(0, n_frames, max(1, -(-n_blocks // _MAX_TASKS)) * self._block_size)

    def _moments(self, block: np.ndarray) -> np.ndarray:
        """The moments of a block of frames, of shape (n_moments, n_frames)."""
        block = np.ascontiguousarray(block)
        centre, gain, coefficients = self._form.as_type(block.dtype)
        moments = np.empty((coefficients.shape[1], len(block)), block.dtype, order="C" if self.is_full else "F")
        if self.is_full:
            fill_products(block, centre, gain, moments)
        else:
            fill_squares(block, centre, gain, moments.T)
        return moments

    def _mix(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each mixture's log density, from those of the components.

        The rows become densities relative to the largest of their mixture, and their sums are returned too.
        """
        peaks, sums = np.empty((2, len(self), rows.shape[1]), rows.dtype)
        exponentiate(rows, self.bounds, peaks, sums)
        peaks += np.log(sums)
        return peaks, sums


class _LinearForm:
    """A bank's log densities as coefficients of the moments.

    Frames are centred and scaled first: on raw cepstra, cancellation in float32 costs tenths of a nat.
    """

    def __init__(self, bank: Mixtures) -> None:
        n_features = bank.means.shape[1]
        variances = np.einsum("kii->ki", bank.covariances) if bank.is_full else bank.covariances
        shares = bank.weights / bank.weights.sum()
        self.centre = (shares @ bank.means).astype(np.float32).astype(np.float64)  # the same in either precision
        self.scale = np.sqrt(shares @ (variances + (bank.means - self.centre) ** 2))
        self.pairs = np.triu_indices(n_features) if bank.is_full else None
        means = (bank.means - self.centre) / self.scale
        if self.pairs is None:
            precisions = self.scale**2 / variances
            log_determinants = np.log(variances).sum(axis=1)
            linear, quadratic = precisions * means, -0.5 * precisions
        else:
            covariances = bank.covariances / np.outer(self.scale, self.scale)
            precisions = np.linalg.inv(covariances)
            log_determinants = np.linalg.slogdet(covariances)[1] + 2 * np.log(self.scale).sum()
            linear = np.einsum("kij,kj->ki", precisions, means)
            quadratic = (precisions * (0.5 * np.eye(n_features) - 1))[:, *self.pairs]
        constant = n_features * np.log(2 * np.pi) + log_determinants + (linear * means).sum(axis=1)
        self.coefficients = np.concatenate([(np.log(bank.weights) - constant / 2)[:, None], linear, quadratic], axis=1)
        self._double = (self.centre, 1 / self.scale, np.ascontiguousarray(self.coefficients))
        self._single = tuple(array.astype(np.float32) for array in self._double)

    def as_type(self, dtype: np.dtype) -> tuple[np.ndarray, ...]:
        """The centre, gain and coefficients in the precision of the frames."""
        return self._single if dtype == np.float32 else self._double

    def central_moments(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Counts, means and covariances from summed moments."""
        counts, n_features = sums[:, 0], len(self.centre)
        averages = sums[:, 1:] / np.maximum(counts, 1e-30)[:, None]
        means, products = averages[:, :n_features], averages[:, n_features:]
        if self.pairs is None:
            covariances = (products - means**2) * self.scale**2
        else:
            covariances = np.empty((len(sums), n_features, n_features))
            covariances[:, *self.pairs] = covariances[:, *self.pairs[::-1]] = products
            covariances = (covariances - means[:, :, None] * means[:, None]) * np.outer(self.scale, self.scale)
        return counts, means * self.scale + self.centre, covariances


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
