"""The names by which annotation files and tables refer to recordings."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from ..audio import AUDIO_SUFFIXES
from ..labels.tables import composed

# Raven calls the table of night.wav night.Table.1.selections.txt.
_ANNOTATION_NAME = re.compile(
    r"([^.].*?)(?:(?:\.Table\.\d+)?\.selections\.txt|\.(?:txt|csv|tsv|lab|ann|rttm|jsonl|textgrid))", re.IGNORECASE
)
# What programs and people put after the recording's name, as in night.BirdNET.results.csv and night_labels.txt.
_ADDITION = re.compile(r"(\.[a-z][^.]*|[-_ ](annotations?|labels?|selections?))$", re.IGNORECASE)


def annotated_names(file: Path) -> list[str]:
    """The names or stems of the recordings that a file may annotate, best first. Other files have none."""
    match = _ANNOTATION_NAME.fullmatch(file.name)
    names = [composed(match[1])] if match else []
    while names and (shorter := _ADDITION.sub("", names[-1])) not in ("", names[-1]):
        names.append(shorter)
    return names


def annotates(file: Path, recording: str | os.PathLike) -> bool:
    """Whether a file is named after the recording."""
    path = PureWindowsPath(recording)
    return not {folded(path.name), folded(path.stem)}.isdisjoint(map(folded, annotated_names(file)))


def recordings_beside(file: Path) -> list[Path]:
    """The audio files in the same folder after which an annotation file is named."""
    others = sorted(file.parent.iterdir()) if file.parent.is_dir() else []
    recordings = [other for other in others if other.suffix.lower() in AUDIO_SUFFIXES]
    for name in map(folded, annotated_names(file)):
        if found := [other for other in recordings if name in (folded(other.stem), folded(other.name))]:
            return found
    return []


def best_fits(recording: str, names: list[str]) -> list[str]:
    """The names that may mean the recording: the same, or else with the same end, or else with the same stem."""
    if recording in names:
        return [recording]
    wanted = PureWindowsPath(composed(recording))  # takes either slash and any letter case
    paths = {name: PureWindowsPath(composed(name)) for name in names}
    same_end = [name for name, path in paths.items() if _ends_with(path, wanted) or _ends_with(wanted, path)]
    return same_end or [name for name, path in paths.items() if path.stem == wanted.name or path.name == wanted.stem]


def _ends_with(path: PureWindowsPath, end: PureWindowsPath) -> bool:
    return PureWindowsPath(*path.parts[-len(end.parts) :]) == end


def stem_of(name: str) -> str:
    """What all names of one recording have in common."""
    path = PureWindowsPath(folded(name))
    return path.stem if path.suffix in AUDIO_SUFFIXES else path.name


def folded(name: str) -> str:
    return composed(name).casefold()


def some(names: Collection[object]) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(str, list(names)[:5]))
    return f"{shown} and {len(names) - 5} more" if len(names) > 5 else shown
