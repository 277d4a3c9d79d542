"""The metrics as scorers for scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from sklearn.base import is_outlier_detector
from sklearn.metrics import make_scorer

from ..features import steps_of
from ..labels import Annotation, check_items, labels_in
from ._comparison import compare
from ._matching import Tolerance, match_events
from ._models import durations_of, normal_label, sounds_of, truth_for
from ._scores import harmonic_mean, share
from ._verification import equal_error_rate, larger_error_rate


@dataclass(frozen=True)
class EventFScorer(Tolerance):
    """The event F-score of ``estimator.predict(X)``; see :func:`make_event_f_scorer`."""

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        y_true, y_pred = check_items(y_true), check_items(estimator.predict(X), "predict(X)")
        if len(y_true) != len(y_pred):
            raise ValueError(f"y needs one item for each of the {len(y_pred)} recordings, got {len(y_true)}.")
        weights = np.ones(len(y_true)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != (len(y_true),) or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise ValueError(f"sample_weight must be {len(y_true)} finite numbers of at least 0, one per recording.")
        durations = None if all(isinstance(item, list) for item in y_pred) else durations_of(estimator, X)
        y_true, background = truth_for(estimator, X, y_true)
        comparison = compare(y_true, y_pred, durations, background)
        is_right, is_counted, _ = match_events(comparison, self)
        n_true, detected = weights[comparison.true.recording].sum(), weights[comparison.detected.recording]
        n_matched, n_detected = detected[is_right].sum(), detected[is_counted].sum()
        return float(harmonic_mean(share(n_matched, n_detected, n_true), share(n_matched, n_true, n_detected)))


@dataclass(frozen=True)
class EERScorer:
    """Minus the equal error rate of an estimator's scores for whole recordings; ``eer_scorer`` is an instance.

    The scores come from ``decision_function``, or else from ``predict_proba``. For a one-class verifier, every label
    but that of normal sound is a fault. For a model that predicts events, the rate is the mean over its sounds, each of
    which is told from all recordings that lack it.
    """

    def __call__(self, estimator: Any, X: Any, y_true: Any) -> float:
        labels = check_items(y_true)
        if hasattr(estimator, "decision_function"):
            scores = estimator.decision_function(X)
        elif hasattr(estimator, "predict_proba"):
            scores = estimator.predict_proba(X)[:, -1]
        else:
            raise ValueError("eer_scorer needs a score per recording, from decision_function or predict_proba.")
        if any(hasattr(steps_of(estimator)[-1], name) for name in ("event_processor", "model_for")):
            return -_mean_error_rate(estimator, X, labels, scores)
        if is_outlier_detector(estimator):
            normal = normal_label(estimator, labels)
            return -equal_error_rate([label == normal for label in labels], scores)
        classes = np.asarray(estimator.classes_).tolist()
        if len(classes) != 2 or len(set(labels)) != 2 or not set(labels) & set(classes):
            raise ValueError(
                f"eer_scorer needs the same two classes in the estimator and in y, got {classes} and "
                f"{list(dict.fromkeys(labels))}. In cross-validation, use stratified folds."
            )
        low, high = classes
        return -equal_error_rate([label == high if high in labels else label != low for label in labels], scores)

    def __getattr__(self, name: str) -> NoReturn:
        # TunedThresholdClassifierCV takes its scorer apart, and the usual message would not tell what to do.
        raise AttributeError(
            f"eer_scorer has no attribute {name!r}. It needs scores, not decisions: for TunedThresholdClassifierCV, "
            "use eer_threshold_scorer."
        )


def _mean_error_rate(model: Any, X: Any, items: list, scores: np.ndarray) -> float:
    """The equal error rate of a model that predicts events, as the mean over the sounds for which ``y`` defines one."""
    if len(items) != len(scores):
        raise ValueError(f"y needs one item for each of the {len(scores)} recordings, got {len(items)}.")
    items, sounds, rates = truth_for(model, X, items)[0], sounds_of(model, X), []
    is_whole = np.ones(len(items), bool)  # a sound is not known to be absent where some time was not reviewed
    if any(isinstance(item, Annotation) and item.unreviewed() for item in items):
        ends = zip(items, durations_of(model, X), strict=True)
        is_whole[:] = [not (isinstance(item, Annotation) and item.unreviewed(end)) for item, end in ends]
    for sound, own in zip(sounds, scores.reshape(len(scores), -1).T, strict=False):
        is_present = np.array([sound in labels_in(item) for item in items])
        is_known = is_present | is_whole
        if is_present.any() and not is_present[is_known].all():
            rates.append(equal_error_rate(is_present[is_known], own[is_known]))
    if not rates:
        raise ValueError(
            f"eer_scorer needs recordings in y with one of the model's sounds, {sounds}, and recordings without it. "
            "In cross-validation, pass cv=StratifiedKFold(...)."
        )
    return float(np.mean(rates))


def make_event_f_scorer(*, collar: float = 0.2, offsets: bool = True, iou: float | None = None) -> EventFScorer:
    """A scorer of the event F-score, for ``scoring=`` in ``GridSearchCV`` or ``cross_val_score``.

    It takes the background from the fitted estimator. ``event_f_scorer`` is this scorer with the defaults.

    Parameters
    ----------
    collar, offsets, iou
        As for :func:`event_scores`.

    Returns
    -------
    EventFScorer
        To be called as ``scorer(estimator, X, y)``. It can be pickled, and saved with a search.

    Examples
    --------
    >>> make_event_f_scorer(collar=0.5, offsets=False)
    EventFScorer(collar=0.5, offsets=False, iou=None)
    """
    return EventFScorer(collar, offsets, iou)


event_f_scorer = EventFScorer()
"""The event F-score, for ``scoring=``."""

eer_scorer = EERScorer()
"""Minus the equal error rate, for ``scoring=``."""

eer_threshold_scorer = make_scorer(larger_error_rate, greater_is_better=False)
"""Minus the larger of the two error rates of hard decisions: the scorer for ``TunedThresholdClassifierCV``."""
