"""Any scikit-learn classifier as a scorer of frames."""

from typing import Any, Self

import numpy as np
from scipy.ndimage import correlate1d
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import check_is_fitted

from ..core import Frames, Label, Processor, Sliding, check_number, count_hops, timed
from ..features import Batch, check_batch
from ..labels import check_targets
from ._scorers import EventScorer, check_several_classes

_LEAST_PROBABILITY = 1e-7  # forests and neighbours give exact zeros, and one frame must not veto a whole event


class FrameClassifier(EventScorer):
    """Score every frame with a scikit-learn classifier, so that smoothers, streams and archives can follow it.

    It learns from annotated recordings, whose unannotated time is background, and from labelled clips, all of whose
    frames get the clip's label. Digital silence and unknown time are left out. ``transform`` gives the log probability
    of each class, and ``predict`` the runs of frames that a class wins.

    Parameters
    ----------
    estimator : classifier
        One without ``predict_proba`` is scored by the softmax of its ``decision_function``, or else by ``predict``.
    context : float, default=0
        With more than 0 seconds, the classifier sees three times the features: those of the frame, their mean over
        this time before it, and their mean over this time after it. It adds to the delay of a stream.
    background : label, optional
        By default "background" in any letter case.
    n_jobs : int, optional
        Threads that score recordings; by default as many as BLAS may use.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone.
    classes_ : ndarray of shape (n_classes,)
        The background included.
    background_ : label

    See Also
    --------
    Pooling : Makes one row of each recording, for a label per clip.

    Examples
    --------
    >>> from sklearn.ensemble import ExtraTreesClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from audioverify import DurationDecoder, MFCCTransformer, datasets
    >>> forest = FrameClassifier(ExtraTreesClassifier(20, random_state=0), context=0.05)
    >>> model = make_pipeline(MFCCTransformer(), forest, DurationDecoder())
    >>> model = model.fit(*datasets.make_clips(["alarm"], n_clips=4))
    >>> recording, truth = datasets.make_soundscape(["alarm"], n_events=2, snr=20)
    >>> [event.label for event in model.predict([recording])[0]]
    ['alarm', 'alarm']
    """

    def __init__(
        self, estimator: Any, *, context: float = 0.0, background: Label = None, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.context = context
        self.background = background
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of the classifier on the frames. An item of ``y`` is a list of events, or a label."""
        check_number(self.context, "context, in seconds,", at_least=0, at_most=60)
        if not (hasattr(self.estimator, "fit") and is_classifier(self.estimator)):
            raise ValueError(f"estimator must be a classifier, got {self.estimator!r}.")
        batch = check_batch(self, X, reset=True)
        targets = check_targets(y, len(batch), self.background)
        check_several_classes(targets)
        self.classes_, self.background_ = targets.classes, targets.background_label
        self.context_frames_ = count_hops(self.context, timed(batch.hop_length)) if self.context else 0
        widened = [with_context(frames, self.context_frames_) for frames in batch.recordings]
        segments = Batch(widened, batch.is_table).segments(targets)
        labels = self._labels[np.repeat(segments.codes, segments.sequences.lengths)]
        self.estimator_ = clone(self.estimator).fit(segments.sequences.values, labels)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The class of each column."""
        check_is_fitted(self, "estimator_")
        return self.classes_.astype(str).astype(object)

    def processor(self, hop_length: float | None) -> Processor:
        return Sliding(self._score, hop_length, self.context_frames_, self.context_frames_)

    def _batch(self, X: Any) -> Batch:
        check_is_fitted(self, "estimator_")
        return check_batch(self, X, reset=False)

    @property
    def _labels(self) -> np.ndarray:
        """The classes as the classifier gets them: all strings, if strings and numbers are mixed."""
        return np.array(self.classes_.tolist())

    def _score(self, frames: Frames) -> Frames:
        classes = tuple(self.classes_.tolist())
        background = None if self.background_ is None else classes.index(self.background_)
        probabilities = np.empty((len(frames), len(classes)))
        probabilities[:] = 1 / len(classes) if background is None else np.arange(len(classes)) == background
        if not frames.silent.all():
            rows = with_context(frames, self.context_frames_).values[~frames.silent]
            own_order = self.estimator_.classes_.tolist()
            columns = [own_order.index(label) for label in self._labels.tolist()]
            probabilities[~frames.silent] = _probabilities(self.estimator_, rows)[:, columns]
        return frames.with_values(np.log(np.maximum(probabilities, _LEAST_PROBABILITY)), classes, background)


def with_context(frames: Frames, reach: int) -> Frames:
    """Each frame beside the mean of the audible frames among the ``reach`` before it, and among those after it.

    Where there are none, the frame itself stands in. Each mean is summed afresh, so it does not depend on the blocks.
    """
    if not reach:
        return frames
    audible = (~frames.silent).astype(frames.values.dtype)[:, None]
    offsets, parts = np.arange(-reach, reach + 1), [frames.values]
    for side in (offsets < 0, offsets > 0):
        total, count = (correlate1d(each, side, axis=0, mode="constant") for each in (frames.values * audible, audible))
        parts.append(np.divide(total, count, out=frames.values.copy(), where=count > 0))
    return frames.with_values(np.hstack(parts), frames.columns * 3)


def _probabilities(classifier: Any, rows: np.ndarray) -> np.ndarray:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)
    if hasattr(classifier, "decision_function") and getattr(classifier, "decision_function_shape", None) != "ovo":
        margins = classifier.decision_function(rows)
        return softmax(np.column_stack([np.zeros(len(rows)), margins]) if margins.ndim == 1 else margins, axis=1)
    return classifier.predict(rows)[:, None] == classifier.classes_
