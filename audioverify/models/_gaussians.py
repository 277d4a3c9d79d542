"""The Gaussian engine: banks of mixtures, scored and re-estimated by one matrix product per block.

A Gaussian's log density is linear in the moments of a frame: 1, its values, and their products.
The same moments, summed under each component's responsibility, are all that EM needs.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..core import spans, thread_map
from ._gaussian_loops import exponentiate, fill_products, fill_squares, scale_rows

_CACHE_VALUES = 1 << 17
_MAX_TASKS = 16  # fixed, so that sums do not depend on the number of threads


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
