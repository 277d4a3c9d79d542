"""Writing events for Audacity, Raven, spreadsheets and other programs."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core import Event
from ..labels import Annotation, table_items
from ..labels.tables import as_events
from ._atomic import atomic_write
from ._names import recordings_beside
from ._writer import EventWriter, unreviewed_spans

_SUFFIXES = {
    ".selections.txt": "raven",
    ".txt": "audacity",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ann": "dcase",
}


def write_events(
    events: Any,
    path: str | os.PathLike,
    *,
    format: str | None = None,
    recording: str | os.PathLike | None = None,
    date_time: bool = False,
) -> None:
    """Write the events of one recording. The file is replaced whole or not at all.

    Parameters
    ----------
    events : list of Event or of tuple, Annotation, or data frame
        CSV, TSV and JSON Lines keep the time that an annotation leaves unreviewed. The others warn that it is lost.
    path : path
    format : {"audacity", "raven", "csv", "tsv", "jsonl", "dcase"}, optional
        By default :func:`format_of` the path. Audacity's has no scores, and DCASE's neither scores nor bands.
    recording : path, optional
        The audio file, whose Nyquist frequency bounds the bands. By default it is the one beside ``path`` that has
        the same name, if there is one.
    date_time : bool, default=False
        Whether to add the date and time of each onset, from the start that the recording's metadata or name gives.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "door.csv")
    ...     write_events([(0.5, 1.0, "knock")], path)
    ...     path.read_text().split()
    ['onset,offset,label,score', '0.5,1.0,knock,']
    """
    events = _checked(events, "events")
    if recording is None and (date_time or isinstance(events, Annotation) or (format or format_of(path)) == "raven"):
        recording = next(iter(recordings_beside(Path(path).expanduser())), None)
    _write({recording: events}, path, format, by_recording=False, date_time=date_time)


def write_events_by_recording(
    events: Any, path: str | os.PathLike, *, format: str | None = None, date_time: bool = False
) -> None:
    """Write the events of many recordings as one table. The file is replaced whole or not at all.

    Parameters
    ----------
    events : dict or data frame
        The events of each recording, by its name or path. One without events gets a row with its name alone.
    path : path
    format : {"csv", "tsv", "jsonl", "dcase"}, optional
        By default :func:`format_of` the path.
    date_time : bool, default=False
        As for :func:`write_events`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "all.csv")
    ...     write_events_by_recording({"a.wav": [(1, 2, "dog")], "b.wav": []}, path)
    ...     path.read_text().split()
    ['recording,onset,offset,label,score', 'a.wav,1.0,2.0,dog,', 'b.wav,,,,']
    """
    if hasattr(events, "columns"):
        events = table_items(events, "events")
    if not isinstance(events, Mapping):
        raise ValueError("events must be a dict by recording, such as dict(zip(paths, model.predict(paths))).")
    events = {recording: _checked(found, str(recording)) for recording, found in events.items()}
    _write(events, path, format, by_recording=True, date_time=date_time)


def format_of(path: str | os.PathLike) -> str:
    """The format that the name of a file asks for.

    Examples
    --------
    >>> [format_of(name) for name in ("a.txt", "a.selections.txt", "a.csv", "a.tsv", "a.jsonl", "a.ann")]
    ['audacity', 'raven', 'csv', 'tsv', 'jsonl', 'dcase']
    """
    for suffix, format in _SUFFIXES.items():
        if Path(path).name.lower().endswith(suffix):
            return format
    raise ValueError(f"The name {path} tells no format. End it in one of {', '.join(_SUFFIXES)}, or give the format.")


def _checked(events: Any, name: str) -> list[Event] | Annotation:
    checked = as_events(events, name)
    return Annotation(events) if unreviewed_spans(events, None) else checked


def _write(events: dict[Any, Any], path: str | os.PathLike, format: str | None, **options: Any) -> None:
    text = io.StringIO()
    bands = any(event.band for found in events.values() for event in found)
    unreviewed = any(unreviewed_spans(found, recording) for recording, found in events.items())
    writer = EventWriter(text, format=format or format_of(path), bands=bands, unreviewed=unreviewed, **options)
    for recording, found in events.items():
        writer.write_recording(recording, found)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))  # a file's name need not be Unicode
