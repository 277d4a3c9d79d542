"""From the frames of a recording to one row of a table."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..core import Frames
from ._batch import check_batch

_FOR_FEW = ("p5", "p25", "p50", "p75", "p95", "acf1", "acf4", "acf16", "trend")
_FOR_MANY = ("mean", "std")
_MANY_FEATURES = 256
Statistic = str | Callable[..., np.ndarray]

_PERCENTILES = {"min": 0, "median": 50, "max": 100}
_NAME = re.compile(r"mean|std|min|max|median|trend|p(100|\d\d?(\.\d+)?)|acf[1-9]\d*")


class Pooling(TransformerMixin, BaseEstimator):
    """Summarise each recording's frames in one row, so that any scikit-learn estimator can follow.

    Frames of digital silence are left out, so padding changes nothing. A recording that is silent throughout is
    summarised as it is.

    Parameters
    ----------
    statistics : sequence, optional
        What to take of each feature over time:

        - "mean", "std", "min", "max", "median", or a percentile such as "p90";
        - an autocorrelation such as "acf4", at a lag of that many frames, which tells how steady the sound is;
        - "trend", the rise of the best straight line from the first frame to the last;
        - a function such as ``scipy.stats.skew``, which is called as ``function(values, axis=0)``.

        The default is "p5", "p25", "p50", "p75", "p95", "acf1", "acf4", "acf16" and "trend". From 256 features on it
        is "mean" and "std", since the embeddings of an encoder already describe how the sound changes.

    Attributes
    ----------
    statistics_ : tuple
        The statistics in use.
    columns_ : tuple
        The names of the features in ``fit``.

    See Also
    --------
    FrameClassifier : Puts a classifier on each frame, to find when a sound happens.

    Examples
    --------
    >>> frames = Frames.from_hop([[1, 10], [3, 20]], 0.01, columns=["pitch", "level"])
    >>> pooling = Pooling(statistics=["mean", "max"])
    >>> pooling.fit_transform([frames]).tolist()
    [[2.0, 15.0, 3.0, 20.0]]
    >>> pooling.get_feature_names_out().tolist()
    ['pitch_mean', 'level_mean', 'pitch_max', 'level_max']
    """

    def __init__(self, *, statistics: Statistic | Sequence[Statistic] | None = None) -> None:
        self.statistics = statistics

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the statistics, and note the names of the features."""
        columns = check_batch(self, X, reset=True).recordings[0].columns
        chosen: Any = self.statistics
        if chosen is None:
            chosen = _FOR_FEW if len(columns) < _MANY_FEATURES else _FOR_MANY
        self.statistics_ = (chosen,) if isinstance(chosen, str) or not np.iterable(chosen) else tuple(chosen)
        if not 0 < len(set(map(name_of, self.statistics_))) == len(self.statistics_):
            raise ValueError(f"statistics must be one or more, each with a name of its own, got {chosen!r}.")
        self.columns_ = tuple(getattr(self, "feature_names_in_", columns))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A row per recording, of shape (n_recordings, n_statistics * n_features)."""
        check_is_fitted(self)
        return np.array([self._pool(frames) for frames in check_batch(self, X, reset=False).each()], np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column, such as ``mfcc1_mean``."""
        check_is_fitted(self)
        columns = self.columns_ if input_features is None else input_features
        if len(columns) != len(self.columns_):
            raise ValueError(f"input_features should have length equal to {len(self.columns_)}, got {len(columns)}.")
        return np.array([f"{column}_{name}" for name in map(name_of, self.statistics_) for column in columns], object)

    def _pool(self, frames: Frames) -> np.ndarray:
        summary = Summary(frames.values[~frames.silent] if 0 < frames.silent.sum() < len(frames) else frames.values)
        return np.concatenate([summary.take(statistic) for statistic in self.statistics_])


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
