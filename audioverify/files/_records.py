"""From the named fields of a row, whatever the format, to a checked event."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from ..core import Event, Label, as_event

Record = dict[str, Any]  # by the field names of find_columns: text, or the values of JSON

_TIME = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|\d+(:[0-5]?\d){1,2}([.,]\d*)?", re.IGNORECASE)
_NO_SCORE = {"", "na", "n/a", "nan", "none", "null"}


def is_time(cell: str) -> bool:
    """Whether the text is seconds, ``mm:ss.s`` or ``hh:mm:ss.s``, with either decimal mark."""
    return len(cell) < 400 and _TIME.fullmatch(cell) is not None


class RecordParser:
    """Parses the records of one file, which must agree on their decimal mark."""

    def __init__(self, default_label: Label) -> None:
        self._default_label = default_label
        self._marks: set[str] = set()

    def parse(self, record: Record) -> Event | None:
        """The event, or None if the record only names a recording that has no events."""
        given = {field: value for field, value in record.items() if value not in (None, "")}
        if given.keys() == {"recording"}:
            return None
        if "recording" in record and "recording" not in given:
            raise ValueError("the name of its recording is missing.")
        onset = self._seconds(given, "onset")
        if "duration" in given and "offset" not in given:
            offset = onset + self._seconds(given, "duration")
        else:
            offset = self._seconds(given, "offset")
        if "file offset" in given:  # Raven's times run on from one file of a sequence to the next
            start = self._seconds(given, "file offset")
            onset, offset = start, start + (offset - onset)
        return as_event((onset, offset, self._label(given), _score(given)))

    def _seconds(self, record: Record, field: str) -> float:
        if field not in record:
            raise ValueError(f"its {field} is missing.")
        text = str(record[field])
        if not is_time(text):
            raise ValueError(f"its {field}, {text[:60]!r}, is no time. Write it as 1234.5, 1234,5 or 0:20:34.5.")
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            raise ValueError(
                f"with {text!r}, the times have both points and commas, so either may separate thousands. "
                "Use one decimal mark, and nothing between thousands."
            )
        parts = reversed(text.replace(",", ".").split(":"))
        return sum(float(part) * 60**power for power, part in enumerate(parts))

    def _label(self, record: Record) -> Label:
        label = record.get("label", self._default_label)
        if label is None:
            raise ValueError(
                "its label is missing. Add one, name its column with label_column=, or give default_label=."
            )
        return composed(label) if isinstance(label, str) else label


def composed(text: str) -> str:
    """The text with each accent joined to its letter. macOS keeps them apart, which would make two classes of one."""
    return unicodedata.normalize("NFC", text)


def _score(record: Record) -> float | None:
    text = str(record.get("score", ""))
    try:
        return None if text.lower() in _NO_SCORE else float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"its score, {text[:60]!r}, is no number. Rename the column if it holds no scores.") from None
