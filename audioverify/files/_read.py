"""Reading the events of one recording, or of many, from an annotation file."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from ..core import Event, Label
from ._formats import records
from ._records import RecordParser, composed
from ._text import RowError, read_lines

# For each recording, the row number and the event of its rows. A file that names no recording has the one key "".
Annotations = dict[str, list[tuple[int, Event]]]


def read_events(
    path: str | os.PathLike,
    *,
    recording: str | os.PathLike | None = None,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> list[Event]:
    """Read the events of one recording.

    Parameters
    ----------
    path : path
        Audacity labels, a Raven selection table, a CLEAR or DCASE list, RTTM, CSV, TSV or JSON Lines, up to 64 MB.
    recording : str or path, optional
        Which recording to take from a file that covers several. Folders and suffix may be left out, here or in the
        file, as long as only one recording fits.
    label_column : str, optional
        The column of the labels, if it has none of the usual names.
    default_label : label, optional
        The label of events that have none. Without it, they are an error.
    encoding : str, optional
        The encoding, if it is neither Unicode nor Windows-1252.

    Returns
    -------
    list of Event
        In the order of the file. Labels are strings, except in JSON Lines, where they keep their type.

    Raises
    ------
    ValueError
        With the file, the row and the cause, for a row that is wrong or ambiguous.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "door.csv")
    ...     _ = path.write_text("Start;End;Class\\n0,5;1:02,5;knock\\n")
    ...     read_events(path)
    [Event(onset=0.5, offset=62.5, label='knock', score=None)]
    """
    annotations = read_annotations(Path(path), label_column, default_label, encoding)
    return [event for _, event in rows_of(annotations, recording, Path(path))]


def read_events_by_recording(
    path: str | os.PathLike,
    *,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> dict[str, list[Event]]:
    """Read a file that names the recording of each event.

    Parameters
    ----------
    path, label_column, default_label, encoding
        As for :func:`read_events`.

    Returns
    -------
    dict of list of Event
        By the names in the file. A recording that is listed without events has an empty list.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "all.csv")
    ...     _ = path.write_text("a.wav,1,2,dog\\nb.wav\\n")
    ...     read_events_by_recording(path)
    {'a.wav': [Event(onset=1.0, offset=2.0, label='dog', score=None)], 'b.wav': []}
    """
    annotations = read_annotations(Path(path), label_column, default_label, encoding)
    if "" in annotations:
        raise ValueError(f"{path} does not name the recordings of its events. Read it with read_events.")
    return {name: [event for _, event in rows] for name, rows in annotations.items()}


def read_annotations(path: Path, label_column: str | None, default_label: Label, encoding: str | None) -> Annotations:
    lines = read_lines(path, encoding)
    parser = RecordParser(default_label)
    annotations: Annotations = {}
    try:
        for number, record in records(lines, label_column):
            try:
                event = parser.parse(record)
                name = str(record.get("recording", ""))
                if annotations and bool(name) == ("" in annotations):
                    raise ValueError("some rows name their recording and some do not.")
            except ValueError as error:
                raise RowError(number, error) from None
            rows = annotations.setdefault(name, [])
            if event is not None:
                rows.append((number, event))
    except RowError as error:
        raise ValueError(f"{path}, {error}") from None
    return annotations


def rows_of(annotations: Annotations, recording: str | os.PathLike | None, path: Path) -> list[tuple[int, Event]]:
    """The rows of the one recording that is meant."""
    names = list(annotations)
    if recording is not None and any(names):
        names = _best_fits(os.fspath(recording), names)
        if not names:
            raise ValueError(f"{path} has no recording '{recording}', only {some(annotations)}.")
    if len(names) > 1:
        raise ValueError(
            f"{path} holds the events of {len(names)} recordings: {some(names)}. "
            "Name one of them with recording=, or read them all with read_events_by_recording."
        )
    return annotations[names[0]] if names else []


def some(names: Collection[object]) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(str, list(names)[:5]))
    return f"{shown} and {len(names) - 5} more" if len(names) > 5 else shown


def _best_fits(recording: str, names: list[str]) -> list[str]:
    """The names that may mean the recording: the same, or else with the same end, or else with the same stem."""
    if recording in names:
        return [recording]
    wanted = PureWindowsPath(composed(recording))  # takes either slash and any letter case
    paths = {name: PureWindowsPath(composed(name)) for name in names}
    same_end = [name for name, path in paths.items() if _ends_with(path, wanted) or _ends_with(wanted, path)]
    return same_end or [name for name, path in paths.items() if path.stem == wanted.name or path.name == wanted.stem]


def _ends_with(path: PureWindowsPath, end: PureWindowsPath) -> bool:
    return PureWindowsPath(*path.parts[-len(end.parts) :]) == end
