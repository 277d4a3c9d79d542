"""Finding the annotations of each recording: in a file that is named after it, or in a table that names it."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from ..labels import as_item, labels_in
from ..labels.tables import Marks, composed
from ._names import annotated_names, best_fits, folded, recordings_beside, some, stem_of
from ._read import marks_of

Reader = Callable[[Path], dict[str, Marks]]
Found = dict[Path, tuple[Path, Marks]]  # for each recording, the annotation file and what that says about it


def by_file_name(
    recordings: list[Path], files: Iterable[Path], home: Callable[[Path], Path | None], read: Reader
) -> Found:
    """The recordings after which a file is named. ``home`` gives the folder for each one's file, or None for any."""
    taken = {(name, recording.parent) for recording in recordings for name in _names(recording)}
    by_name = defaultdict(list)
    for file in sorted(files):
        for rank, name in enumerate(annotated_names(file)):
            for folder in (file.parent, None):
                by_name[folded(name), folder].append((rank, name, file))
            if (folded(name), file.parent) in taken:  # a.1.txt is for a.1.wav, and then not for a.wav
                break
    found = {}
    for recording in recordings:
        fits = [
            ((rank, name not in (recording.stem, recording.name)), file)
            for own in _names(recording)
            for rank, name, file in by_name[own, home(recording)]
        ]
        best = sorted(file for closeness, file in fits if closeness == min(fits)[0])
        if len(best) > 1:
            raise ValueError(f"{recording} has several annotation files: {some(best)}. Keep one.")
        if best:
            # A file that names one recording belongs to this one, even if it has been renamed or converted.
            marks = read(best[0])
            found[recording] = best[0], marks_of(marks, recording if len(marks) > 1 else None, best[0])
    return found


def _names(recording: Path) -> set[str]:
    return {folded(recording.stem), folded(recording.name)}


def _by_row(recordings: list[Path], table: Path, marks: dict[str, Marks]) -> Found:
    """The recordings that a table names."""
    by_stem, by_path = defaultdict(list), {Path(name).parts: name for name in marks}
    for name in filter(None, marks):
        by_stem[stem_of(name)].append(name)
    named: dict[str, Path] = {}
    for recording in recordings:
        parts = recording.absolute().parts
        exact = [by_path[parts[first:]] for first in range(len(parts)) if parts[first:] in by_path]
        names = exact[:1] or best_fits(os.fspath(recording.absolute()), by_stem[stem_of(recording.name)])
        if len(names) > 1:
            raise ValueError(f"{table} has several names that may mean {recording}: {some(names)}.")
        if names and named.setdefault(names[0], recording) != recording:
            raise ValueError(f"In {table}, {names[0]} may be {named[names[0]]} or {recording}. Add their folders.")
    return {recording: (table, marks[name]) for name, recording in named.items()}


def from_table_in(folder: Path, recordings: list[Path], read: Reader) -> Found:
    """The recordings that a table in the top folder names, unless it only repeats the names of class folders."""
    classes = {
        composed(recording.relative_to(folder).parts[0]) for recording in recordings if recording.parent != folder
    }
    has_classes = len(classes) > 1 and all(recording.parent != folder for recording in recordings)
    tables, errors = {}, []
    for file in filter(annotated_names, sorted(folder.iterdir())):
        try:
            marks = read(file)
        except (OSError, ValueError) as error:
            errors.append(error)
            if has_classes and file.suffix.lower() != ".txt":  # which is most likely notes, or a licence
                warnings.warn(f"The folders are taken for classes, since no table can be read. {error}", stacklevel=3)
            continue
        labels = {label for own in marks.values() for label in labels_in(as_item(own))}
        is_timed = any(own.events for own in marks.values())
        if not (has_classes and (labels & classes or not is_timed)) and (found := _by_row(recordings, file, marks)):
            tables[file] = found
    if len(tables) > 1:
        raise ValueError(f"Several tables name the recordings in {folder}: {some(tables)}. Choose with annotations=.")
    if errors and not tables and not has_classes:
        raise ValueError(f"{folder} has neither class folders nor annotations that can be read. {errors[0]}")
    return next(iter(tables.values()), {})


def from_elsewhere(recordings: list[Path], folder: Path, source: Path, read: Reader) -> Found:
    """The recordings of ``folder`` that a table or a folder of annotation files covers."""

    def home(recording: Path) -> Path | None:
        return None if n_namesakes[folded(recording.stem)] == 1 else source / recording.parent.relative_to(folder)

    n_namesakes = Counter(folded(recording.stem) for recording in recordings)
    if not source.is_dir() and any(marks := read(source)):
        found = _by_row(recordings, source, marks)
    else:
        found = by_file_name(recordings, source.rglob("*") if source.is_dir() else [source], home, read)
    if not found:
        raise ValueError(f"{source} has annotations for none of the recordings in {folder}: {some(recordings)}.")
    if lacking := [recording for recording in recordings if recording not in found]:
        warnings.warn(
            f"These recordings have no annotations in {source}, and are left out: {some(lacking)}.", stacklevel=3
        )
    return found


def named_by(table: Path, read: Reader) -> Found:
    """The recordings of one annotation file: beside it, or at the paths that it gives."""
    marks, beside = read(table), recordings_beside(table)
    if len(marks) <= 1 and len(beside) == 1:
        return {beside[0]: (table, marks_of(marks, None, table))}
    if not any(marks):
        raise ValueError(
            f"{table} names no recording, and lies beside no single one of its name. "
            "Give the folder of the recordings, and this file as annotations=."
        )
    found = {}
    for name, own in marks.items():
        recording = next(filter(Path.is_file, [table.parent / name, Path(name)]), None)
        if recording is None:
            raise ValueError(
                f"{table} names the recording {name}, which is not there. "
                "Give the folder of the recordings, and this file as annotations=."
            )
        found[recording] = table, own
    return dict(sorted(found.items()))
