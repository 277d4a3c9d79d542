"""Recordings as users give them: a path, or samples with their rate."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ._containers import CONTAINER_SUFFIXES, open_container
from ._sound_files import open_sound_file
from ._source import Blocks, Source, check_rate

Recording = Any  # a path, (samples, sample_rate), or bare samples where their rate is stated elsewhere

AUDIO_SUFFIXES = CONTAINER_SUFFIXES | {
    *(".aif", ".aifc", ".aiff", ".au", ".caf", ".flac", ".mp3", ".nist"),
    *(".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav"),
}
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"}


def is_path(recording: Recording) -> bool:
    return isinstance(recording, (str, os.PathLike))


def check_recordings(X: Any, rate: int | None = None) -> list[Recording]:
    """``X`` as a list of recordings. Bare samples are paired with ``rate``, if there is one."""
    if hasattr(X, "columns") and len(X.columns) == 1:
        X = np.asarray(X)[:, 0]
    is_samples = isinstance(X, np.ndarray) and X.dtype.kind in "fiu"
    is_one_waveform = is_samples and (X.ndim == 1 or (X.ndim == 2 and X.shape[1] <= min(8, len(X))))
    if is_path(X) or is_one_waveform or _has_rate(X) or not isinstance(X, Iterable):
        raise ValueError("Expected a list of recordings, got a single one. Wrap it in a list: [recording].")
    recordings = list(X)
    if not recordings:
        raise ValueError("Expected at least one recording, got none.")
    return [with_rate(recording, rate) for recording in recordings]


def with_rate(recording: Recording, rate: int | None) -> Recording:
    """The recording, paired with a stated rate if it is bare samples."""
    return recording if rate is None or is_path(recording) or _has_rate(recording) else (recording, rate)


@contextmanager
def open_recording(recording: Recording, name: str = "the recording") -> Iterator[Source]:
    """Open a recording for reading in blocks. ``name`` stands in messages for one that has no path."""
    if not is_path(recording):
        yield _open_samples(recording, name)
        return
    path = Path(recording).expanduser()
    if path.suffix.lower() == ".raw":
        raise _unreadable(path, "It has no header.")
    with ExitStack() as stack:
        try:
            is_container = path.suffix.lower() in CONTAINER_SUFFIXES and path.is_file()
            source = stack.enter_context(open_container(path) if is_container else open_sound_file(path))
        except soundfile.LibsndfileError as error:
            raise _unreadable(path, error.error_string) from None
        yield source


def duration(recording: Recording) -> float:
    """The length of a recording in seconds."""
    with open_recording(recording) as source:
        if source.n_samples is not None:
            return source.n_samples / source.rate
        return sum(len(block) for block, _ in source.blocks(0, source.block_size)) / source.rate


def sample_rates(recordings: Iterable[Recording]) -> Iterator[int]:
    """The rate of each item of ``X``, without reading samples."""
    for index, recording in enumerate(recordings):
        with open_recording(recording, f"X[{index}]") as source:
            yield source.rate


def find_audio(folder: str | os.PathLike[str]) -> list[Path]:
    """The audio files at any depth below a folder, sorted, without hidden and system files."""
    return list(_walk(Path(folder).expanduser(), visited=set()))


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())  # links may lead to a folder twice, or round in circles
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if not entry.is_dir():
            yield from [entry] if entry.suffix.lower() in AUDIO_SUFFIXES else []
        elif not os.access(entry, os.R_OK | os.X_OK):
            yield entry  # reading it will say why it cannot be, and the rest can go on
        elif entry.resolve() not in visited and not folder.resolve().is_relative_to(entry.resolve()):
            yield from _walk(entry, visited)


def _has_rate(recording: Any) -> bool:
    is_pair = isinstance(recording, (tuple, list, np.ndarray)) and len(recording) == 2
    return is_pair and isinstance(recording[1], Real) and not isinstance(recording[0], Real)


def _open_samples(recording: Recording, name: str) -> Source:
    rate = None
    if _has_rate(recording):
        recording, rate = recording
    elif isinstance(recording, tuple) and len(recording) == 2 and isinstance(recording[0], Real):
        raise ValueError(f"{name} is (sample_rate, samples), but must be (samples, sample_rate).")
    samples = np.asarray(recording)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a path, or (samples, sample_rate) with samples of shape (n_samples,) or "
            f"(n_samples, n_channels); got {type(recording).__name__} of {samples.dtype} with shape {samples.shape}."
        )
    if rate is None:
        raise ValueError(f"{name} has no sample rate. Pass it as (samples, sample_rate), or state it with input_rate=.")
    n_channels = 1 if samples.ndim == 1 else samples.shape[1]
    if n_channels > len(samples) > 0:
        raise ValueError(
            f"{name} has shape {samples.shape}, but the axis order is (n_samples, n_channels). Transpose it."
        )
    rate = check_rate(rate, f"The sample rate of {name}")
    return Source(name, rate, n_channels, len(samples), partial(_slices, samples))


def _slices(samples: np.ndarray, start: int, size: int) -> Blocks:
    for first in range(start, max(len(samples), start + 1), size):
        yield samples[first : first + size], first + size >= len(samples)


def _unreadable(path: Path, cause: str) -> Exception:
    if not path.exists():
        return FileNotFoundError(f"Cannot read {path}: there is no such file. Check the name and the working folder.")
    if not os.access(path, os.R_OK):
        return PermissionError(f"Cannot read {path}: permission is denied.")
    if path.is_dir():
        return IsADirectoryError(f"Cannot read {path}: it is a folder. Pass the files in it, or use load_folder.")
    if not path.stat().st_size:
        return ValueError(f"Cannot read {path}: the file is empty.")
    return ValueError(f"Cannot read {path} as audio: {cause} If it holds sound, convert it to WAV or FLAC.")
