"""Detections as clips in a folder per class, for a person to hear and sort."""

import io
import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
lazy import soundfile

from ..audio import AudioWarning, read_audio
from ..core import BACKGROUND, Event, Label, check_number
from ..labels.tables import as_events, composed
from ._atomic import atomic_write

Detection = tuple[Path, Event]

_CLIP_NAME = re.compile(r"[^_]*_(?P<source>.+)_(?P<onset>\d+\.\d{3})-(?P<offset>\d+\.\d{3})s\.wav")
_UNFIT_FOR_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^[.$@_]|[. ]$')  # on some system, or it would hide the folder
_MAX_SOURCE_BYTES = 200  # of the 255 that a file's name may have


def write_clips(
    detections: Mapping[Any, Any] | Iterable[Any],
    folder: str | os.PathLike,
    *,
    limit: int | None = None,
    margin: float = 0.25,
    background: Label = BACKGROUND,
) -> list[Path]:
    """Write detections as audio clips into a folder per class, to be heard and sorted.

    Move the wrong clips into the folder ``background``, and :func:`load_folder` gives them all as new examples. A clip
    is named like ``0.873_owl_night_62.150-63.400s.wav``: the score, the class, the recording, the onset and the offset.
    No file is replaced, and a detection that has a clip in ``folder`` from an earlier round is passed over.

    Parameters
    ----------
    detections : dict or iterable
        The events of each audio file by its path, or what :func:`index_files` gives.
    folder : path
    limit : int, optional
        The most clips to write. The classes share it equally. Each class's detections are divided into runs, in order
        of recording and time, and the one whose score is nearest to 0.5 is taken from each run.
    margin : float, default=0.25
        The seconds of audio on each side of a detection. It stops short of other detections, which may need another
        verdict.
    background : label, default="background"
        The name of the folder for false alarms, which is made empty.

    Returns
    -------
    list of Path
        The clips that were written.

    Examples
    --------
    >>> import tempfile, soundfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     soundfile.write(f"{folder}/night.wav", [0.0] * 24_000, 8000)
    ...     [clip] = write_clips({f"{folder}/night.wav": [(1.0, 1.5, "owl", 0.8)]}, f"{folder}/review")
    >>> clip.parent.name, clip.name
    ('owl', '0.800_owl_night_1.000-1.500s.wav')
    """
    check_number(limit, "limit", at_least=1, whole=True, optional=True)
    check_number(margin, "margin", at_least=0)
    folder, found = Path(folder).expanduser(), _by_path(detections)
    short_names, heard = _short_names(list(found)), _heard(folder)

    def source(path: Path, event: Event) -> str:
        name = f"{_folder_name(event.label)}_{short_names[path]}"
        return os.fsencode(name)[-_MAX_SOURCE_BYTES:].decode(errors="ignore")

    def is_new(path: Path, event: Event) -> bool:
        return not any(start <= (event.onset + event.offset) / 2 <= end for start, end in heard[source(path, event)])

    new = {path: [event for event in events if is_new(path, event)] for path, events in found.items()}
    chosen = most_useful(new, limit)
    width = max((len(f"{event.score or 0:.3f}") for _, event in chosen), default=0)
    spans = {path: np.array([event[:2] for event in events]) for path, events in found.items()}
    (folder / _folder_name(background)).mkdir(parents=True, exist_ok=True)
    clips = []
    for path, event in chosen:
        name = f"{event.score or 0:0{width}.3f}_{source(path, event)}_{event.onset:.3f}-{event.offset:.3f}s.wav"
        clip = folder / _folder_name(event.label) / name
        if clip.exists():
            continue
        onsets, offsets = spans[path].T
        start = offsets[(offsets <= event.onset) & (onsets < event.onset)].max(initial=max(0, event.onset - margin))
        end = onsets[(onsets >= event.offset) & (offsets > event.offset)].min(initial=event.offset + margin)
        samples, rate = read_audio(path, onset=float(start), offset=float(end))
        content = io.BytesIO()
        soundfile.write(content, samples, rate, "FLOAT", format="WAV")
        clip.parent.mkdir(exist_ok=True)
        with atomic_write(clip) as file:
            file.write(content.getvalue())
        clips.append(clip)
    return clips


def most_useful(found: Mapping[Path, list[Event]], limit: int | None) -> list[Detection]:
    """The detections whose verdicts teach most: the doubtful ones, spread over classes, recordings and time."""
    by_class = defaultdict(list)
    for path in sorted(found):
        for event in sorted(found[path], key=lambda event: event.onset):
            by_class[event.label].append((path, event))
    left = sum(map(len, by_class.values())) if limit is None else limit
    chosen = []
    for index, own in enumerate(sorted(by_class.values(), key=len)):  # a rare class leaves its share to the others
        share = min(len(own), left // (len(by_class) - index))
        left -= share
        runs = (own[run * len(own) // share : (run + 1) * len(own) // share] for run in range(share))
        chosen += [min(run, key=lambda detection: abs((detection[1].score or 0) - 0.5)) for run in runs]
    return chosen


def class_of(folder_name: str, recording: Path) -> str:
    """The class that a folder stands for. A folder of clips spells what no name may hold as URLs do."""
    return composed(unquote(folder_name) if _CLIP_NAME.fullmatch(recording.name) else folder_name)


def _folder_name(label: Label) -> str:
    return _UNFIT_FOR_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", str(label))


def _by_path(detections: Any) -> dict[Path, list[Event]]:
    found = {}
    for item in detections.items() if isinstance(detections, Mapping) else detections:
        if not (isinstance(item, tuple) and item and isinstance(item[0], str | os.PathLike)):
            raise ValueError("detections must be a dict by path, such as dict(zip(paths, model.predict(paths))).")
        path, events, *error = item
        if any(error):
            warnings.warn(f"{path} has no clips. {error[0]}", AudioWarning, stacklevel=3)
        found[Path(path).expanduser()] = as_events(events, str(path))
    return found


def _short_names(paths: list[Path]) -> dict[Path, str]:
    """What each recording is called in the names of its clips: its stem, or as much of its path as tells it apart."""
    n_namesakes = Counter(path.stem.casefold() for path in paths)
    places = {path: path.resolve() for path in paths if n_namesakes[path.stem.casefold()] > 1}
    root = os.path.commonpath([place.parent for place in places.values()] or [Path()])
    return {path: "-".join(places[path].relative_to(root).parts) if path in places else path.stem for path in paths}


def _heard(folder: Path) -> dict[str, list[tuple[float, float]]]:
    """The spans that have a clip already, by class and recording."""
    heard = defaultdict(list)
    for clip in folder.rglob("*.wav"):
        if match := _CLIP_NAME.fullmatch(clip.name):
            heard[match["source"]].append((float(match["onset"]), float(match["offset"])))
    return heard
