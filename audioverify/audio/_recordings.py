"""Recordings as users give them: a path, or samples with their rate."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ._files import open_file
from ._source import Blocks, Source, check_rate

Recording = Any  # a path, (samples, sample_rate), or bare samples where their rate is stated elsewhere

_FEW_SAMPLES = 200_000  # which take about 0.2 ms to analyse


def is_path(recording: Recording) -> bool:
    return isinstance(recording, (str, os.PathLike))


def check_recordings(X: Any, rate: int | None = None) -> list[Recording]:
    """``X`` as a list of recordings. Bare samples are paired with ``rate``, if there is one."""
    if hasattr(X, "columns") and len(X.columns) > 1:
        raise ValueError(
            f"Expected one column of recordings, got a data frame with the columns {list(X.columns)[:12]}. "
            "Pass the column of paths alone, or pick it with a ColumnTransformer."
        )
    if hasattr(X, "columns"):
        X = np.asarray(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (1,):
        X = X[:, 0]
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


def open_recording(recording: Recording, name: str = "the recording") -> Source:
    """Open a recording for reading in blocks. ``name`` stands in messages for one that has no path."""
    return open_file(recording) if is_path(recording) else _open_samples(recording, name)


def duration(recording: Recording) -> float:
    """The length in seconds of the audio that a recording holds, whatever its header says."""
    with open_recording(recording) as source:
        return source.count_samples() / source.rate


def is_long(recording: Recording) -> bool:
    """Whether a recording is worth a thread of its own, told without opening it."""
    if not is_path(recording):
        return _has_rate(recording) and np.size(recording[0]) >= _FEW_SAMPLES
    path = Path(recording).expanduser()
    samples_per_byte = 0.5 if path.suffix.lower() == ".wav" else 10  # decoding is most of the work
    return path.is_file() and path.stat().st_size * samples_per_byte >= _FEW_SAMPLES


def sample_rates(recordings: Iterable[Recording]) -> Iterator[int]:
    """The rate of each item of ``X``, without reading samples."""
    for index, recording in enumerate(recordings):
        with open_recording(recording, f"X[{index}]") as source:
            yield source.rate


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
