"""The date and time at which a recording began, as its recorder noted them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from ._chunks import wav_metadata

_FIRST_YEAR = 1990  # a clock that was never set counts from 1970 or 1980
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_ZONE = r"(?: ?(?P<zone>Z|[+-]\d\d?(?::?\d\d)?))?"
_STAMP = r"(?P<year>\d{4})\D(?P<month>\d\d)\D(?P<day>\d\d)[T ]?(?P<hour>\d\d)\D(?P<minute>\d\d)\D(?P<second>\d\d)"
_ISO = _STAMP + r"(?P<fraction>\.\d+)?" + _ZONE
_AUDIOMOTH = (
    r"Recorded at (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?P<fraction>\.\d+)? "
    r"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4}) \((?P<zone>UTC(?:[+-]\d\d?(?::\d\d)?)?)\)"
)
# In order of trust. Editors write Broadcast WAV's date too, when they save a file, so the name goes before it.
_RECORDERS = {
    b"guan": r"(?m)^\s*Timestamp\s*:\s*" + _ISO,
    b"wamd": r"(?s)\x05\x00.\x00\x00\x00" + _ISO,  # Wildlife Acoustics' field 5, after its length
    b"LIST": _AUDIOMOTH,
}
_BROADCAST = r"(?s)\A.{320}" + _STAMP
_NAME = (
    r"(?<!\d)(?P<year>\d{4})(?P<dash>[-_.]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)[-_ T$]?"
    r"(?P<hour>\d\d)(?P<colon>[-_.:]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)(?P<fraction>\.\d+)?"
    r"(?P<zone>Z(?![a-z])|(?:\+|(?<=T\d{6})-)[01]\d[0134][05])?(?!\d)"
)


def start_time(path: str | os.PathLike[str]) -> datetime | None:
    """The date and time of a recording's first sample, or None if neither its metadata nor its name gives them.

    The first of these that is found counts: GUANO metadata, a Song Meter's metadata, an AudioMoth's comment, a date
    and time in the name with the year first (``SITE_20240501_053000.wav``), and Broadcast WAV's origination time.
    The time at which the file was last changed is never used, since copying changes it.

    Returns
    -------
    datetime or None
        It has a time zone only if the recorder stated one.
    """
    path = Path(path).expanduser()
    with path.open("rb") as file:
        metadata = {name: content.decode("latin-1") for name, content in wav_metadata(file).items()}
    sources = [(pattern, metadata.get(name, "")) for name, pattern in _RECORDERS.items()]
    for pattern, text in [*sources, (_NAME, path.stem), (_BROADCAST, metadata.get(b"bext", ""))]:
        if len(times := set(_times(pattern, text))) == 1:  # of two times, either could be the start
            return times.pop()
    return None


def _times(pattern: str, text: str) -> Iterator[datetime]:
    for match in re.finditer(pattern, text):
        parts = match.groupdict()
        year, month, day, hour, minute, second = (int(parts[name]) for name in _FIELDS)
        with suppress(ValueError):  # digits that are no date
            time = datetime(year, month, day, hour, minute, second, tzinfo=_zone(parts.get("zone")))
            if _FIRST_YEAR <= year < 2100:
                yield time + timedelta(seconds=float(parts.get("fraction") or 0))


def _zone(text: str | None) -> timezone | None:
    if text is None:
        return None
    offset = re.search(r"([+-])(\d\d?):?(\d\d)?$", text)
    if offset is None:
        return UTC
    return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
