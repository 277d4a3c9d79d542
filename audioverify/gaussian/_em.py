"""Fitting Gaussian mixtures by expectation-maximisation, from a rough k-means that is quicker than scikit-learn's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ._mixtures import Mixtures

_FRAMES_PER_COMPONENT = 100  # in the random sample on which EM starts
_GROWTH = 6  # the factor by which that sample grows from one stage to the next
_N_STEPS = 10
_SAME = 1e-4  # a squared distance, relative to a point's own, that is only rounding


@dataclass(frozen=True, eq=False)
class Training:
    """The settings with which Gaussians are fitted."""

    full: bool  # whether covariances are matrices
    variances: np.ndarray  # of each feature over all the training frames
    variance_floor: float  # the least variance of a component, as a fraction of those
    max_iter: int
    tol: float

    @property
    def floor(self) -> np.ndarray:
        """The least variance of a component in each feature."""
        return self.variances * self.variance_floor


@dataclass(frozen=True, eq=False)
class Fit[Model]:
    """A model, and how its training went."""

    model: Model
    log_likelihood: float  # per frame, before the last step
    n_iter: int
    converged: bool


def feature_variances(values: np.ndarray) -> np.ndarray:
    """The variance of each feature, and 1 for a feature that is constant but for rounding."""
    sample = values[:: max(1, len(values) // 8000)].astype(np.float64)
    variances, rounding = sample.var(axis=0), 4 * np.finfo(values.dtype).eps * np.abs(sample[0])
    return np.where(variances > rounding**2, variances, 1.0)


def converge[Model](step: Callable[[Model], tuple[Model, float]], model: Model, training: Training) -> Fit[Model]:
    """Repeat an EM step until the log-likelihood per frame stops changing."""
    previous = -np.inf
    for n_iter in range(1, training.max_iter + 1):
        model, current = step(model)
        if abs(current - previous) < training.tol:
            return Fit(model, current, n_iter, True)
        previous = current
    return Fit(model, previous, training.max_iter, False)


def fit_mixture(values: np.ndarray, n_components: int, training: Training, seed: int, n_init: int = 1) -> Fit[Mixtures]:
    """The likeliest of ``n_init`` runs of EM [1]_.

    On long data EM first converges on random samples of growing size, where its iterations are cheap.

    References
    ----------
    .. [1] A. P. Dempster, N. M. Laird and D. B. Rubin, "Maximum likelihood from incomplete data via the EM
       algorithm", Journal of the Royal Statistical Society B 39(1), 1-38, 1977.
    """
    rng = np.random.default_rng(seed)

    def run() -> Fit[Mixtures]:
        mixture = initial_mixture(values, n_components, training, rng)
        size = _FRAMES_PER_COMPONENT * n_components * (4 if training.full else 1)
        while 3 * size < len(values):
            mixture = refine(mixture, _sample(values, size, rng), training).model
            size *= _GROWTH
        return refine(mixture, values, training)

    return max((run() for _ in range(n_init)), key=lambda fit: fit.log_likelihood)


def refine(start: Mixtures, values: np.ndarray, training: Training, relevance: float = 0.0) -> Fit[Mixtures]:
    """Run EM from ``start``. With a ``relevance`` this is maximum a posteriori adaptation of ``start`` [1]_.

    References
    ----------
    .. [1] D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using adapted Gaussian mixture
       models", Digital Signal Processing 10(1-3), 19-41, 2000. doi:10.1006/dspr.1999.0361
    """

    def step(mixture: Mixtures) -> tuple[Mixtures, float]:
        observed, total = mixture.expect(values)
        return maximise(observed, start if relevance else mixture, training.floor, relevance), total / len(values)

    return converge(step, start, training)


def maximise(observed: Mixtures, prior: Mixtures, floor: np.ndarray, relevance: float | np.ndarray = 0.0) -> Mixtures:
    """The M step, from the counts, means and covariances that :meth:`Mixtures.expect` observed.

    A component that was given ``n`` frames moves the share ``n / (n + relevance)`` of the way from the prior to their
    moments. One that was given no frames stays where it is. No variance falls below ``floor``.
    """
    counts = observed.weights + relevance + 1e-10
    share = (observed.weights / counts)[:, None]
    shift = observed.means - prior.means
    means = prior.means + share * shift
    spread = shift[:, :, None] * shift[:, None] if prior.is_full else shift**2
    share = share[:, :, None] if prior.is_full else share
    covariances = share * observed.covariances + (1 - share) * (prior.covariances + share * spread)
    weights = counts / np.repeat(np.add.reduceat(counts, prior.bounds[:-1]), prior.sizes)
    return Mixtures(weights, means, _floored(covariances, floor), prior.sizes)


def initial_mixture(values: np.ndarray, n_components: int, training: Training, rng: np.random.Generator) -> Mixtures:
    """A Gaussian for each k-means cluster. There are fewer than asked for where distinct frames run out."""
    sample = _sample(values, max(2000, _FRAMES_PER_COMPONENT * n_components), rng)
    mean = sample.mean(axis=0, dtype=np.float64)
    members = cluster(((sample - mean) / np.sqrt(training.variances)).astype(np.float32), n_components, rng)
    size = members.shape[1]
    covariance = np.diag(training.variances) if training.full else training.variances
    broad = Mixtures(np.ones(size), np.stack([mean] * size), np.stack([covariance] * size), np.ones(size, np.int64))
    observed, _ = broad.expect(sample, members.astype(sample.dtype))
    return maximise(observed, broad.pooled(broad.weights), training.floor)


def _sample(values: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    if size >= len(values):
        return values
    return values.take(np.sort(rng.choice(len(values), size, replace=False, shuffle=False)), axis=0)


def _floored(covariances: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The likeliest covariances that are nowhere narrower than the floor, so that EM stays monotone."""
    if covariances.ndim == 2:
        return np.maximum(covariances, floor)
    unit = np.sqrt(np.outer(floor, floor))
    eigenvalues, axes = np.linalg.eigh(covariances / unit)
    return (axes * np.maximum(eigenvalues, 1)[:, None]) @ axes.transpose(0, 2, 1) * unit


def cluster(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Which cluster each point is in, as ones in an array of shape (n_points, at most n_clusters)."""
    if n_clusters == 1:
        return np.ones((len(points), 1), points.dtype)
    centres = _seeds(points, n_clusters, rng)
    nearest = None
    for _ in range(_N_STEPS):
        closeness = points @ centres.T
        closeness -= 0.5 * np.einsum("ij,ij->i", centres, centres)
        previous, nearest = nearest, closeness.argmax(axis=1)
        counts = np.bincount(nearest, minlength=len(centres)).astype(points.dtype)
        members = np.eye(len(centres), dtype=points.dtype)[:, counts > 0].take(nearest, axis=0)
        centres = members.T @ points / counts[counts > 0, None]
        if previous is not None and np.mean(nearest != previous) < 0.01:
            break
    return members


def _seeds(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """The first centres, by greedy k-means++ [1]_.

    Each step draws a few points with probability proportional to their squared distance from the nearest centre, and
    adds the one that lowers the sum of those distances most.

    References
    ----------
    .. [1] D. Arthur and S. Vassilvitskii, "k-means++: the advantages of careful seeding", Proceedings of the 18th
       ACM-SIAM Symposium on Discrete Algorithms, 1027-1035, 2007.
    """
    norms = np.einsum("ij,ij->i", points, points)
    columns = np.ascontiguousarray(-2 * points.T)
    chosen: list[int] = []
    distances = np.full(len(points), np.inf, points.dtype)
    candidates = rng.integers(len(points), size=1)
    while True:
        trials = np.minimum(points[candidates] @ columns + norms + norms[candidates, None], distances)
        best = trials.sum(axis=1).argmin()
        chosen.append(candidates[best])
        distances = trials[best] * (trials[best] > _SAME * norms)
        cumulative = distances.cumsum(dtype=np.float64)
        if len(chosen) == n_clusters or cumulative[-1] <= 0:
            return points[chosen]
        candidates = cumulative.searchsorted(rng.random(2 + int(np.log(n_clusters))) * cumulative[-1])
