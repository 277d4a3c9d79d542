"""Reading the events of one recording, or of many, from an annotation file."""

import os
from pathlib import Path
from typing import Any

from ..core import Label
from ..labels import as_item
from ..labels.tables import Marks, RowError, read_table
from ._formats import parse
from ._names import annotates, best_fits, some
from ._text import read_text


def read_events(
    path: str | os.PathLike,
    *,
    recording: str | os.PathLike | None = None,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> Any:
    """Read the events of one recording.

    Parameters
    ----------
    path : path
        Audacity labels, a Raven selection table, a Praat TextGrid, a CLEAR or DCASE list, RTTM, CSV, TSV or JSON
        Lines, up to 64 MB.
    recording : str or path, optional
        Which recording to take from a file that covers several. Folders and suffix may be left out, here or in the
        file, as long as only one recording fits. A file that names no recordings must itself be named after this one.
    label_column : str, optional
        The column of the labels, if it has none of the usual names, or the tier of a TextGrid.
    default_label : label, optional
        The label of events that have none. Without it, they are an error.
    encoding : str, optional
        The encoding of the text. By default it is detected.

    Returns
    -------
    list of Event
        In the order of the file. Labels are strings, except in JSON Lines, where they keep their type.
        A table that leaves some time unknown gives an :class:`Annotation`, which is a sequence of its events too.
        A table of file names and labels without times gives the recording's label, or its set of labels.

    See Also
    --------
    load_folder : Recordings and their annotations, as ``X, y``.
    write_events : The other way.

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
    marks = read_marks(Path(path), label_column, default_label, encoding)
    return as_item(marks_of(marks, recording, Path(path)))


def read_events_by_recording(
    path: str | os.PathLike,
    *,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Read a file that names the recording of each event.

    Parameters
    ----------
    path, label_column, default_label, encoding
        As for :func:`read_events`.

    Returns
    -------
    dict
        What :func:`read_events` gives for each recording, by its name in the file.
        A recording that is listed without events has an empty list.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "all.csv")
    ...     _ = path.write_text("a.wav,1,2,dog\\nb.wav\\n")
    ...     read_events_by_recording(path)
    {'a.wav': [Event(onset=1.0, offset=2.0, label='dog', score=None)], 'b.wav': []}
    """
    marks = read_marks(Path(path), label_column, default_label, encoding)
    if "" in marks:
        raise ValueError(f"{path} does not name the recordings of its events. Read it with read_events.")
    return {name: as_item(own) for name, own in marks.items()}


def read_marks(path: Path, label_column: str | None, default_label: Label, encoding: str | None) -> dict[str, Marks]:
    """The marks of each recording. A file that names no recording has the one key ""."""
    try:
        return read_table(parse(read_text(path, encoding), label_column), label_column, default_label)
    except RowError as error:
        raise error.within(path) from None


def marks_of(marks: dict[str, Marks], recording: str | os.PathLike | None, path: Path) -> Marks:
    """The marks of the one recording that is meant."""
    names = list(marks)
    if recording is not None and any(names):
        names = best_fits(os.fspath(recording), names)
        if not names:
            raise ValueError(f"{path} has no recording '{recording}', only {some(marks)}.")
    elif recording is not None and names and not annotates(path, recording):
        raise ValueError(
            f"{path} does not name the recordings of its events, so it cannot tell which are in '{recording}'. "
            "Call the column that names them 'recording', or leave out recording= if all events are of that one."
        )
    if len(names) > 1:
        raise ValueError(
            f"{path} holds the events of {len(names)} recordings: {some(names)}. "
            "Name one of them with recording=, or read them all with read_events_by_recording."
        )
    return marks[names[0]] if names else Marks()
