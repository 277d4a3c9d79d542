"""A table as columns of cells, whatever it was read from, and the text in those cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# A spreadsheet takes these for the start of a formula, an error value or a quotation, unless an apostrophe comes first.
_NEEDS_GUARD = re.compile(r"""'*[-=+@#"]""")
_INVISIBLE = str.maketrans("\u00a0\u2007\u202f", "   ", "\u200b\ufeff")  # no-break spaces, and those without width


class RowError(ValueError):
    """What is wrong with one row, or with a header that has no number."""

    def __init__(self, number: int | None, cause: object) -> None:
        super().__init__(number, cause)

    def within(self, source: object) -> ValueError:
        """The error for the user, which names the file or the data frame."""
        number, cause = self.args
        return ValueError(f"{source}: {cause}" if number is None else f"{source}, row {number}: {cause}")


@dataclass(frozen=True)
class Table:
    """Named columns of text or of plain values. An empty cell is an empty string."""

    names: list[str]
    columns: list[list[Any]]
    rows: Sequence[int]  # the number by which messages call each row
    header_row: int | None = None
    decimal_comma: bool = False  # whether 1,250 is known to be a fraction, as it is between semicolons
    verbatim: bool = False  # whether outer spaces and leading apostrophes are part of the text, as in JSON

    def texts(self, position: int, *, names_files: bool = False) -> list[Any]:
        """A column whose text is as the user meant it, and whose other values are as they were.

        Labels that look the same are made the same. The names of files must stay exact.
        """
        cells = self.columns[position]
        try:
            distinct = [cell for cell in set(cells) if isinstance(cell, str)]
        except TypeError:  # such as a list, which is refused with its row where it matters
            return cells
        changed = {cell: text for cell in distinct if (text := self._clean(cell, names_files)) != cell}
        return list(map(changed.get, cells, cells, strict=False)) if changed else cells

    def is_blank(self, position: int) -> bool:
        return not any(str(column[position]).strip(" \t-") for column in self.columns)

    def _clean(self, cell: str, names_file: bool) -> str:
        text = cell if names_file or cell.isascii() else composed(cell.translate(_INVISIBLE))
        if self.verbatim:
            return text
        text = text.strip()
        return text.removeprefix("'") if _NEEDS_GUARD.match(text) else text


def composed(text: str) -> str:
    """The text with each accent joined to its letter. macOS keeps them apart, which would make two classes of one."""
    return unicodedata.normalize("NFC", text)


def guard(text: str) -> str:
    """The text with an apostrophe in front if a spreadsheet would run it. Reading takes the apostrophe off."""
    return "'" + text if _NEEDS_GUARD.match(text) else text
