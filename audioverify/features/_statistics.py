"""Statistics of features over time."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np

Statistic = str | Callable[..., np.ndarray]

_PERCENTILES = {"min": 0, "median": 50, "max": 100}
_NAME = re.compile(r"mean|std|min|max|median|trend|p(100|\d\d?(\.\d+)?)|acf[1-9]\d*")


def name_of(statistic: Statistic) -> str:
    """The name of a statistic, checked."""
    if callable(statistic):
        return getattr(getattr(statistic, "func", statistic), "__name__", type(statistic).__name__)
    if not (isinstance(statistic, str) and _NAME.fullmatch(statistic)):
        raise ValueError(
            "Each of statistics must be 'mean', 'std', 'min', 'max', 'median', 'trend', a percentile such as 'p90', an "
            f"autocorrelation such as 'acf4', or a function; got {statistic!r}."
        )
    return statistic


class Summary:
    """The statistics of values of shape (n_frames, n_features), which share the work of sorting and centring them."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values

    def take(self, statistic: Statistic) -> np.ndarray:
        """One number per feature."""
        n_frames, n_features = self._values.shape
        if callable(statistic):
            result = statistic(self._values, axis=0)
            if np.shape(result) != (n_features,):
                raise ValueError(f"{name_of(statistic)} must give a number per feature, got shape {np.shape(result)}.")
            return result
        if statistic == "mean":
            return self._mean
        if statistic == "std":
            return np.sqrt(self._sum_of_squares / n_frames)
        if statistic == "trend":
            times = np.linspace(-0.5, 0.5, n_frames)
            return np.einsum("t,tf->f", times, self._centred) / (times @ times)
        if statistic.startswith("acf"):
            lag, total = int(statistic[3:]), self._sum_of_squares
            products = np.einsum("tf,tf->f", self._centred[lag:], self._centred[:-lag])
            return np.divide(products, total, out=np.zeros(n_features), where=total > 0)
        percent = _PERCENTILES[statistic] if statistic in _PERCENTILES else float(statistic[1:])
        rank, fraction = divmod(percent / 100 * (n_frames - 1), 1)
        below, above = self._sorted[:, [int(rank), min(int(rank) + 1, n_frames - 1)]].T
        return below + fraction * (above - below)

    @cached_property
    def _mean(self) -> np.ndarray:
        return self._values.mean(axis=0, dtype=np.float64)

    @cached_property
    def _centred(self) -> np.ndarray:
        shifted = np.subtract(self._values, self._values[0], dtype=np.float64)  # a constant feature is then exactly 0
        shifted -= shifted.mean(axis=0)
        return shifted

    @cached_property
    def _sum_of_squares(self) -> np.ndarray:
        return np.einsum("tf,tf->f", self._centred, self._centred)

    @cached_property
    def _sorted(self) -> np.ndarray:
        rows = self._values.T.copy()
        rows.sort()
        return rows
