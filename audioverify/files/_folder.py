"""Loading a folder of recordings as ``X, y``."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from .. import audio
from ..core import Event, Label
from ..labels import ROUNDING
from ._read import Annotations, read_annotations, rows_of, some
from ._records import composed

# Group 1 is the stem or the name of the recording. Raven calls its tables like night.Table.1.selections.txt.
_ANNOTATION_NAME = re.compile(r"(.+?)(?:(?:\.Table\.\d+)?\.selections\.txt|\.(?:txt|csv|tsv|lab|rttm|jsonl))", re.I)


def load_folder(
    path: str | os.PathLike,
    *,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> tuple[list[Path], list[Any]]:
    """Load a folder per class, or recordings with annotation files beside them.

    If any recording has an annotation file, such as ``night.txt`` for ``night.wav``, every recording must have one;
    an empty file says that there are no events. Otherwise each folder directly in ``path`` is a class. Hidden and
    system files are passed over.

    Parameters
    ----------
    path : path
        The folder. It is searched to any depth.
    label_column, default_label, encoding
        As for :func:`read_events`.

    Returns
    -------
    X : list of Path
        The recordings, sorted.
    y : list
        For each recording the name of its class, or its list of events.

    Examples
    --------
    >>> import pathlib, tempfile, soundfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for label in ("background", "glass"):
    ...         pathlib.Path(folder, label).mkdir()
    ...         soundfile.write(f"{folder}/{label}/1.wav", [0.0] * 800, 8000)
    ...     X, y = load_folder(folder)
    >>> y
    ['background', 'glass']
    """
    folder = Path(path).expanduser()
    if not folder.is_dir():
        raise (NotADirectoryError if folder.exists() else FileNotFoundError)(f"There is no folder {folder}.")
    recordings = audio.find_audio(folder)
    if not recordings:
        raise ValueError(f"{folder} holds no audio files ({', '.join(sorted(audio.AUDIO_SUFFIXES))}).")
    files = _annotation_files(recordings)
    if not files:
        return recordings, _classes(recordings, folder)
    if lacking := [recording for recording in recordings if recording not in files]:
        raise ValueError(
            f"{len(lacking)} of {len(recordings)} recordings have no annotation file beside them: {some(lacking)}. "
            f"Add one, such as {lacking[0].stem}.txt; an empty file says that there are no events."
        )
    return recordings, [
        _events(recording, file, read_annotations(file, label_column, default_label, encoding))
        for recording, file in files.items()
    ]


def _annotation_files(recordings: list[Path]) -> dict[Path, Path]:
    """The annotation file of each recording that has one."""
    by_owner = defaultdict(list)
    for folder in {recording.parent for recording in recordings}:
        for file in folder.iterdir():
            if match := _ANNOTATION_NAME.fullmatch(file.name):
                by_owner[folder, composed(match[1])].append(file)
    files = {}
    for recording in recordings:
        names = recording.stem, recording.name
        found = sorted(file for name in names for file in by_owner[recording.parent, composed(name)])
        if len(found) > 1:
            raise ValueError(f"{recording} has several annotation files: {some(found)}. Keep one beside it.")
        if found:
            files[recording] = found[0]
    return files


def _classes(recordings: list[Path], folder: Path) -> list[str]:
    if loose := [recording for recording in recordings if recording.parent == folder]:
        raise ValueError(
            f"These recordings are in no class folder and have no annotation file beside them: {some(loose)}. "
            f"Move each into a folder named after its class, or add a file such as {loose[0].stem}.txt."
        )
    labels = [composed(recording.relative_to(folder).parts[0]) for recording in recordings]
    if len(set(labels)) == 1:  # most likely an "audio" folder whose annotations are elsewhere
        raise ValueError(
            f"All recordings are in {folder / labels[0]}, and have no annotation files beside them. "
            "Add those, or a folder for each further class, such as background."
        )
    return labels


def _events(recording: Path, file: Path, annotations: Annotations) -> list[Event]:
    """The events, clipped to the recording."""
    # A file that names one recording belongs to the one beside it, even if that has been renamed or converted.
    rows = rows_of(annotations, recording if len(annotations) > 1 else None, file)
    end = audio.duration(recording)
    for number, event in rows:
        if event.offset > end + ROUNDING:
            raise ValueError(
                f"{file}, row {number}: the event ends at {event.offset:g} s, but {recording.name} lasts {end:g} s."
            )
    return [event._replace(onset=min(event.onset, end), offset=min(event.offset, end)) for _, event in rows]
