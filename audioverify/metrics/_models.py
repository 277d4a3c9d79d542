"""What scorers and plots must learn from a fitted model before they can compare its output with ``y``."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import audio
from ..base import setting_of
from ..core import Frames, Label, is_label, sorted_labels
from ..labels import find_background, labels_in


def background_for(model: Any, X: Any, items: list) -> Label:
    """The background among the checked items of ``y``: the model's own, unless ``y`` has another name for it."""
    background, classes = setting_of(model, "background_"), setting_of(model, "classes_")
    first = X[0] if isinstance(X, list | np.ndarray) and len(X) else None
    if isinstance(first, Frames) and first.background is not None:  # scores, for a last step on its own
        background, classes = first.columns[first.background], first.columns
    if background is None or classes is None or any(background in labels_in(item) for item in items):
        return background
    known = set(classes)
    unknown = {item for item in items if is_label(item) and item not in known}
    named = find_background([*unknown, []])
    return named if named in unknown else background


def normal_label(model: Any, labels: list[Label]) -> Label:
    """The label of normal sound in the ``y`` on which a one-class model is judged."""
    present = set(labels)
    stated = [label for name in ("background_", "background") if (label := setting_of(model, name)) in present]
    normal = stated[0] if stated else 1 if present <= {1, -1} else find_background(labels)
    if normal is None:
        raise ValueError(
            f"Nothing says which of the labels {sorted_labels(present)} is the normal sound. Name it with background= "
            'on the verifier, or label it "background".'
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
