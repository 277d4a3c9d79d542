"""Tables without a header: the labels of Audacity, and the lists of CLEAR and DCASE."""

import re
from collections.abc import Sequence

from ..labels.tables import AUDIO_NAME, RowError, Table, is_time

_FREQUENCY_ROW = "\\"  # begins the row that Audacity puts below a label with a frequency range
_FILE_NAME = re.compile(r"[^\t;,|]+\.[a-z]\w{1,3}", re.IGNORECASE)
_FRACTION = re.compile(r"\s*\d*[.,]\d+\s*")
# Whole numbers are more likely samples or milliseconds than seconds if an event would last and end as late as this.
_DOUBTFUL_LENGTH, _DOUBTFUL_END = 100, 500


def names_file(cells: Sequence[str]) -> bool:
    """Whether a row starts with the name of a file."""
    first = cells[0].strip() if cells else ""
    return bool(_FILE_NAME.fullmatch(first) or AUDIO_NAME.fullmatch(first))


def onset_position(cells: list[str]) -> int | None:
    """Where two times stand side by side: first, after a file name, or after a file name and a scene."""
    if cells[:1] == [_FREQUENCY_ROW]:
        return None
    return next((index for index in range(min(3, len(cells) - 1)) if all(map(is_time, cells[index : index + 2]))), None)


def headerless_table(rows: Sequence[int], columns: list[list[str]], delimiter: str, onset: int | None) -> Table:
    """The table with the names that its columns have by their position. ``onset`` is that of the onsets, if any."""
    columns = columns + [[""] * len(rows)] * ((onset or 0) + 3 - len(columns))
    if onset is None:
        return _list_of_recordings(rows, columns, delimiter)
    n_titles = next((row for row in range(len(rows)) if not _is_title(_cells(columns, row))), 0)
    if n_titles and (onset == 0 or names_file(_cells(columns, n_titles))):  # else a title may be a recording's name
        rows, columns = rows[n_titles:], [cells[n_titles:] for cells in columns]
    bands: dict[str, list[str]] = {}
    if onset == 0 and _FREQUENCY_ROW in columns[0]:
        rows, columns, bands = _without_frequency_rows(rows, columns)
    _check_rows(rows, columns, delimiter, onset)
    _check_order(rows, columns, delimiter, onset)
    _check_unit(rows, columns[onset], columns[onset + 1])
    fields = {"onset": columns[onset], "offset": columns[onset + 1], "label": columns[onset + 2]} | bands
    if delimiter == " ":
        fields["label"] = list(map(" ".join, zip(*columns[onset + 2 :], strict=True)))
    if onset:
        fields["recording"] = columns[0]
    return Table(list(fields), list(fields.values()), rows, decimal_comma=delimiter == ";")


def _cells(columns: list[list[str]], row: int) -> list[str]:
    return [column[row].strip() for column in columns]


def _is_title(cells: list[str]) -> bool:
    return cells[0][:1].isalpha() and not any(cells[1:]) and not names_file(cells)


def _unknown_row(number: int, cells: list[str], delimiter: str) -> RowError:
    return RowError(
        number,
        f"{delimiter.join(cells).rstrip(delimiter)[:80]!r} is neither an event (onset, offset, label) nor a header "
        "with the usual column names, such as onset, offset and label, for times in seconds.",
    )


def _list_of_recordings(rows: Sequence[int], columns: list[list[str]], delimiter: str) -> Table:
    """Rows of a file name, and perhaps a label."""
    labels = []
    for number, (name, *rest) in zip(rows, zip(*columns, strict=True), strict=True):
        has_more = any(map(is_time, rest)) if delimiter == " " and rest[1] else any(map(str.strip, rest[1:]))
        if not names_file([name]) or has_more or _FRACTION.fullmatch(rest[0]):
            raise _unknown_row(number, [name, *rest], delimiter)
        labels.append(" ".join(rest))
    return Table(["recording", "label"], [columns[0], labels], rows)


def _without_frequency_rows(
    rows: Sequence[int], columns: list[list[str]]
) -> tuple[list[int], list[list[str]], dict[str, list[str]]]:
    is_bounds = [cell == _FREQUENCY_ROW for cell in columns[0]] + [False]
    kept = [row for row in range(len(rows)) if not is_bounds[row]]
    low, high = ([cells[row + 1] if is_bounds[row + 1] else "" for row in kept] for cells in columns[1:3])
    columns = [[cells[row] for row in kept] for cells in columns]
    return [rows[row] for row in kept], columns, {"low freq": low, "high freq": high}


def _check_rows(rows: Sequence[int], columns: list[list[str]], delimiter: str, onset: int) -> None:
    """Refuse a row without any time, unless it names a recording that has no events."""
    for row, cell in enumerate(columns[onset]):
        if not "0" <= cell < ":":
            cells = _cells(columns, row)
            is_listed = onset and names_file(cells) and not any(cells[onset:])
            if any(map(is_time, cells)) == bool(is_listed):
                raise _unknown_row(rows[row], cells, delimiter)


def _check_order(rows: Sequence[int], columns: list[list[str]], delimiter: str, onset: int) -> None:
    """Refuse columns that make as much sense in another order."""
    starts, ends, labels, *rest = columns[onset:]
    numbers = {label for label in set(labels) if is_time(label)}
    is_numbered = bool(numbers) and set(labels) <= numbers | {""}
    doubtful = [
        row
        for row, label in enumerate(labels if numbers and rest else ())
        if label in numbers and any(cell and not is_time(cell) for cell in _cells(rest, row))
    ]
    if is_numbered and not doubtful:
        has_fractions = any(map(_FRACTION.fullmatch, numbers))
        may_count_rows = all(cell.strip().isdecimal() for cell in starts if cell) and all(
            _number(end) <= _number(label) for end, label in zip(ends, labels, strict=True) if label
        )
        is_audacity = delimiter == "\t" and not onset and not rest  # whose labels may be any text
        if may_count_rows or (has_fractions and not is_audacity):
            doubtful = [0]
    if onset and not any(map(names_file, zip(set(columns[0])))):  # the first column may as well hold the labels
        is_named_later = any(names_file(column) for column in [*columns[1:onset], labels, *rest])
        doubtful = [0] if is_numbered or is_named_later or not any(labels) else doubtful
    if doubtful:
        cells = [cell for cell in _cells(columns, doubtful[0]) if cell]
        raise RowError(rows[doubtful[0]], f"it is unclear which of {cells} are the times and the label. Add a header.")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return float("nan")


def _check_unit(rows: Sequence[int], starts: list[str], ends: list[str]) -> None:
    if not all(cell.strip().isdecimal() for cells in (starts, ends) for cell in cells if cell):
        return
    for number, start, end in zip(rows, map(_number, starts), map(_number, ends), strict=True):
        if end - start >= _DOUBTFUL_LENGTH and end >= _DOUBTFUL_END:
            raise RowError(
                number,
                f"its times, {start:.0f} and {end:.0f}, may be seconds, milliseconds or samples. Add a header that "
                "gives the unit, as in onset_s or onset_ms, or write seconds with a decimal point.",
            )
