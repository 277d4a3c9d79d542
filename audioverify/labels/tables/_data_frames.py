"""Data frames as tables, and as lists of events."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from ...core import Event, as_event, is_label, plain_label
from ._rules import Marks, read_table
from ._table import RowError, Table


def read_data_frame(frame: Any, name: str) -> dict[str, Marks]:
    """The marks of each recording, as :func:`read_table` gives them. Messages call the frame ``name``."""
    if not len(frame):
        return {}
    levels = [level for level in getattr(getattr(frame, "index", None), "names", ()) if level is not None]
    if levels := [level for level in levels if level not in frame.columns]:
        frame = frame.reset_index(levels)
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError(f"{name} has two columns of the same name among {names}. Rename one.")
    table = Table(list(map(str, names)), [_cells(frame[column]) for column in names], range(len(frame)))
    try:
        return read_table(table)
    except RowError as error:
        raise error.within(name) from None


def read_one_recording(frame: Any, name: str) -> Marks:
    """The marks of a data frame that covers one recording."""
    marks = read_data_frame(frame, name)
    if len(marks) > 1:
        raise ValueError(f"{name} holds the events of several recordings; give one table per recording.")
    return next(iter(marks.values()), Marks())


def as_events(events: Any, name: str = "events") -> list[Event]:
    """Checked events from tuples or a data frame. Messages call them ``name``."""
    if hasattr(events, "columns"):
        marks = read_one_recording(events, name)
        if marks.tags:
            raise ValueError(f"{name} needs the columns onset, offset and label, got {list(events.columns)}.")
        return marks.events
    if is_label(events) or not isinstance(events, Iterable):
        raise ValueError(f"{name} must be a list of (onset, offset, label) events, got {events!r}.")
    checked = []
    for index, row in enumerate(events):
        try:
            checked.append(as_event(row))
        except ValueError as error:
            raise ValueError(f"{name}, event {index}: {error}") from None
    return checked


def _cells(column: Any) -> list[Any]:
    cells = column.to_list()
    is_missing = column.isna() if hasattr(column, "isna") else [cell is None or cell != cell for cell in cells]
    if set(map(type, cells)) <= {str, int, float, bool} and not any(is_missing):
        return cells
    return [
        "" if missing else cell.total_seconds() if isinstance(cell, timedelta) else plain_label(cell)
        for cell, missing in zip(cells, is_missing, strict=True)
    ]
