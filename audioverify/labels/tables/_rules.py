"""From the columns of a table to what it says about each recording."""

import dataclasses
import posixpath
import re
from collections import Counter, defaultdict
from itertools import repeat
from typing import Any

import numpy as np

from ...core import Event, Label, is_label
from ._columns import WHOLE_BAND, Columns, find_columns
from ._header import read_header
from ._numbers import read_numbers
from ._table import RowError, Table
from ._times import read_times


@dataclasses.dataclass
class Marks:
    """What a table says about one recording."""

    events: list[Event] = dataclasses.field(default_factory=list)
    rows: Any = ()  # the row number of each event
    unknown: list[tuple[float, float]] = dataclasses.field(default_factory=list)  # spans that were not reviewed
    tags: set[Label] = dataclasses.field(default_factory=set)  # labels without times


def read_table(table: Table, label_column: str | None = None, default_label: Label = None) -> dict[str, Marks]:
    """The marks of each recording, by its name in the table. A table that names none has the one key ""."""
    table, columns = read_header(table, label_column)
    if not table.rows:
        return {}
    names = _recordings(table, columns)
    marks = {name: Marks() for name in dict.fromkeys(names) if name}
    if "unreviewed from" in columns:
        table = _take_unreviewed(marks, table, columns, names)
    if "onset" not in columns:
        _add_tags(marks, table, columns, names, default_label)
        return marks

    labels = _labels(table, columns)
    rows, onset, offset = read_times(table, columns, names, labels)
    if "recording" in columns and "" in (named := _take(names, rows)):
        raise _nameless(table, rows[named.index("")])
    if len(rows) and not marks:
        marks[""] = Marks()

    if verdicts := _class_columns(table, columns):
        for row in rows.tolist():
            if any(cells[row] == "UNK" for cells in verdicts.values()):
                marks[names[row]].unknown.append((float(onset[row]), float(offset[row])))
        present = [(row, label) for row in rows.tolist() for label, cells in verdicts.items() if cells[row] == "POS"]
        rows, labels = np.array([row for row, _ in present], int), [label for _, label in present]
    else:
        if "label" in columns and columns["label"].name in ("commonname", "speciescode") and "nocall" in labels:
            rows = rows[[labels[row] != "nocall" for row in rows]]  # BirdNET's row for a recording without birds
        labels = _checked_labels(table, rows, _take(labels, rows), default_label)

    fields = zip(onset[rows].tolist(), offset[rows].tolist(), labels, _scores(table, columns, rows), strict=False)
    events: list[Any] = list(map(tuple.__new__, repeat(Event), fields))  # checked already, a column at a time
    _add_bands(events, table, columns, rows)
    _assign_to_recordings(marks, _take(names, rows), events, _take(table.rows, rows))
    return marks


def _take(cells: Any, rows: np.ndarray) -> Any:
    is_all = len(rows) == len(cells) and np.array_equal(rows, np.arange(len(rows)))
    return cells if is_all else [cells[row] for row in rows.tolist()]


def _recordings(table: Table, columns: Columns) -> list[str]:
    if "recording" not in columns:
        return [""] * len(table.rows)
    names = list(map(str, table.texts(columns["recording"].position, names_files=True)))
    if "folder" not in columns:
        return names
    places = list(zip(map(str, table.texts(columns["folder"].position, names_files=True)), names, strict=True))
    n_folders = Counter(name for _, name in set(places))
    return [posixpath.join(folder, name) if name and n_folders[name] > 1 else name for folder, name in places]


def _labels(table: Table, columns: Columns) -> list[Any]:
    column = columns.get("label") or columns.get("labels")
    return table.texts(column.position) if column else [""] * len(table.rows)


def _checked_labels(table: Table, rows: Any, labels: list[Any], default_label: Label) -> list[Label]:
    if default_label is not None:
        labels = [default_label if label == "" else label for label in labels]
    if "" in labels:
        cause = "its label is missing. Add one, name its column with label_column=, or give default_label=."
        raise RowError(table.rows[rows[labels.index("")]], cause)
    if not set(map(type, labels)) <= {str, int, bool}:
        for row, label in zip(rows, labels, strict=True):
            if not is_label(label) or label != label:
                raise RowError(table.rows[row], f"its label must be a string or a number, got {label!r}.")
    return labels


def _take_unreviewed(marks: dict[str, Marks], table: Table, columns: Columns, names: list[str]) -> Table:
    """Note the spans that nobody has reviewed, and return the table with their cells empty."""
    own = {field: column for field, column in columns.items() if field.startswith("unreviewed")}
    times = read_numbers(table, own)
    starts = times["unreviewed from"]
    ends = times.get("unreviewed to", np.full(len(starts), np.nan))
    for row in np.flatnonzero(~np.isnan(starts) | ~np.isnan(ends)).tolist():
        start, end = float(starts[row]), np.inf if np.isnan(ends[row]) else float(ends[row])
        if not 0 <= start <= end:
            raise RowError(table.rows[row], f"its unreviewed time cannot run from {start:g} s to {end:g} s.")
        if "recording" in columns and not names[row]:
            raise _nameless(table, row)
        marks.setdefault(names[row], Marks()).unknown.append((start, end))
    taken = {column.position for column in own.values()}
    cells = [[""] * len(cells) if position in taken else cells for position, cells in enumerate(table.columns)]
    return dataclasses.replace(table, columns=cells)


def _add_tags(marks: dict[str, Marks], table: Table, columns: Columns, names: list[str], default_label: Label) -> None:
    for row, (name, label) in enumerate(zip(names, _labels(table, columns), strict=True)):
        if not name and not table.is_blank(row):
            raise _nameless(table, row)
        if "label" not in columns and isinstance(label, str):
            label = [part.strip() for part in re.split("[,;]", label) if part.strip()]
        if name and (label != "" or default_label is not None):
            several = label if "label" not in columns and isinstance(label, list | tuple | set) else [label]
            marks[name].tags.update(_checked_labels(table, [row] * len(several), list(several), default_label))


def _nameless(table: Table, row: int) -> RowError:
    return RowError(table.rows[row], "the name of its recording is missing. If some rows name one, all must.")


def _class_columns(table: Table, columns: Columns) -> dict[str, list[str]]:
    """POS, NEG or UNK for each class and row, if the table has a column per class as DCASE's few-shot tables do."""
    if "label" in columns and "label" in find_columns([table.names[columns["label"].position]]):
        return {}  # a usual column of labels, in which these are classes like any other
    taken = {column.position for field, column in columns.items() if field != "label"}
    verdicts = {}
    for position in [columns["label"].position] if "label" in columns else range(len(table.names)):
        cells = [] if position in taken else [str(cell).upper() for cell in table.texts(position)]
        if not {"POS", "NEG", "UNK"}.isdisjoint(cells):
            verdicts[table.names[position].strip()] = cells
    for label, cells in verdicts.items():
        for number, cell in zip(table.rows, cells, strict=True):
            if cell not in ("POS", "NEG", "UNK", ""):
                raise RowError(number, f"its {label} must be POS, NEG or UNK, got {cell[:60]!r}.")
    return verdicts


def _scores(table: Table, columns: Columns, rows: np.ndarray) -> Any:
    if "score" not in columns:
        return repeat(None)
    scores = read_numbers(table, {"score": columns["score"]})["score"][rows]
    is_missing = np.isnan(scores)
    return repeat(None) if is_missing.all() else np.where(is_missing, np.array(None), scores).tolist()


def _add_bands(events: list[Event], table: Table, columns: Columns, rows: np.ndarray) -> None:
    if not {"low", "high"} <= columns.keys():
        return
    low, high = (hz[rows] for hz in read_numbers(table, {field: columns[field] for field in ("low", "high")}).values())
    low = np.maximum(low, 0)  # Audacity writes -1 for a bound that is not set
    if len(wrong := np.flatnonzero((high > 0) & (high < low))):
        raise RowError(table.rows[rows[wrong[0]]], "its high frequency is below its low frequency.")
    has_band = (low < high) & np.isfinite(high) & ((low != WHOLE_BAND[0]) | (high != WHOLE_BAND[1]))
    bands = zip(low[has_band].tolist(), high[has_band].tolist(), strict=True)
    for index, band in zip(np.flatnonzero(has_band).tolist(), bands, strict=True):
        events[index]._band = band


def _assign_to_recordings(marks: dict[str, Marks], names: list[str], events: list[Event], numbers: Any) -> None:
    if len(marks) == 1:
        [only] = marks.values()
        only.events, only.rows = events, numbers
        return
    indices = defaultdict(list)
    for index, name in enumerate(names):
        indices[name].append(index)
    for name, own in indices.items():
        marks[name].events, marks[name].rows = [events[i] for i in own], [numbers[i] for i in own]
