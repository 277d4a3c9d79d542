"""What scorers and plots must learn from a fitted model before they can compare its output with ``y``."""

from typing import Any

import numpy as np
from sklearn.base import is_outlier_detector

from .. import audio
from ..core import BACKGROUND, Frames, Label, is_label, plain_label, sorted_labels
from ..features import setting_of, steps_of
from ..labels import find_background, labels_in, relabelled

_ANOMALY = "anomaly"  # what a one-class verifier calls its events
_ONE_CLASS = BACKGROUND, _ANOMALY


def truth_for(model: Any, X: Any, items: list) -> tuple[list, Label]:
    """The checked items of ``y`` as a model's events are to be compared with them, and the background among them.

    A one-class verifier knows no kinds of fault, so for it every sound is an anomaly.
    """
    background, classes = _classes_of(model, X)
    known = set(() if classes is None else classes)
    if known == set(_ONE_CLASS) and not any(_ANOMALY in labels_in(item) for item in items):
        normal = normal_label(model, items)
        items = [frozenset([item]) if is_label(item) else item for item in items]
        items = [relabelled(item, lambda label: BACKGROUND if label == normal else _ANOMALY) for item in items]
        return items, BACKGROUND
    if background is None or not known or any(background in labels_in(item) for item in items):
        return items, background
    unknown = {item for item in items if is_label(item) and item not in known}
    named = find_background([*unknown, []])  # y may have another name for the background than the model has
    return items, named if named in unknown else background


def sounds_of(model: Any, X: Any = None) -> list[Label]:
    """The labels of a model's events, in the order of the columns of its ``decision_function``."""
    background, classes = _classes_of(model, X)
    if classes is _ONE_CLASS:
        return [_ANOMALY]
    return [plain_label(label) for label in (() if classes is None else classes) if label != background]


def _classes_of(model: Any, X: Any) -> tuple[Label, Any]:
    """A model's background, and all the classes of its score frames. Either is None if the model does not tell."""
    first = X[0] if isinstance(X, list | np.ndarray) and len(X) else None
    if isinstance(first, Frames) and first.background is not None:  # Pipeline.score shows its last step only scores
        return first.columns[first.background], first.columns
    steps = steps_of(setting_of(model, "global_estimator_") or model)
    is_one_class = any(hasattr(step, "__sklearn_tags__") and is_outlier_detector(step) for step in steps)
    return setting_of(model, "background_"), _ONE_CLASS if is_one_class else setting_of(model, "classes_")


def normal_label(model: Any, items: list) -> Label:
    """The label of normal sound among the checked items of the ``y`` on which a one-class model is judged."""
    present = {label for item in items for label in labels_in(item)}
    for name in ("background_", "background"):
        if setting_of(model, name) in present:
            return setting_of(model, name)
    if present <= {1, -1} and all(map(is_label, items)):  # scikit-learn's labels for inliers and outliers
        return 1
    normal = find_background(items if len(present) > 1 else [*items, []])
    if normal is None:
        raise ValueError(
            f'Nothing says which of the labels {sorted_labels(present)} is the normal sound. Label it "background", '
            "or name it with background= on the verifier and score with eer_scorer or event_f_scorer."
        )
    return normal


def durations_of(model: Any, X: Any) -> list[float]:
    """The time at which each of a model's recordings ends."""
    rate = setting_of(model, "input_rate")
    return [
        end_of(item if isinstance(item, Frames) else audio.with_rate(item, rate)) for item in audio.check_recordings(X)
    ]


def end_of(recording: Any) -> float:
    """The time at which audio or frames end."""
    return float(recording[-1:].edges[-1]) if isinstance(recording, Frames) else audio.duration(recording)
