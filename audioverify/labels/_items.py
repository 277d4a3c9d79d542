"""The forms that an item of ``y`` may take: a label, a set of labels, a list of events, an annotation or a table."""

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from ..core import Event, Label, is_event, is_label, plain_label
from ._annotation import Annotation, complement
from .tables import Marks, as_events, read_data_frame, read_one_recording


def is_tag_set(item: object) -> bool:
    """Whether an item of ``y`` is a set of labels, each of which is somewhere in the recording."""
    return isinstance(item, Set)


def is_timed(item: object) -> bool:
    """Whether a checked item lists events, as opposed to being a label or a set of labels."""
    return isinstance(item, list | Annotation)


def labels_in(item: Any) -> Iterable[Label]:
    """The labels that a checked item bears."""
    return [item] if is_label(item) else item if is_tag_set(item) else [event.label for event in item]


def relabelled(item: Any, rename: Callable[[Label], Label]) -> Any:
    """A checked item with ``rename(label)`` in place of each label."""
    if not is_timed(item):
        return frozenset(map(rename, item)) if is_tag_set(item) else rename(item)
    events = [event if (label := rename(event.label)) is event.label else event._replace(label=label) for event in item]
    return Annotation(events, item.reviewed) if isinstance(item, Annotation) else events


def check_items(y: Any, name: str = "y") -> list[Any]:
    """Each item of ``y`` as a plain label, a frozenset of them, a list of ``Event`` or an ``Annotation``."""
    if y is None:
        raise ValueError(f"This estimator requires {name} to be passed, but the target {name} is None.")
    is_table = hasattr(y, "columns")
    if is_label(y) or isinstance(y, Mapping | Set | Event | Annotation) or (is_table and len(y.columns) > 1):
        raise ValueError(
            f"{name} must be a list with a label or a list of events for each recording. Wrap one in a list."
        )
    if not isinstance(y, list | tuple):
        y = np.asarray(y)
        y = y.ravel() if y.shape[1:] == (1,) else y
        if y.ndim == 1 and y.dtype.kind in "biuU":
            return y.tolist()
    if len(y) and isinstance(y[0], tuple) and is_event(y[0]):
        raise ValueError(
            f"{name} is one list of events, but needs one for each recording. Wrap it in a list: [events]."
        )
    return [_check_item(item, f"{name}[{index}]") for index, item in enumerate(y)]


def _check_item(item: Any, name: str) -> Any:
    if hasattr(item, "columns"):
        item = table_item(item, name)
    if item is None or type(item).__name__ == "NAType" or (is_label(item) and item != item):
        raise ValueError(f"{name} is missing ({item}). Label that recording, or leave it out.")
    if is_label(item):
        return plain_label(item)
    if is_tag_set(item):
        if not all(is_label(label) and label == label for label in item):
            raise ValueError(f"{name} is a set, so it must hold strings or numbers, got {item!r}.")
        return frozenset(map(plain_label, item))
    if isinstance(item, list) and item and all(isinstance(label, str) for label in item):
        raise ValueError(f"{name} is a list of labels, {item!r}. Give several labels as a set, and one as it is.")
    return relabelled(item if isinstance(item, Annotation) else as_events(item, name), plain_label)


def as_item(marks: Marks) -> Any:
    """A list of events, an ``Annotation`` if some time is unknown, or else the label or set of labels without times."""
    if marks.tags:
        return next(iter(marks.tags)) if len(marks.tags) == 1 else frozenset(marks.tags)
    if marks.unknown:
        return Annotation(marks.events, reviewed=complement(marks.unknown))
    return marks.events


def table_item(frame: Any, name: str) -> Any:
    """The item of a data frame that covers one recording. Messages call the frame ``name``."""
    return as_item(read_one_recording(frame, name))


def table_items(frame: Any, name: str) -> dict[str, Any]:
    """The item of each recording that a data frame names. A frame that names none has the one key ""."""
    return {recording: as_item(marks) for recording, marks in read_data_frame(frame, name).items()}
