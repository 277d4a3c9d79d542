"""What fitted models say, in the forms that the displays draw."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import audio
from ..audio import Recording, duration
from ..base import setting_of, steps_of
from ..core import Event, Frames, Label, is_background, is_label
from ..detection import detect, score_blocks, works_in_blocks


def verification_scores(estimator: Any, X: Any, pos_label: Label) -> tuple[np.ndarray, float, Label]:
    """A score per recording that is high for the positive class, the model's threshold on it, and that class."""
    *features, model = _scoring_steps(estimator)
    is_verifier = hasattr(model, "window_threshold_")
    classes = np.asarray(getattr(model, "classes_", [-1, 1] if is_verifier else [])).tolist()
    if len(classes) != 2 or not (hasattr(model, "decision_function") or hasattr(model, "predict_proba")):
        raise ValueError(
            f"estimator must score whole recordings of two classes, as a verifier does; got {type(model).__name__}. "
            "For a detector of events, use RecallCurveDisplay."
        )
    if pos_label is None:
        pos_label = getattr(model, "target_", -1) if is_verifier else classes[not is_background(classes[1])]
    if pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not among the classes {classes}.")

    X = _transform(features, X)
    if is_verifier:
        sign = 1 if pos_label == getattr(model, "target_", 1) else -1
        return sign * model.score_samples(X), sign * model.threshold_, pos_label
    if hasattr(model, "decision_function"):
        return (1 if pos_label == classes[1] else -1) * model.decision_function(X), 0.0, pos_label
    return model.predict_proba(X)[:, classes.index(pos_label)], 0.5, pos_label


def positives(y_true: ArrayLike, pos_label: Label) -> np.ndarray:
    """Marks the positive class of labels that a metric has checked: by default the greater, as in the metrics."""
    return np.asarray(y_true) == (np.unique(y_true)[-1] if pos_label is None else pos_label)


def find_events(estimator: Any, recording: Recording) -> list[Event]:
    """The detections in one recording, which is read in blocks if the model allows it."""
    if works_in_blocks(_scoring_steps(estimator)) and hasattr(steps_of(estimator)[-1], "event_processor"):
        return list(detect(estimator, recording))
    events = estimator.predict([recording])[0]
    if is_label(events):
        raise ValueError("estimator must predict events, but gives labels. End its pipeline with HangoverSmoother().")
    return events


def find_margin(estimator: Any, recording: Recording) -> Frames:
    """The :func:`best_margin` of one recording. Features and scores last for one block, if the model allows it."""
    steps = _scoring_steps(estimator)
    blocks = score_blocks(steps, recording) if works_in_blocks(steps) else _transform(steps, [recording])
    return Frames.join([best_margin(block) for block in blocks])


def best_margin(scores: Frames) -> Frames:
    """By how much the best class beats the background at each frame."""
    if not isinstance(scores, Frames):
        raise ValueError(f"scores must be the score Frames of one recording, got {type(scores).__name__}.")
    background, values = scores.background_column(), scores.values
    best = np.full((len(scores), 1), -np.inf, values.dtype)
    for column in set(range(values.shape[1])) - {background}:  # one at a time, so that a day's scores are not copied
        np.maximum(best, values[:, column, None], out=best)
    best -= values[:, background, None]
    return scores.with_values(best, ("margin",))


def with_rate(estimator: Any, recording: Recording) -> Recording:
    """The recording; bare samples are paired with the rate that the model states for them."""
    return audio.with_rate(recording, setting_of(estimator, "input_rate"))


def length_of(recording: Recording) -> float:
    """The time at which audio or frames end."""
    return float(recording[-1:].edges[-1]) if isinstance(recording, Frames) else duration(recording)


def _scoring_steps(estimator: Any) -> list[Any]:
    """The steps of a model, without a last one that only turns scores into events."""
    *steps, last = steps_of(estimator)
    return steps if steps and hasattr(last, "event_processor") and not hasattr(last, "transform") else [*steps, last]


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X
