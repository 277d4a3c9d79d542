"""Times and other numbers as people and spreadsheets spell them."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from ._columns import FREQUENCY_UNITS, TIME_UNITS, Column
from ._table import RowError, Table

_PLAIN = re.compile(r"[-+]?(?:\d+(?:(?P<decimal>[.,])\d*)?|(?P<leading>[.,])\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}(?P<group>[., '\u2019])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))(?P<decimal>[.,])\d*)?"
)
_CLOCK = re.compile(r"\d{1,9}(?::[0-5]?\d){1,2}(?:[.,]\d*)?")
_UNIT = re.compile(r"(.*\d) ?([a-z]+|%)")
_PUNCTUATION = str.maketrans("\u2212\uff0e\uff0c\uff1a", "-.,:")  # the minus sign, and full-width marks
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_UNITS = {"score": {"%": Fraction(1, 100)}, "low": FREQUENCY_UNITS, "high": FREQUENCY_UNITS}
_ADVICE = {
    "score": "is no number. Rename the column if it holds no scores.",
    **dict.fromkeys(["low", "high"], "is no frequency. Write it in Hz, as 1234.5."),
}


def is_time(cell: str) -> bool:
    """Whether the text is a number of seconds, ``mm:ss.s`` or ``hh:mm:ss.s``, in any spelling."""
    text, _ = _without_unit(cell, TIME_UNITS)
    return any(pattern.fullmatch(text) for pattern in (_PLAIN, _GROUPED, _CLOCK))


def read_numbers(table: Table, columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """The values of some fields in seconds or Hz, with NaN for an empty cell.

    The fields are read together, since one cell may tell whether the mark in another is for decimals or thousands.
    """
    cells = {field: table.columns[column.position] for field, column in columns.items()}
    first = str(next(iter(cells.values()))[0])
    decimal_comma = "," in first and (table.decimal_comma or not _GROUPED.fullmatch(first))
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
        if not decimal_comma or not any("." in "".join(column) for column in cells.values()):
            return {field: _in_unit(_floats(cells[field], decimal_comma), columns[field].unit) for field in columns}
    spelled = {
        field: [_without_unit(cell, _UNITS.get(field, TIME_UNITS)) for cell in column]
        for field, column in cells.items()
    }
    roles = _roles({text for column in spelled.values() for text, _ in column}, table.decimal_comma)
    return {
        field: np.fromiter(_values(table, field, spelled[field], column.unit, roles), float)
        for field, column in columns.items()
    }


def _floats(cells: list[Any], decimal_comma: bool) -> np.ndarray:
    """The quick way, which fails unless every cell is empty or a plain number."""
    if not any(cells) and cells.count("") == len(cells):
        return np.full(len(cells), math.nan)
    if decimal_comma:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return np.array([math.nan if cell == "" else float(cell) for cell in cells])


def _in_unit(value: Any, unit: Fraction) -> Any:
    return value if unit == 1 else value * unit.numerator / unit.denominator


def _without_unit(cell: Any, units: Mapping[str, Fraction]) -> tuple[str, Fraction | None]:
    text = " ".join(str(cell).lower().translate(_PUNCTUATION).split())
    if len(text) > 400:
        return text[:60] + "...", None
    match = _UNIT.fullmatch(text) if not text[-1:].isdigit() else None
    return (match[1], units[match[2]]) if match and match[2] in units else (text, None)


def _roles(texts: set[str], decimal_comma: bool) -> dict[str, str]:
    """What the mark in 1.250 and in 1,250 is for, "decimal" or "group", where the other numbers leave no doubt."""
    decimals, groups, doubtful = set(), set(), set()
    for text in texts:
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        if plain and grouped:
            doubtful.add(grouped["group"])
        elif plain:
            decimals.add(plain["decimal"] or plain["leading"])
        elif grouped:
            decimals.add(grouped["decimal"])
            groups.add(grouped["group"])
    decimals.discard(None)
    if not decimals and len(doubtful) == 1 and (doubtful == {"."} or decimal_comma):
        decimals = doubtful
    roles = dict.fromkeys(groups - decimals, "group")
    return roles | dict.fromkeys(decimals - groups if len(decimals) == 1 else (), "decimal")


def _values(
    table: Table, field: str, cells: list[tuple[str, Fraction | None]], unit: Fraction, roles: dict[str, str]
) -> Iterator[float]:
    for number, (text, own_unit) in zip(table.rows, cells, strict=True):
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        if plain and grouped and grouped["group"] not in roles:
            both = ", as the table has both points and commas" if roles else ""
            raise RowError(
                number,
                f"the mark in {text!r} may be for decimals or thousands{both}. "
                "Use one decimal mark, as in 1234.5, and nothing between thousands.",
            )
        if grouped and (not plain or roles[grouped["group"]] == "group"):
            text = text.replace(grouped["group"], "")
        if plain or grouped or text.lstrip("-") == "inf":
            yield _in_unit(float(text.replace(",", ".")), own_unit or unit)
        elif text in _MISSING:
            yield math.nan
        elif field not in _UNITS and _CLOCK.fullmatch(text):
            parts = reversed(text.replace(",", ".").split(":"))
            yield sum(float(part) * 60**power for power, part in enumerate(parts))
        else:
            advice = _ADVICE.get(field, "is no time. Write it as 1234.5, 1234,5 or 0:20:34.5.")
            raise RowError(number, f"its {field}, {text[:60]!r}, {advice}")
