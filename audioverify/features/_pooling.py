"""From the frames of a recording to one row of a table."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..base import check_batch
from ..core import Frames
from ._statistics import Statistic, Summary, name_of

_FOR_FEW = ("p5", "p25", "p50", "p75", "p95", "acf1", "acf4", "acf16", "trend")
_FOR_MANY = ("mean", "std")
_MANY_FEATURES = 256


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
