"""Decoding through libsndfile, which is the faster library where a file is whole."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np
import soundfile

from ._chunks import DataChunk, read_at
from ._containers import open_container
from ._source import AudioWarning, Blocks, Source, warn_ends_early
from ._splicing import Spliced, in_series

_UNKNOWN_LENGTH = 2**63 - 1
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_MAX_SEARCHED = 1 << 21  # bytes


class SoundFile(soundfile.SoundFile):
    """libsndfile on an open file, so that neither the suffix nor the encoding of the name matters."""

    def __init__(self, file: Any, **raw_format: Any) -> None:
        file.seek(0)
        has_descriptor = isinstance(file, io.FileIO) and os.name == "posix"
        super().__init__(os.dup(file.fileno()) if has_descriptor else file, **raw_format)

    def seekable(self) -> bool:
        return False  # else soundfile seeks after every read, which is slow and garbles MP3

    def go_to(self, position: int) -> None:
        if super().seekable():
            self.seek(position)
        else:  # GSM and a few other codecs
            for left in range(position, 0, -self.samplerate):
                self.read(min(left, self.samplerate))


def open_sound_file(file: Any, name: str) -> Source:
    """A file whose length libsndfile can be trusted to know."""
    sound = SoundFile(file)
    if sound.subtype.startswith("MPEG"):  # whose length it only estimates
        sound.close()
        return open_container(file, name)
    return _as_source(sound, name)


def open_uncompressed(file: BinaryIO, name: str, data: DataChunk) -> Source:
    """All the samples that are there, whatever size the header states."""
    if data.size == data.stated:
        return open_sound_file(file, name)
    field, end = data.mended_field(), data.start + data.size
    sound = SoundFile(Spliced(file, range(data.field_at), field, range(data.field_at + len(field), end)))
    if data.size > data.largest:
        sound = _without_header(sound, file, data)

    def warn() -> None:
        is_as_expected = data.size > data.largest and data.stated in (data.size & data.largest, data.largest)
        is_open_ended = data.stated == data.largest and sound.format in ("AU", "CAF")  # as these formats allow
        if data.stated - 8 > data.size and data.stated != data.largest:
            warn_ends_early(name, sound.frames / sound.samplerate)
        elif sound.frames and abs(data.stated - data.size) > 8 and not (is_as_expected or is_open_ended):
            warnings.warn(f"{name} was not closed by its recorder; all that it holds is used.", AudioWarning, 2)

    return _as_source(sound, name, warn)


def open_sphere(file: BinaryIO, name: str) -> Source:
    """A NIST SPHERE file, of which libsndfile does not say whether it was cut short."""
    stated = re.search(rb"sample_count -i (\d+)", read_at(file, 0, 1024))
    sound = SoundFile(file)
    if stated and 0 < sound.frames < int(stated[1]) // sound.channels:  # some writers count all channels
        warn_ends_early(name, sound.frames / sound.samplerate)
    return _as_source(sound, name)


def open_flac(file: BinaryIO, name: str, length: int) -> Source:
    """A FLAC file, or several that were joined. A large file is not searched for joins, which then draw a warning."""
    content = read_at(file, 0, length) if length <= _MAX_SEARCHED else b""
    joins = [match.start() for match in _FLAC_START.finditer(content)][1:]
    if not joins:
        return open_compressed(file, name)

    def parts() -> Iterator[Source]:
        return (open_compressed(Spliced(file, range(*ends)), name) for ends in pairwise([0, *joins, length]))

    return in_series(next(parts()), parts, is_cut=False)


def open_compressed(file: Any, name: str, n_samples: int | None = None, at_least: int = 0) -> Source:
    """FLAC, Ogg or MP3. FFmpeg takes over where libsndfile fails, or stops before the end of the file.

    ``n_samples`` and ``at_least`` say what is known of the length, which libsndfile may underestimate.
    """
    try:
        sound = SoundFile(file)
    except soundfile.LibsndfileError:
        return open_container(file, name)
    if not (n_samples or at_least) <= sound.frames < _UNKNOWN_LENGTH:
        sound.close()
        return open_container(file, name)
    n_stated, is_flac, unused = n_samples or sound.frames, sound.format == "FLAC", [sound]

    def blocks(start: int, size: int) -> Blocks:
        position = start
        with suppress(soundfile.LibsndfileError), unused.pop() if unused else SoundFile(file) as decoder:
            for block in _read(decoder, start, size, n_stated):
                position += len(block)
                last = position >= n_stated and not (is_flac and file.read(1))
                yield block, last
                if last:
                    return
        with open_container(file, name, can_seek=False) as source:
            yield from source.blocks(position, size)

    n_known = n_stated if sound.format == "MP3" else None  # whose frames were counted
    return Source(name, sound.samplerate, sound.channels, n_known, blocks, n_stated, [sound])


def _without_header(sound: SoundFile, file: BinaryIO, data: DataChunk) -> SoundFile:
    """The samples of a file that is longer than its header can state."""
    with sound:
        endian = sound.endian if sound.endian != "FILE" else "LITTLE" if sound.format.startswith("WAV") else "BIG"
        start = data.start + (8 + int.from_bytes(read_at(file, data.start, 4)) if sound.format == "AIFF" else 0)
        form = {"samplerate": sound.samplerate, "channels": sound.channels, "subtype": sound.subtype, "endian": endian}
    return SoundFile(Spliced(file, range(start, data.start + data.size)), format="RAW", **form)


def _as_source(sound: SoundFile, name: str, warn: Callable[[], None] = lambda: None) -> Source:
    """A file of known length. ``warn`` is called when it is read, so that asking for its rate draws no warning."""

    def blocks(start: int, size: int) -> Blocks:
        warn()
        position = start
        with suppress(soundfile.LibsndfileError):
            for block in _read(sound, start, size, sound.frames):
                position += len(block)
                yield block, position >= sound.frames
        if position < sound.frames:
            warn_ends_early(name, position / sound.samplerate)
            yield np.zeros((0, sound.channels), np.float32), True

    return Source(name, sound.samplerate, sound.channels, sound.frames, blocks, resources=[sound])


def _read(sound: SoundFile, start: int, size: int, stop: int) -> Iterator[np.ndarray]:
    """At least one block, and more until ``stop`` or until the decoder runs dry."""
    is_plain = sound.subtype == "PCM_16" and sound.format != "FLAC"
    dtype = "int16" if is_plain else "float32"  # the former is several times faster where nothing is decoded
    if 0 < start < stop:
        sound.go_to(start)
    for position in range(start, max(stop, start + 1), size):
        block = np.empty((max(0, min(size, stop - position)), sound.channels), dtype)
        count = sound.buffer_read_into(block, dtype) if len(block) else 0
        yield block[:count]
        if count < len(block):
            return
