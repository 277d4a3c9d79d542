"""What the checked items of ``y_true`` and ``y_pred`` say, for metrics and plots alike."""

import math
from collections.abc import Collection
from typing import Any

from ..core import Label, is_background, is_label
from ..labels import Annotation, find_background, is_timed, labels_in


def find_sounds(y_true: list, y_pred: list, background: Label) -> set[Label]:
    """The labels of both sides, without the background.

    That is found by the rule of the estimators. A label that is detected is thereby known to be a sound, and so is
    one that all recordings bear, unless the rule names it.
    """
    examples = {event.label: event for item in y_pred if is_timed(item) for event in item}
    detected = [event for label, event in examples.items() if not is_background(label)]
    if all(map(is_label, y_true)):
        background = find_background(y_true, background)
        detected = detected if len(set(y_true)) > 1 or y_true[0] in examples else []
    background = find_background([*y_true, detected], background)
    labels = {label for item in y_true + y_pred for label in labels_in(item)} - {background}
    # The two sides may write "background" in different letter cases.
    return {label for label in labels if not (is_background(label) and is_background(background))}


def reviewed_spans(truth: Any, sounds: Collection[Label]) -> list[tuple[float, float]]:
    """The spans in which the truth is complete. An event of the background says that its span is one."""
    if not isinstance(truth, Annotation) or truth.reviewed is None:
        return [(0.0, math.inf)]
    empty = [event[:2] for event in truth if event.label not in sounds]
    return Annotation([], truth.reviewed + empty).reviewed or []
