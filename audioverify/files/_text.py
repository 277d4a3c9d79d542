"""From a file to text, and from delimited text to columns of cells."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

lazy import chardet

from ..labels.tables import RowError

MAX_BYTES = 64_000_000

_CELL_ENDS = bytes.maketrans(b"\t\r,;", b"\n\n\n\n")  # none is part of a character in any code page


def read_text(path: Path, encoding: str | None) -> str:
    """The text of a file, with one kind of line end."""
    with path.expanduser().open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES // 10**6} MB that an annotation file may have.")
    name = (
        encoding
        or chardet.detect(
            _telling_cells(data),
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=["cp874", "tis-620"],  # Thai, for which it takes a lone accent, as in café
            max_bytes=MAX_BYTES,
            prefer_superset=True,
        )["encoding"]
    )
    try:
        text = data.decode(name) if name else "\0"
    except LookupError, UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"{path} is not text in {encoding or 'Unicode or a usual encoding'}, or holds NUL bytes. "
            "Save it as CSV in UTF-8, or name its encoding, as in encoding='cp932'."
        )
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _telling_cells(data: bytes) -> bytes:
    """Each cell that is not ASCII, once. Times and repeated labels would outweigh the few letters that tell."""
    if b"\0" in data:  # UTF-16 cannot be cut at single bytes
        return data
    cells = [] if data.isascii() else data.translate(_CELL_ENDS).split(b"\n")
    return b"\n".join(dict.fromkeys([cell for cell in cells if not cell.isascii()]))


def numbered_lines(text: str) -> Iterator[tuple[int, int, str]]:
    """The number, the start and the text of each line, without splitting more of the text than is asked for."""
    number = start = 0
    while start <= len(text):
        end = text.find("\n", start)
        end, number = len(text) if end < 0 else end, number + 1
        yield number, start, text[start:end]
        start = end + 1


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line. Quotes that do not enclose a cell are text, for Audacity and Raven never quote."""
    if '"' not in line and delimiter != " ":
        return line.split(delimiter)
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(None if delimiter == " " else delimiter)


def split_columns(
    text: str, delimiter: str, first: int, keeps: Callable[[list[str]], bool]
) -> tuple[Sequence[int], list[list[str]]]:
    """The row numbers, counted from ``first``, and the columns of the rows that ``keeps`` accepts.

    ``keeps`` must accept every row that starts with a digit.
    """
    text = text.rstrip("\n")
    if '"' not in text and delimiter != " ":
        # If all rows are alike, one split finds every cell, with the line ends as one more column.
        cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
        n_rows = text.count("\n") + 1
        step = (len(cells) + 1) // n_rows
        if step * n_rows == len(cells) + 1 and cells[step - 1 :: step].count("\n") == n_rows - 1:
            columns = [cells[position::step] for position in range(step - 1)]
            starts_with_digits = min(columns[0]) >= "0" and max(columns[0]) < ":"
            odd = {} if starts_with_digits else dict(zip(columns[0], range(n_rows), strict=True))
            if all(cell[:1] != "#" and keeps([column[row] for column in columns]) for cell, row in odd.items()):
                return range(first, first + n_rows), columns
    numbers, rows = [], []
    for number, cells in _split_rows(text.split("\n"), delimiter, first):
        if cells and ("0" <= cells[0] < ":" or keeps(cells)):
            numbers.append(number)
            rows.append(tuple(cells))
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    return numbers, [[cells[position] if position < len(cells) else "" for cells in rows] for position in range(width)]


def check_size(n_rows: int, n_columns: int) -> None:
    """One very long row must not blow up a table of many short ones."""
    if n_rows * n_columns > MAX_BYTES:
        raise RowError(None, f"{n_rows} rows of up to {n_columns} cells are more than {MAX_BYTES // 10**6} million.")


def _split_rows(lines: list[str], delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each row. In CSV, a quoted cell may span lines."""
    if delimiter.isspace():
        yield from enumerate((split_line(line, delimiter) for line in lines), first)
        return
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise RowError(number, f"its quotes do not pair up, or a cell is too long ({error}).") from None
