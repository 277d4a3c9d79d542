"""From either form of ``y``, labels or event lists, to labelled segments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..core import BACKGROUND, Event, Label, as_events, is_background, is_event, is_label, plain_label, sorted_labels

ROUNDING = 0.1  # seconds by which an annotation may overshoot its recording and merely be clipped


@dataclass(frozen=True, eq=False)
class Targets:
    """A checked ``y``: per recording a label, or a list of events outside which is background."""

    items: Sequence[Any]
    classes: np.ndarray
    background: int | None  # its index in classes, unless nothing names it

    @property
    def has_events(self) -> bool:
        return not isinstance(self.items, np.ndarray)

    @property
    def background_label(self) -> Label:
        """The background class, or None if nothing names it."""
        return None if self.background is None else self.classes.tolist()[self.background]

    def segments(self, index: int, duration: float) -> Iterator[tuple[float, float, int]]:
        """Onset, offset and class index of the events of one recording, and of the background between them."""
        item, classes = self.items[index], self.classes.tolist()
        if is_label(item):
            yield 0.0, duration, classes.index(item)
            return
        assert self.background is not None
        for row, event in enumerate(item):
            if event.offset > duration + ROUNDING:
                raise ValueError(
                    f"y[{index}], event {row}: it ends at {event.offset:g} s, but the recording lasts {duration:g} s."
                )
        covered = 0.0
        for onset, offset, label, _ in _merged(item):
            if label != classes[self.background]:
                if min(onset, duration) > covered:
                    yield covered, min(onset, duration), self.background
                yield min(onset, duration), min(offset, duration), classes.index(label)
                covered = max(covered, offset)
        if covered < duration:
            yield covered, duration, self.background


def check_targets(y: Any, n_recordings: int, background: Label = None) -> Targets:
    """Check ``y``, and find its classes and which of them is the background."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if is_label(y) or isinstance(y, Mapping | Event) or (hasattr(y, "columns") and len(y.columns) > 1):
        raise ValueError("y must be a list with a label or a list of events for each recording. Wrap one in a list.")
    items: Any = (
        y if isinstance(y, (list, tuple)) else np.asarray(y).ravel() if hasattr(y, "columns") else np.asarray(y)
    )
    if len(items) and isinstance(items[0], tuple) and is_event(items[0]):
        raise ValueError("y is one list of events, but needs one for each recording. Wrap it in a list: [events].")
    if len(items) != n_recordings:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_recordings} and {len(items)}.")

    is_plain = isinstance(items, np.ndarray) and items.dtype != object and items.ndim < 3 and items.size > 0
    for index, item in enumerate(() if is_plain else items):
        if item is None or (is_label(item) and item != item):
            raise ValueError(f"y[{index}] is missing ({item}). Label that recording, or leave it out.")
    if is_plain or all(is_label(item) for item in items):
        if not is_plain and len({isinstance(item, str) for item in items}) > 1:
            raise ValueError(f"y mixes strings and numbers as labels: {sorted_labels(items)}.")
        items = column_or_1d(items, warn=True)
        if items.dtype == object or items.dtype.kind == "f":
            check_classification_targets(items)
        labels, has_events = np.unique(items).tolist(), False
    else:
        items = [
            plain_label(item) if is_label(item) else _events(item, f"y[{index}]") for index, item in enumerate(items)
        ]
        per_item = ([item] if is_label(item) else [event.label for event in item] for item in items)
        labels, has_events = list({label for item in per_item for label in item}), True

    named = [label for label in labels if is_background(label, background)]
    if len(named) > 1:
        raise ValueError(f"y spells the background in several ways, {sorted(named)}. Choose one.")
    if not named and has_events:
        named = [_implied_background(items) if background is None else background]
        labels = list({*labels, *named})
    if not named and background is not None:
        raise ValueError(f"background={background!r} is not among the classes in y, {labels}.")
    labels = sorted_labels(labels)
    named = named or (labels[:1] if len(labels) == 2 and labels[0] == 0 else [])
    is_mixed = isinstance(labels[0], str) != isinstance(labels[-1], str)
    classes = np.array(labels, object if is_mixed else None) if has_events else np.unique(items)
    return Targets(items, classes, labels.index(named[0]) if named else None)


def check_detection_targets(y: Any, n_recordings: int, background: Label = None) -> Targets:
    """Check a ``y`` that must have both events and background."""
    targets = check_targets(y, n_recordings, background)
    labels = targets.classes.tolist()
    hint = "If this is a fold of cross-validation on clips that are sorted by class, pass cv=StratifiedKFold(...)."
    if targets.background is None:
        raise ValueError(
            f'y has no background, only {labels}. Add recordings without events, labelled "background", '
            f"or name the class that is the background with background=. {hint}"
        )
    if len(labels) < 2:
        raise ValueError(
            "y has only one class, the background. Add clips or annotations of the sound to find; "
            f"without any, use OneClassGMMVerifier. {hint}"
        )
    return targets


def _merged(events: list[Event]) -> list[Event]:
    """In order of onset. A mark that lies mostly within an earlier one of its class is part of that event."""
    result: list[Event] = []
    latest: dict[Label, int] = {}
    for event in sorted(events, key=lambda event: event[:2]):
        earlier = result[latest[event.label]] if event.label in latest else None
        if earlier and earlier.offset > (event.onset + event.offset) / 2:
            result[latest[event.label]] = earlier._replace(offset=max(earlier.offset, event.offset))
        else:
            latest[event.label] = len(result)
            result.append(event)
    return result


def _implied_background(items: Sequence[Any]) -> Label:
    """Clips labelled 0 or False are background beside annotated recordings, unless events bear that label."""
    in_events = any(event.label == 0 for item in items if not is_label(item) for event in item)
    return BACKGROUND if in_events else next((item for item in items if is_label(item) and item == 0), BACKGROUND)


def _events(item: Any, name: str) -> list[Event]:
    return [event._replace(label=plain_label(event.label)) for event in as_events(item, name)]
