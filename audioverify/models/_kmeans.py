"""A rough k-means to start EM from. scikit-learn's spends longer checking a small sample than this takes."""

import numpy as np

_N_STEPS = 10
_SAME = 1e-4  # a squared distance, relative to a point's own, that is only rounding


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
