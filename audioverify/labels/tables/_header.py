"""The fields of a table, from its header, its row of units and what its columns hold."""

import dataclasses
import re
from itertools import pairwise

import numpy as np

from ._columns import AUDIO_NAME, FREQUENCY_UNITS, TIME_UNITS, Column, Columns, find_columns, plain_name
from ._numbers import read_numbers
from ._table import RowError, Table

_TIME_WORD = re.compile(r"start|begin|onset|offset|stop|^end")


def read_header(table: Table, label_column: str | None) -> tuple[Table, Columns]:
    """The table without its row of units, and the column of each field."""
    columns = find_columns(table.names)
    lower = [name.strip().lower() for name in table.names]
    if label_column is not None and table.names:
        if label_column.lower() not in lower:
            raise RowError(table.header_row, f"there is no column {label_column!r} among {table.names}.")
        position = lower.index(label_column.lower())
        columns = {field: column for field, column in columns.items() if column.position != position}
        columns["label"] = Column(position, plain_name(label_column))
    for column in columns.values():
        if lower.count(lower[column.position]) > 1:
            raise RowError(table.header_row, f"two columns are called {table.names[column.position]!r}. Rename one.")
    if not table.rows:
        return table, columns
    table, columns = _with_units(table, columns)
    if "recording" not in columns:
        columns |= _recording_by_content(table, columns)
    if not (_has_times(table, columns) or _labels_recordings(table, columns) or "unreviewed from" in columns):
        kind = "keys" if table.verbatim else "columns"
        cause = f"it needs the {kind} onset, offset and label, with times in seconds, got {table.names}."
        raise RowError(table.header_row, cause)
    return table, columns


def _with_units(table: Table, columns: Columns) -> tuple[Table, Columns]:
    first = {field: plain_name(table.columns[column.position][0]) for field, column in columns.items()}
    if first.get("onset") not in TIME_UNITS:
        return table, columns
    units = TIME_UNITS | FREQUENCY_UNITS
    columns = {field: column._replace(unit=units.get(first[field], column.unit)) for field, column in columns.items()}
    return dataclasses.replace(table, columns=[cells[1:] for cells in table.columns], rows=table.rows[1:]), columns


def _recording_by_content(table: Table, columns: Columns) -> Columns:
    """A column of audio files names the recordings, whatever it is called, since they must not be merged."""
    label = columns.get("label")
    for position, cells in enumerate(table.columns):
        first = str(next(filter(None, cells), "")).strip()
        if AUDIO_NAME.fullmatch(first) and not (label and label.position == position):
            return {"recording": Column(position)}
    return {}


def _has_times(table: Table, columns: Columns) -> bool:
    """Onsets alone are points in time only if no other column could hold their ends."""
    others = set(map(plain_name, table.names)) - {"value"}
    return "onset" in columns and ("offset" in columns or "duration" in columns or len(others) <= len(columns))


def _labels_recordings(table: Table, columns: Columns) -> bool:
    """Whether the rows label whole recordings, as opposed to events whose times have unusual names."""
    if "recording" not in columns or any(_TIME_WORD.search(plain_name(name)) for name in table.names):
        return False
    if "onset" in columns or not (columns.keys() & {"label", "labels"} or len(table.names) == 1):
        return False
    return not any(_could_be_times(table, *pair) for pair in pairwise(range(len(table.names))))


def _could_be_times(table: Table, first: int, second: int) -> bool:
    try:
        onset, offset = read_numbers(table, {"onset": Column(first), "offset": Column(second)}).values()
    except RowError:
        return False
    return bool(np.any(onset < offset) and not np.any((onset < 0) | (offset < onset)))
