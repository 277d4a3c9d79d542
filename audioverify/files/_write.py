"""Writing events for Audacity, Raven, spreadsheets and other programs."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..core import as_events
from ._atomic import atomic_write
from ._writer import EventWriter

_SUFFIXES = {".selections.txt": "raven", ".txt": "audacity", ".csv": "csv", ".tsv": "tsv", ".jsonl": "jsonl"}


def write_events(events: Any, path: str | os.PathLike, *, format: str | None = None) -> None:
    """Write the events of one recording. The file is replaced whole or not at all.

    Parameters
    ----------
    events : list of Event or of tuple, or data frame
    path : path
    format : {"audacity", "raven", "csv", "tsv", "jsonl"}, optional
        By default :func:`format_of` the path. All but Audacity's keep the scores.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "door.csv")
    ...     write_events([(0.5, 1.0, "knock")], path)
    ...     path.read_text().split()
    ['onset,offset,label,score', '0.5,1.0,knock,']
    """
    with _writing(path, format, by_recording=False) as writer:
        for event in as_events(events):
            writer.write(event)


def write_events_by_recording(events: Mapping[Any, Any], path: str | os.PathLike, *, format: str | None = None) -> None:
    """Write the events of many recordings as one table. The file is replaced whole or not at all.

    Parameters
    ----------
    events : dict
        The events of each recording, by its name or path. One without events gets a row with its name alone.
    path : path
    format : {"csv", "tsv", "jsonl"}, optional
        By default :func:`format_of` the path.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "all.csv")
    ...     write_events_by_recording({"a.wav": [(1, 2, "dog")], "b.wav": []}, path)
    ...     path.read_text().split()
    ['recording,onset,offset,label,score', 'a.wav,1.0,2.0,dog,', 'b.wav,,,,']
    """
    if not isinstance(events, Mapping):
        raise ValueError("events must be a dict by recording, such as dict(zip(paths, model.predict(paths))).")
    with _writing(path, format, by_recording=True) as writer:
        for recording, found in events.items():
            writer.write_recording(recording, found)


def format_of(path: str | os.PathLike) -> str:
    """The format that the name of a file asks for.

    Examples
    --------
    >>> [format_of(name) for name in ("a.txt", "a.selections.txt", "a.csv", "a.tsv", "a.jsonl")]
    ['audacity', 'raven', 'csv', 'tsv', 'jsonl']
    """
    for suffix, format in _SUFFIXES.items():
        if Path(path).name.lower().endswith(suffix):
            return format
    raise ValueError(f"The name {path} tells no format. End it in one of {', '.join(_SUFFIXES)}, or give the format.")


@contextmanager
def _writing(path: str | os.PathLike, format: str | None, *, by_recording: bool) -> Iterator[EventWriter]:
    text = io.StringIO()
    yield EventWriter(text, format=format or format_of(path), by_recording=by_recording)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())
