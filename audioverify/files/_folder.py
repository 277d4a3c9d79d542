"""Loading a folder of recordings as ``X, y``."""

import dataclasses
import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from .. import audio
from ..core import BACKGROUND, Label
from ..labels import ROUNDING, Annotation, as_item
from ..labels.tables import Marks
from ._clips import class_of
from ._matching import Found, by_file_name, from_elsewhere, from_table_in, named_by
from ._names import annotated_names, some
from ._read import read_marks

# A folder of such a name, if it is the only one, is no class: its annotations are most likely elsewhere.
_NO_CLASSES = {"audio", "audios", "clips", "data", "files", "flac", "mp3", "raw", "recordings", "sounds", "wav", "wavs"}


def load_folder(
    path: str | os.PathLike,
    *,
    annotations: str | os.PathLike | None = None,
    unlabelled: Label = None,
    label_column: str | None = None,
    default_label: Label = None,
    encoding: str | None = None,
) -> tuple[list[Path], list[Any]]:
    """Load a folder per class, or recordings with their annotations.

    The annotations are a file beside each recording, such as ``night.txt`` for ``night.wav``, or one table in
    ``path`` that names the recordings. An empty file says that there are no events, and a recording
    without any annotations is unknown time, with a warning. Otherwise each folder directly in ``path`` is a class.
    Hidden and system files are passed over.

    Parameters
    ----------
    path : path
        The folder. It is searched to any depth. It may also be one annotation file, which names its recordings or
        lies beside its recording.
    annotations : path, optional
        A folder of annotation files, or one table, if they are not with the recordings. Recordings that have none
        there are left out, with a warning.
    unlabelled : label, optional
        The label of recordings that are in no class folder, where there are no annotations. Without it, they are an
        error.
    label_column, default_label, encoding
        As for :func:`read_events`.

    Returns
    -------
    X : list of Path
        The recordings, sorted.
    y : list
        For each recording the name of its class, or what :func:`read_events` gives.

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
    read = partial(read_marks, label_column=label_column, default_label=default_label, encoding=encoding)
    folder = Path(path).expanduser()
    if folder.is_file() and annotations is None and annotated_names(folder):
        return _examples(named_by(folder, read))
    recordings = _find_recordings(folder)
    if annotations is not None:
        return _examples(from_elsewhere(recordings, folder, Path(annotations).expanduser(), read))
    files = [file for parent in {recording.parent for recording in recordings} for file in parent.iterdir()]
    found = by_file_name(recordings, files, lambda recording: recording.parent, read)
    found = found or from_table_in(folder, recordings, read)
    if not found:
        return recordings, _classes(recordings, folder, unlabelled)
    if lacking := [recording for recording in recordings if recording not in found]:
        warnings.warn(
            f"{len(lacking)} of {len(recordings)} recordings have no annotations, so they count as unknown time, which "
            f"is neither learnt nor scored: {some(lacking)}.",
            stacklevel=2,
        )
    items = dict(zip(*_examples(found), strict=True))
    return recordings, [
        items[recording] if recording in items else Annotation([], reviewed=[]) for recording in recordings
    ]


def _find_recordings(folder: Path) -> list[Path]:
    """The recordings below a folder, which must have some."""
    if not folder.is_dir():
        raise (NotADirectoryError if folder.exists() else FileNotFoundError)(f"There is no folder {folder}.")
    recordings = audio.find_audio(folder)
    if not recordings:
        raise ValueError(f"{folder} holds no audio files ({', '.join(sorted(audio.AUDIO_SUFFIXES))}).")
    return recordings


def _classes(recordings: list[Path], folder: Path, unlabelled: Label) -> list[Label]:
    """The class of each recording, which is the name of its top folder."""
    tops = {recording: recording.relative_to(folder).parts[0] for recording in recordings if recording.parent != folder}
    if len(tops) == len(recordings) and len(names := set(tops.values())) == 1 and names.pop().lower() in _NO_CLASSES:
        tops = {}
    if unlabelled is None and not tops and folder.name.lower() == BACKGROUND:
        unlabelled = folder.name
    loose = [recording for recording in recordings if recording not in tops]
    if loose and unlabelled is None and loose[0].parent != folder:
        raise ValueError(
            f"All recordings are in {folder / loose[0].relative_to(folder).parts[0]}, and have no annotation files "
            "beside them. Add those, or sort them into a folder for each class."
        )
    if loose and unlabelled is None:
        raise ValueError(
            f"These recordings are in no class folder and have no annotation file beside them: {some(loose)}. "
            f"Move each into a folder named after its class, or add a file such as {loose[0].stem}.txt."
        )
    return [class_of(tops[recording], recording) if recording in tops else unlabelled for recording in recordings]


def _examples(found: Found) -> tuple[list[Path], list[Any]]:
    return list(found), [as_item(_within(recording, *source)) for recording, source in found.items()]


def _within(recording: Path, file: Path, marks: Marks) -> Marks:
    """The marks, clipped to the recording. A box that spans all of its frequencies is no band."""
    if not marks.events:
        return marks
    end, [rate] = audio.duration(recording), audio.sample_rates([recording])
    events = []
    for number, event in zip(marks.rows, marks.events, strict=True):
        if event.offset > end + ROUNDING:
            raise ValueError(
                f"{file}, row {number}: the event ends at {event.offset:g} s, but {recording.name} lasts {end:g} s."
            )
        if event.offset > end:
            event = event._replace(onset=min(event.onset, end), offset=end)
        is_whole = event.band and event.band[0] == 0 and event.band[1] >= rate // 2
        events.append(event._replace(band=None) if is_whole else event)
    return dataclasses.replace(marks, events=events)
