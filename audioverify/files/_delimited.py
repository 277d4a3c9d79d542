"""Delimited text: which delimiter a file uses, where its table starts, and whether that has a header."""

from collections.abc import Callable, Iterator

from ..labels.tables import RowError, Table, find_columns, is_time
from ._headerless import headerless_table, names_file, onset_position
from ._text import check_size, numbered_lines, split_columns, split_line

_MAX_TITLE_ROWS = 50
_DELIMITERS = "\t;,|"


def delimited_table(text: str, label_column: str | None) -> Table:
    """The table in the text, with or without a header."""
    for delimiters in (_DELIMITERS, " "):  # spaces come last, as titles and labels hold them too
        # A header or a row without a pair of times may be a mere title, so the search goes on after it.
        header = None
        listing: tuple[str, int | None] | None = None
        for number, end, delimiter, cells in _first_rows(text, delimiters):
            if (onset := onset_position(cells)) is not None:
                listing = delimiter, onset
                break
            if names_file(cells):
                listing = listing or (delimiter, None)
                continue
            fields = set(find_columns(cells))
            if label_column and label_column.lower() in map(str.lower, cells):
                fields.add("label")
            if "onset" in fields and fields & {"offset", "duration"}:
                return _under_header(text, end, delimiter, number, cells)
            if not header and fields & {"label", "labels"} and fields & {"onset", "recording"}:
                header = end, delimiter, number, cells
        if header:
            return _under_header(text, *header)
        if listing:
            return _without_header(text, *listing, label_column)
    return _without_header(text, "\t", None, label_column)


def _first_rows(text: str, delimiters: str) -> Iterator[tuple[int, int, str, list[str]]]:
    """The number, the end, and the cells under each delimiter, of the rows with which a table may start."""
    n_titles = 0
    for number, start, line in numbered_lines(text):
        if not line.strip(_DELIMITERS + " "):
            continue
        splits = {delimiter: split_line(line, delimiter) for delimiter in delimiters if delimiter in line}
        for delimiter, cells in splits.items():
            yield number, start + len(line) + 1, delimiter, [cell.strip() for cell in cells]
        # A list may start with any number of recordings that have no events.
        n_titles += not any(map(names_file, [[line], *splits.values()]))
        if n_titles > _MAX_TITLE_ROWS:
            return


def _keeps(header: list[str] | None) -> Callable[[list[str]], bool]:
    def keeps(cells: list[str]) -> bool:
        """False for a blank row, a repeated header, and a comment that could not be a row of the table."""
        cells = [cell.strip(" \t\ufeff") for cell in cells]
        if not any(cells) or cells == header:
            return False
        return not cells[0].startswith("#") or any(map(is_time, cells[1:])) or names_file(cells)

    return keeps


def _under_header(text: str, end: int, delimiter: str, number: int, header: list[str]) -> Table:
    rows, columns = split_columns(text[end:], delimiter, number + 1, _keeps(header))
    check_size(len(rows), len(header))
    for cells in columns[len(header) :]:
        for row, cell in zip(rows, cells, strict=True):
            if cell.strip():
                cause = "it has more cells than the header. Put quotes around a cell that holds a delimiter."
                raise RowError(row, cause)
    columns = columns[: len(header)] + [[""] * len(rows)] * (len(header) - len(columns))
    return Table(header, columns, rows, number, decimal_comma=delimiter == ";")


def _without_header(text: str, delimiter: str, onset: int | None, label_column: str | None) -> Table:
    rows, columns = split_columns(text, delimiter, 1, _keeps(None))
    if not rows:
        return Table([], [], [])
    if label_column is not None:
        raise RowError(rows[0], f"the file has no header in which to find the column {label_column!r}.")
    return headerless_table(rows, columns, delimiter, onset)
