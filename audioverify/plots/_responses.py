"""What fitted models say, in the forms that the displays draw."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_outlier_detector

from ..audio import Recording
from ..core import Chain, Event, Frames, Label, is_label, timed
from ..detection import score_blocks, works_in_blocks
from ..features import steps_of
from ..labels import check_items, find_background
from ..metrics import normal_label


def verification_scores(estimator: Any, X: Any, y: Any, pos_label: Label) -> tuple[list, np.ndarray, float, Label]:
    """Two-class labels, a score that is high for the positive class, the model's threshold on it, and that class."""
    steps = steps_of(estimator)
    *features, model = steps[:-1] if len(steps) > 1 and _only_decodes(steps[-1]) else steps
    labels = check_items(y)
    if is_outlier_detector(model):
        background = normal_label(model, labels)
        faults = set(labels) - {background}
        fault = faults.pop() if len(faults) == 1 else "anomaly"
        labels, classes = [label if label == background else fault for label in labels], [fault, background]
    else:
        classes = np.asarray(getattr(model, "classes_", [])).tolist()
        background = find_background(classes, getattr(model, "background_", None))
    has_scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
    if len(classes) != 2 or not has_scores or hasattr(model, "event_processor"):
        raise ValueError(
            f"estimator must score whole recordings of two classes, as a verifier does; got {type(model).__name__}. "
            "For a detector of events, use RecallCurveDisplay."
        )
    if pos_label is None:
        pos_label = classes[classes[1] != background]
    if pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not among the classes {classes}.")

    X = _transform(features, X)
    if not hasattr(model, "decision_function"):
        return labels, model.predict_proba(X)[:, classes.index(pos_label)], 0.5, pos_label
    margins = (1 if pos_label == classes[1] else -1) * model.decision_function(X)
    # A verifier's scores are shown as score_samples gives them, which is high for its target or for normal sound.
    threshold = getattr(model, "threshold_", 0.0) * (1 if pos_label == getattr(model, "target_", classes[1]) else -1)
    return labels, margins + threshold, threshold, pos_label


def positives(y_true: ArrayLike, pos_label: Label) -> np.ndarray:
    """Marks the positive class of labels that a metric has checked: by default the greater, as in the metrics."""
    return np.asarray(y_true) == (np.unique(y_true)[-1] if pos_label is None else pos_label)


def run_detector(estimator: Any, recording: Recording) -> Iterator[tuple[Frames | None, list[Event]]]:
    """The scores and the detections of one recording, from one pass: block by block, if the model allows it."""
    *steps, last = steps_of(estimator)
    if not (steps and works_in_blocks(steps) and hasattr(last, "event_processor")):
        yield _run_whole(steps, last, recording)
        return
    stages = None
    blocks: Iterator[Any] = chain(score_blocks(steps, recording), [None])
    for block, following in pairwise(blocks):
        if stages is None:
            processor = last.event_processor(timed(block.grid).hop_length)
            stages = processor.processors if isinstance(processor, Chain) else [processor]
        outputs = [block]  # a last step that scores frames itself hands the scores from one stage to the next
        for stage in stages:
            outputs.append(stage.push(outputs[-1], following is None))
        yield next(filter(_is_scores, outputs), None), outputs[-1]


def _run_whole(steps: list[Any], last: Any, recording: Recording) -> tuple[Frames | None, list[Event]]:
    X = _transform(steps, [recording])
    events = last.predict(X)[0]
    if is_label(events):
        raise ValueError("estimator must predict events, but gives labels. End its pipeline with HangoverSmoother().")
    scores = X[0] if _is_scores(X[0]) or not hasattr(last, "transform") else last.transform(X)[0]
    return scores if _is_scores(scores) else None, events


def _is_scores(output: Any) -> bool:
    return isinstance(output, Frames) and output.background is not None


def _only_decodes(step: Any) -> bool:
    return hasattr(step, "event_processor") and not hasattr(step, "transform")


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X
