"""Which rows of a table are events, and when in its recording each of them is."""

from itertools import pairwise
from typing import Any

import numpy as np

from ...core import as_event
from ._columns import Columns, plain_name
from ._numbers import read_numbers
from ._table import RowError, Table


def read_times(
    table: Table, columns: Columns, names: list[str], labels: list[Any]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of the rows that are events, and the onset and offset of every row.

    ``names`` and ``labels`` are each row's recording and label.
    """
    onset, offset = _times(table, columns)
    rows = _timed_rows(table, columns, names, labels, onset, offset)
    if {"selection", "view"} <= columns.keys():
        rows = _one_view(table, columns, rows, names, onset.tolist(), offset.tolist(), list(map(str, labels)))
    if {"selection", "recording"} <= columns.keys() and "file offset" not in columns:
        _refuse_running_times(table, rows, names, onset)
    return rows, onset, offset


def _times(table: Table, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The onset and offset of each row within its recording, or NaN."""
    fields = ["onset", "offset", "duration", *["file offset"] * ("recording" in columns)]
    times = read_numbers(table, {field: columns[field] for field in fields if field in columns})
    onset = times["onset"]
    with np.errstate(all="ignore"):  # what is not finite is refused later
        offset = times.get("offset", onset + times.get("duration", 0))
        if "duration" in times:
            offset = np.where(np.isnan(offset), onset + times["duration"], offset)
        if "file offset" in times:  # Raven's times run on from one file of a sequence to the next
            start = times["file offset"]
            return start, np.where(start == onset, offset, start + (offset - onset))
    return onset, offset


def _timed_rows(
    table: Table, columns: Columns, names: list[str], labels: list[Any], onset: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """The positions of the rows that have times, after a check that each of the others has a reason."""
    is_timed = (onset >= 0) & (onset <= offset) & np.isfinite(offset)
    if str(labels[-1]).lower() in ("total", "sum") and len(onset) > 1 and np.isclose(onset[-1], np.nansum(onset[:-1])):
        raise RowError(table.rows[-1], "it looks like a spreadsheet's row of totals, and is no event. Delete it.")
    lists_types = {"name", "startseconds", "stopseconds"} <= set(map(plain_name, table.names))  # DAS, used or not
    for row in np.flatnonzero(~is_timed).tolist():
        has_onset, has_offset = ~np.isnan([onset[row], offset[row]])
        if has_onset and has_offset:
            try:
                as_event((onset[row], offset[row], ""))
            except ValueError as error:
                raise RowError(table.rows[row], error) from None
        cells = [str(column[row]).strip() for column in table.columns]
        is_listed = names[row] and labels[row] == "" and not cells[columns["onset"].position][:1].isdigit()
        is_unused = lists_types and not offset[row] > 0
        has_reason = table.is_blank(row) or is_unused or (is_listed and not has_offset and "POS" not in cells)
        if has_onset or not has_reason:
            lacking = "offset" if has_onset else "file offset" if "file offset" in columns else "onset"
            raise RowError(table.rows[row], f"its {lacking} is missing.")
    return np.flatnonzero(is_timed)


def _one_view(table: Table, columns: Columns, rows: np.ndarray, *fields: list[Any]) -> np.ndarray:
    """Raven lists a selection once for each view of the sound. The spectrogram's row has its frequency bounds."""
    selections, views = (list(map(str, table.columns[columns[field].position])) for field in ("selection", "view"))
    if len(set(selections)) == len(selections):
        return rows
    keys = list(zip(selections, *fields, strict=True))
    chosen: dict[tuple, int] = {}
    for row in rows.tolist():
        if keys[row] not in chosen or "spectrogram" in views[row].lower():
            chosen[keys[row]] = row
    return np.array(list(chosen.values()), int)


def _refuse_running_times(table: Table, rows: np.ndarray, names: list[str], onset: np.ndarray) -> None:
    """Refuse a Raven table of several files, unless its times cannot be those of the files played end to end."""
    in_order = rows[np.argsort(onset[rows])].tolist()
    changes = [(one, other) for one, other in pairwise(in_order) if names[one] != names[other]]
    takes_turns = len(changes) >= len({names[row] for row in in_order})
    if changes and not takes_turns and all(onset[one] < onset[other] for one, other in changes):
        raise RowError(
            table.rows[changes[0][1]],
            "its times may run on from the file before, and the column 'File Offset (s)' is missing. "
            "Add that measurement in Raven, and save the table again.",
        )
