"""Delimited text: which delimiter a file uses, and which column holds what."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..core import find_columns
from ._records import Record, is_time
from ._text import RowError, split_line, split_rows, unguard

Rows = Iterator[tuple[int, list[str]]]
Records = Iterator[tuple[int, Record]]

_MAX_TITLE_ROWS = 50
_FREQUENCY_ROW = "\\"  # begins the row that Audacity puts below a label with a frequency range
_FILE_NAME = re.compile(r"[^\t;,|]+\.[a-z]\w{1,3}(?=[\t;,|]|$)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


def table_records(lines: list[str], label_column: str | None) -> Records:
    """The row number and the record of each row of a table, with or without a header."""
    number, delimiter, cells = _first_known_row(lines)
    has_header = _is_header(cells)
    if label_column is not None and not has_header:
        raise RowError(number, f"the file has no header in which to find the column {label_column!r}.")
    rows = (row for row in split_rows(lines, delimiter, number if has_header else 1) if _has_content(row[1]))
    records = _under_header(rows, label_column) if has_header else _by_position(rows, _onset_position(cells), delimiter)
    for number, record in records:
        for field in ("onset", "offset", "duration") if delimiter == "," else ():
            if _THOUSANDS.fullmatch(record.get(field, "")):
                raise RowError(number, f"the comma in {record[field]!r} may mark decimals or thousands. Use 1234.5.")
        yield number, {field: unguard(cell) for field, cell in record.items()}


def field_positions(names: list[str], label_column: str | None) -> dict[str, int]:
    """The position of each field among the column names, with the label where the user says that it is."""
    columns = find_columns(names)
    lower = [name.lower() for name in names]
    if label_column is not None and label_column.lower() in lower:
        columns = {field: index for field, index in columns.items() if lower[index] != label_column.lower()}
        columns["label"] = lower.index(label_column.lower())
    elif label_column is not None:
        columns.pop("label", None)
    return columns


def _first_known_row(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number, delimiter and cells of the first row that is a header or an event."""
    for delimiters in ("\t;,|", " "):  # spaces come last, as titles and labels hold them too
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip("\t;,| "))
        n_unknown = 0
        for number, line in numbered:
            for delimiter in delimiters:
                cells = split_line(line, delimiter)
                if _onset_position(cells) is not None or _is_header(cells):
                    return number, delimiter, cells
            n_unknown += not _FILE_NAME.match(line)
            if n_unknown > _MAX_TITLE_ROWS:
                break
    return 1, "\t", []


def _is_header(cells: list[str]) -> bool:
    fields = find_columns(cells).keys()
    return "onset" in fields and bool(fields & {"offset", "duration"}) and _onset_position(cells) is None


def _onset_position(cells: list[str]) -> int | None:
    """Where two times stand side by side: first, after a file name, or after a file name and a scene."""
    if cells[:1] == [_FREQUENCY_ROW]:
        return None
    return next((index for index in range(min(3, len(cells) - 1)) if all(map(is_time, cells[index : index + 2]))), None)


def _has_content(cells: list[str]) -> bool:
    """False for a blank row, and for a comment that could not be a row of the table."""
    if not any(cells):
        return False
    return not cells[0].startswith("#") or _is_header(cells) or any(map(is_time, cells[1:])) or _names_file(cells)


def _names_file(cells: list[str]) -> bool:
    return _FILE_NAME.fullmatch(cells[0]) is not None


def _under_header(rows: Rows, label_column: str | None) -> Records:
    number, header = next(rows)
    names = [name.lower() for name in header]
    columns = field_positions(header, label_column)
    if label_column is not None and "label" not in columns:
        raise RowError(number, f"there is no column {label_column!r} among {header}.")
    if repeated := [header[index] for index in columns.values() if names.count(names[index]) > 1]:
        raise RowError(number, f"two columns are called {repeated[0]!r}. Rename one.")
    if "recording" in columns and "file offset (s)" in names:
        columns["file offset"] = names.index("file offset (s)")

    selections = set()
    for number, cells in rows:
        if cells == header:  # tables joined end to end
            continue
        if any(cells[len(header) :]):
            raise RowError(
                number, "it has more cells than the header. Put quotes around a cell that holds a delimiter."
            )
        cells += [""] * (len(header) - len(cells))
        record = {field: cells[index] for field, index in columns.items()}
        if "selection" in names and "view" in names:  # Raven lists a selection once for each view of the sound
            selection = cells[names.index("selection")], *record.values()
            if selection in selections:
                continue
            selections.add(selection)
        yield number, record


def _by_position(rows: Rows, onset: int | None, delimiter: str) -> Records:
    for number, cells in rows:
        if onset == 0 and cells[0] == _FREQUENCY_ROW:
            continue
        if onset != 0 and _names_file(cells) and not any(cells[onset or 2 :]) and not any(map(is_time, cells)):
            yield number, {"recording": cells[0]}
            continue
        if onset is None or not any(map(is_time, cells)):
            raise RowError(
                number,
                f"{delimiter.join(cells)[:80]!r} is neither an event (onset, offset, label) nor a header "
                "with the usual column names, such as onset, offset and label.",
            )
        record = dict(zip(("onset", "offset"), cells[onset:], strict=False))
        label, *rest = cells[onset + 2 :] or [""]
        if is_time(label) and any(cell and not is_time(cell) for cell in rest):
            raise RowError(number, f"it is unclear which of {cells} are the times and the label. Add a header.")
        record["label"] = " ".join([label, *rest]) if delimiter == " " else label
        yield number, record | ({"recording": cells[0]} if onset else {})
