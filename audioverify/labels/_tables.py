"""Items of ``y`` from data frames and annotation files."""

from typing import Any

from ..core.tables import Marks, read_data_frame, read_one_recording
from ._annotation import Annotation, complement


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
