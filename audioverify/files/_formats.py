"""Telling the formats apart, and those that are not delimited text: JSON Lines, RTTM and Praat's TextGrid."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ..labels.tables import RowError, Table, find_columns
from ._delimited import delimited_table
from ._text import check_size, numbered_lines

Records = Iterable[tuple[int, dict[str, Any]]]  # the number of each row, and its values by column name

# Praat reads quoted texts and free-standing numbers, and takes all else for comment.
_PRAAT_TOKEN = re.compile(r'"(?P<text>(?:[^"]|"")*+)"|!.*|(?<!\S)(?P<number>[-+]?\.?\d\S*)|\n')


def parse(text: str, label_column: str | None) -> Table:
    """The table that a text holds. The content tells the format, since ``.txt`` can be anything."""
    first = next((line.strip() for _, _, line in numbered_lines(text) if _is_data(line)), "")
    if first.startswith('{"') or (first.startswith("{") and first.endswith("}")):
        return _as_table(_json_records(text), verbatim=True)
    if first.startswith(("SPEAKER", "SPKR-INFO")) and len(first.split()) >= 8 and "<NA>" in first:
        return _as_table(_rttm_records(text))
    if first.startswith('File type = "ooTextFile'):
        return _as_table(_textgrid_records(text, label_column))
    return delimited_table(text, label_column)


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith((";;", "#", "//"))  # comments


def _as_table(records: Records, verbatim: bool = False) -> Table:
    rows = list(records)
    names = list(dict.fromkeys(name for _, record in rows for name in record))
    check_size(len(rows), len(names))
    columns = [[record.get(name, "") for _, record in rows] for name in names]
    return Table(names, columns, [number for number, _ in rows], rows[0][0] if rows else None, verbatim=verbatim)


def _json_records(text: str) -> Records:
    first_names: dict[tuple, str] = {}

    @cache
    def renamed(keys: tuple[str, ...]) -> list[str]:
        """The keys, with each field under the name that it had in the first row that had it."""
        names = list(keys)
        for field, column in find_columns(keys).items():
            name = first_names.setdefault((field, column.unit), keys[column.position])
            names[column.position] = keys[column.position] if name in keys else name
        return names

    for number, line in enumerate(text.split("\n"), 1):
        if not _is_data(line):
            continue
        try:
            item = json.loads(line)
        except ValueError, RecursionError:
            item = None
        if not isinstance(item, dict):
            raise RowError(number, f"{line[:80]!r} is no JSON object. JSON Lines has one whole object on each line.")
        values = zip(renamed(tuple(item)), item.values(), strict=True)
        yield number, {name: value for name, value in values if value is not None}


def _rttm_records(text: str) -> Records:
    for number, line in enumerate(text.split("\n"), 1):
        if not _is_data(line) or line.lstrip().startswith("SPKR-INFO"):  # which describes a speaker and has no times
            continue
        cells = ["" if cell == "<NA>" else cell for cell in line.split()]
        if len(cells) < 8:
            raise RowError(number, f"an RTTM row has at least 8 fields, got {len(cells)}.")
        kind, recording, _, onset, duration, _, subtype, speaker = cells[:8]
        label = speaker if kind == "SPEAKER" else subtype or kind
        yield number, {"recording": recording, "onset": onset, "duration": duration, "label": label}


def _textgrid_records(text: str, tier: str | None) -> Records:
    """The intervals and points that have a text, of the tier that is named or else of all."""
    tokens, number = _praat_tokens(text), 1

    def take(kind: str) -> Any:
        nonlocal number
        number, found, value = next(tokens, (number, None, ""))
        if found != ("number" if kind == "count" else kind) or (
            kind == "count" and not re.fullmatch(r"\d{1,9}", value)
        ):
            raise RowError(number, f"the TextGrid is damaged or cut short: a {kind} should come next.")
        return int(value) if kind == "count" else value

    _, kind = take("text"), take("text")
    if kind != "TextGrid":
        raise RowError(number, f"it is Praat's file of a {kind[:60]}, not of a TextGrid.")
    take("number"), take("number")
    names = []
    for _ in range(take("count")):
        kind, name, _, _ = take("text"), take("text"), take("number"), take("number")
        names.append(name)
        for _ in range(take("count")):
            onset = take("number")
            offset, label = take("number") if kind == "IntervalTier" else onset, take("text")
            if label.strip() and (tier is None or tier.lower() == name.lower()):
                yield number, {"onset": onset, "offset": offset, tier or "label": label}
    if next(tokens, None):
        raise RowError(number, "the TextGrid is damaged: it goes on after the last interval that it announces.")
    if tier is not None and tier.lower() not in map(str.lower, names):
        raise RowError(None, f"there is no tier {tier!r} among {names}.")


def _praat_tokens(text: str) -> Iterator[tuple[int, str, str]]:
    number = 1
    for match in _PRAAT_TOKEN.finditer(text):
        if match.lastgroup:
            yield number, match.lastgroup, match[match.lastgroup].replace('""', '"')
        number += match[0].count("\n")
