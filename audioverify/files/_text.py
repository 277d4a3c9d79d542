"""From a file to lines and cells, and the guard that keeps a cell text in a spreadsheet."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 64_000_000

_USUAL_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
# A spreadsheet takes these for the start of a formula, an error value or a quotation, unless an apostrophe comes first.
_NEEDS_GUARD = re.compile(r"""'*[-=+@#"]""")


class RowError(ValueError):
    """What is wrong with one row. The reader adds the name of the file."""

    def __init__(self, number: int, cause: object) -> None:
        super().__init__(f"row {number}: {cause}")


def read_lines(path: Path, encoding: str | None) -> list[str]:
    from charset_normalizer import from_bytes

    with path.expanduser().open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the {MAX_BYTES // 10**6} MB that an annotation file may have.")
    # A few labels among many digits are too little for statistics, which take even valid UTF-8 for something else.
    # With a sample of one byte, the choice rests on the byte-order mark and on which encoding is valid.
    candidates = [encoding] if encoding else _USUAL_ENCODINGS
    match = from_bytes(data, cp_isolation=candidates, steps=1, chunk_size=1, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise ValueError(
            f"{path} is not text in {encoding or 'Unicode or Windows-1252'}, or holds NUL bytes. "
            "Save it as CSV in UTF-8, or name its encoding, as in encoding='cp932'."
        )
    return re.split(r"\r\n?|\n", str(match))


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line. Quotes that do not enclose a cell are text, for Audacity and Raven never quote."""
    if delimiter == " ":
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def split_rows(lines: list[str], delimiter: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each row, from row ``first`` on. In CSV, a quoted cell may span lines."""
    lines = lines[first - 1 :]
    if delimiter.isspace():
        yield from enumerate((split_line(line, delimiter) for line in lines), first)
        return
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = first + reader.line_num
    except csv.Error as error:
        raise RowError(number, f"its quotes do not pair up, or a cell is too long ({error}).") from None


def guard(text: str) -> str:
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    return cell.removeprefix("'") if _NEEDS_GUARD.match(cell) else cell
