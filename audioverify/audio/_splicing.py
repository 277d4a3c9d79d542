"""Joining stretches of a file for a decoder, and joining what decoders give into one recording."""

import functools
import io
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np
import soxr

from ._chunks import read_at
from ._source import Blocks, Source, check_rate, warn_damaged, warn_ends_early

_MAX_GAP = 3600.0  # seconds of silence that may stand for missing audio
_LARGE_FILE = 1 << 22  # bytes

Piece = tuple[np.ndarray, int]  # float32 samples of shape (n_samples, n_channels), and their rate


class Spliced(io.RawIOBase):
    """A file that is made of ranges of another file, and of bytes that replace what was wrong there."""

    def __init__(self, file: BinaryIO, *segments: range | bytes) -> None:
        self._file, self._segments, self._position = file, segments, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, sum(map(len, self._segments)))[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        target, count, skip = memoryview(buffer), 0, self._position
        for segment in self._segments:
            if part := segment[skip : skip + len(target) - count]:
                content = read_at(self._file, part.start, len(part)) if isinstance(part, range) else part
                target[count : count + len(content)] = content
                count += len(content)
            skip = max(0, skip - len(segment))
        self._position += count
        return count


def once_per_file[Result](survey: Callable[[BinaryIO], Result]) -> Callable[[BinaryIO], Result]:
    """Remember what a pass over a large file has found, so that cutting many events from it makes one pass."""

    @functools.lru_cache(maxsize=32)
    def remembered(path: str, *version: int) -> Result:
        with io.FileIO(path) as file:
            return survey(file)

    def call(file: BinaryIO) -> Result:
        status = os.fstat(file.fileno())
        if status.st_size < _LARGE_FILE:
            return survey(file)
        return remembered(file.name, status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)

    return call


def in_series(first: Source, parts: Callable[[], Iterable[Source | float]], is_cut: bool) -> Source:
    """A file that is decoded in parts, at the rate of the first. A number among them is seconds lost to damage."""
    with first:
        name, rate, n_channels = first.name, first.rate, first.n_channels

    def pieces(start: int, size: int) -> Iterator[Piece]:
        skip, seconds, has_warned = start / rate, 0.0, False
        for part in parts():
            if not isinstance(part, Source):
                if not has_warned:
                    warn_damaged(name, seconds)
                has_warned, part = True, _silent(name, part, rate)
            with part:
                position = max(0, round((skip - seconds) * part.rate))
                if position and position >= (n_samples := part.count_samples()):
                    position = n_samples
                else:
                    for block, _ in part.blocks(position, min(size, part.block_size)):
                        yield block, part.rate
                        position += len(block)
                seconds += position / part.rate
        if is_cut:
            warn_ends_early(name, seconds)

    def blocks(start: int, size: int) -> Blocks:
        return as_blocks(pieces(start, size), rate, n_channels, 0, size)

    return Source(name, rate, n_channels, None, blocks)


def silence(name: str, seconds: float, rate: int) -> Iterator[np.ndarray]:
    """One channel of zeros, a second at a time."""
    if seconds > _MAX_GAP:
        raise ValueError(f"Cannot read {name}: its sound jumps by over {_MAX_GAP:g} s.")
    return (np.zeros((min(rate, left), 1), np.float32) for left in range(round(seconds * rate), 0, -rate))


def as_blocks(pieces: Iterable[Piece], rate: int, n_channels: int, skip: int, size: int) -> Blocks:
    """Pieces of any rate and number of channels as blocks of one form, without the first ``skip`` samples."""
    held, count = [np.zeros((0, n_channels), np.float32)], 0
    for samples in _converted(pieces, rate, n_channels):
        samples, skip = samples[skip:], max(0, skip - len(samples))
        if count >= size and len(samples):
            yield np.concatenate(held), False
            held, count = [], 0
        if len(samples):
            held.append(samples)
            count += len(samples)
    yield np.concatenate(held), True


def _converted(pieces: Iterable[Piece], rate: int, n_channels: int) -> Iterator[np.ndarray]:
    for own_rate, group in groupby(pieces, key=lambda piece: piece[1]):
        check_rate(own_rate, "The sample rate of each part of a recording")
        resampler = None if own_rate == rate else soxr.ResampleStream(own_rate, rate, n_channels)
        for samples, _ in group:
            if samples.shape[1] != n_channels:
                samples = samples.mean(axis=1, keepdims=True).repeat(n_channels, axis=1)
            yield resampler.resample_chunk(samples) if resampler else samples
        if resampler:
            yield resampler.resample_chunk(samples[:0], last=True)


def _silent(name: str, seconds: float, rate: int) -> Source:
    def blocks(start: int, _: int) -> Blocks:
        return ((block, False) for block in silence(name, seconds - start / rate, rate))

    return Source(name, rate, 1, max(0, round(seconds * rate)), blocks)
