"""scikit-learn's transformers, applied to every frame."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from ..core import Frames, Label, Processor, Sliding, is_label
from ..labels import Annotation, Targets, check_items, check_targets, find_background, is_timed
from ._batch import FramesTransformer, check_batch


class Framewise(FramesTransformer):
    """Put a transformer of rows, such as ``StandardScaler``, PCA or LDA, between two steps.

    It is fitted on all frames but those of digital silence. One that needs ``y`` gets the class of each frame.

    Parameters
    ----------
    transformer : estimator
        A transformer of rows.
    background : label, optional
        For a transformer that needs ``y``, the class of the time between events; by default "background" in any letter
        case. If ``y`` does not say which class that is, the time between events is left out.

    Attributes
    ----------
    transformer_ : estimator
        The fitted clone.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> frames = Frames.from_hop(np.random.default_rng(0).normal(size=(100, 20)), 0.01)
    >>> Framewise(PCA(5)).fit_transform([frames])[0]
    <Frames: 100 x 5, 0 s to 1 s, hop 10 ms>
    """

    def __init__(self, transformer: Any, *, background: Label = None) -> None:
        self.transformer = transformer
        self.background = background

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a clone of the transformer on the frames of all recordings."""
        batch = check_batch(self, X, reset=True)
        steps = [self.transformer, *(step for _, step in getattr(self.transformer, "steps", ()))]
        if any(isinstance(step, BaseEstimator) and get_tags(step).target_tags.required for step in steps):
            segments = batch.segments(self._targets(y, len(batch)))
            values, codes = segments.sequences.values, np.repeat(segments.codes, segments.sequences.lengths)
        else:
            values, codes = batch.audible().values, None
        self.transformer_ = clone(self.transformer).fit(values, codes)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The transformed :class:`Frames` of each recording, on the same grid."""
        check_is_fitted(self)
        return check_batch(self, X, reset=False).process(self.processor)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column, as the transformer gives it."""
        check_is_fitted(self)
        return self.transformer_.get_feature_names_out(input_features)

    def processor(self, hop_length: float | None) -> Processor:
        return Sliding(self._apply, hop_length)

    def _targets(self, y: Any, n_recordings: int) -> Targets:
        items, background = check_items(y), self.background
        try:
            find_background(items, background)
        except ValueError:
            # A later step may be told which label it is. Without the unmarked time, each choice gives the same classes.
            background = next(filter(is_label, items), None)
            items = [Annotation(item, []) if is_timed(item) else item for item in items]
        return check_targets(items, n_recordings, background)

    def _apply(self, frames: Frames) -> Frames:
        # scikit-learn refuses an array without rows, and an empty block still needs its columns.
        rows = frames.values if len(frames) else np.zeros((1, frames.shape[1]), frames.values.dtype)
        result = Frames.from_hop(self.transformer_.transform(rows), None)
        return frames.with_values(result.values[: len(frames)], result.columns)
