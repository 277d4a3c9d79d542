"""Telling the formats apart, and the two that are no tables: JSON Lines and RTTM."""

from __future__ import annotations

import json
from functools import lru_cache

from ._tables import Records, field_positions, table_records
from ._text import RowError


def records(lines: list[str], label_column: str | None) -> Records:
    """The row number and the record of each row. The content tells the format, since ``.txt`` can be anything."""
    first = next((line.strip() for line in lines if _is_data(line)), "")
    if first.startswith('{"') or (first.startswith("{") and first.endswith("}")):
        return _json_records(lines, label_column)
    if first.startswith(("SPEAKER", "SPKR-INFO")) and len(first.split()) >= 8 and "<NA>" in first:
        return _rttm_records(lines)
    return table_records(lines, label_column)


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith((";;", "#", "//"))  # comments


def _json_records(lines: list[str], label_column: str | None) -> Records:
    positions = lru_cache(lambda keys: field_positions(list(keys), label_column))
    for number, line in enumerate(lines, 1):
        if not _is_data(line):
            continue
        try:
            item = json.loads(line)
        except (ValueError, RecursionError):
            item = None
        if not isinstance(item, dict):
            raise RowError(number, f"{line[:80]!r} is no JSON object. JSON Lines has one whole object on each line.")
        values = list(item.values())
        record = {field: values[index] for field, index in positions(tuple(item)).items()}
        if "onset" not in record and len(item) > len(record):
            raise RowError(number, f"it needs the keys onset, offset and label, got {list(item)}.")
        yield number, record


def _rttm_records(lines: list[str]) -> Records:
    for number, line in enumerate(lines, 1):
        if not _is_data(line) or line.lstrip().startswith("SPKR-INFO"):  # which describes a speaker and has no times
            continue
        cells = ["" if cell == "<NA>" else cell for cell in line.split()]
        if len(cells) < 8:
            raise RowError(number, f"an RTTM row has at least 8 fields, got {len(cells)}.")
        kind, recording, _, onset, duration, _, subtype, speaker = cells[:8]
        label = speaker if kind == "SPEAKER" else subtype or kind
        yield number, {"recording": recording, "onset": onset, "duration": duration, "label": label}
