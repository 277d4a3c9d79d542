"""Where the samples and the metadata lie in WAV, RF64, W64, AIFF, CAF and AU files.

Decoders believe the size that a header states. It is wrong if the recorder lost power, if a copy was cut short, or
if a WAV file grew past 4 GiB, so the size is checked here against what the file holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from struct import Struct
from typing import BinaryIO, NamedTuple

_MAX_CHUNKS = 10_000
_MAX_PADDING = 1 << 20  # bytes; a longer run of zeros after the stated end is taken for silence
_MAX_SLACK = 256  # bytes of anything that may follow the samples
_NAME = re.compile(rb"[\w ]{4}")
_METADATA = re.compile(rb"LIST|[iI][dD]3[ \2-\4]|APETAGEX|guan|wamd|bext|iXML|cue |smpl|JUNK|MARK|ANNO|COMM|info")


class _Layout(NamedTuple):
    first: int  # the position of the first chunk
    size: Struct  # of the field that follows a chunk's name
    alignment: int = 2
    name_length: int = 4
    overhead: int = 0  # bytes of a chunk's header that its size includes


_WAV, _AIFF = _Layout(12, Struct("<I")), _Layout(12, Struct(">I"))
_LAYOUTS = {
    **dict.fromkeys([b"RIFF", b"RF64", b"BW64"], _WAV),
    **dict.fromkeys([b"RIFX", b"FORM"], _AIFF),
    b"riff": _Layout(40, Struct("<Q"), alignment=8, name_length=16, overhead=24),
    b"caff": _Layout(8, Struct(">Q"), alignment=1),
}
_AU_SIZES = {b".snd": _AIFF.size, b"dns.": _WAV.size}


class Chunk(NamedTuple):
    """A part of a file: its name, the position of its content, and the size that is stated for it."""

    name: bytes
    start: int
    size: int


class DataChunk(NamedTuple):
    """The chunk of samples, with its stated and its true size in bytes."""

    start: int
    stated: int
    size: int
    field: Struct  # how the size is written
    field_at: int
    overhead: int

    @property
    def largest(self) -> int:
        """The largest size that the header can state."""
        return (1 << 8 * self.field.size) - 1

    def mended_field(self) -> bytes:
        """The true size as the header should state it."""
        return self.field.pack(min(self.size + self.overhead, self.largest))


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def find_data(file: BinaryIO, magic: bytes, length: int) -> DataChunk | None:
    """The samples of a file that begins with ``magic`` and has ``length`` bytes, or None if it is of another kind."""
    if magic in _AU_SIZES and length >= 24:
        field = _AU_SIZES[magic]
        (start,), (stated,) = field.iter_unpack(read_at(file, 4, 8))
        return DataChunk(start, stated, _true_size(file, _AIFF, start, stated, length), field, 8, 0)
    if (layout := _LAYOUTS.get(magic)) is None:
        return None
    wide_field_at = None
    for name, start, stated in _chunks(file, layout, layout.first, length):
        if name == b"ds64":  # RF64 states the size here, in 64 bits
            wide_field_at = start + 8
        elif name in (b"data", b"SSND"):
            field, field_at = layout.size, start - layout.size.size
            if wide_field_at:
                field, field_at = Struct("<Q"), wide_field_at
                stated = int.from_bytes(read_at(file, field_at, 8), "little")
            size = _true_size(file, layout, start, stated, length)
            return DataChunk(start, stated, size, field, field_at, layout.overhead)
    return None


def wav_metadata(file: BinaryIO) -> dict[bytes, bytes]:
    """The first 64 KiB of each chunk before and after the samples of a WAV file, by name. Other files have none."""
    magic, length = read_at(file, 0, 4), file.seek(0, 2)
    data = find_data(file, magic, length) if _LAYOUTS.get(magic) is _WAV else None
    if data is None:
        return {}
    end = data.start + data.size
    found = [*_chunks(file, _WAV, _WAV.first, data.start - 8), *_chunks(file, _WAV, end + end % 2, length)]
    contents: dict[bytes, bytes] = {}
    for name, start, size in found:
        contents.setdefault(name, read_at(file, start, min(size, 1 << 16)))
    return contents


def _chunks(file: BinaryIO, layout: _Layout, position: int, stop: int) -> Iterator[Chunk]:
    header_size = layout.name_length + layout.size.size
    for _ in range(_MAX_CHUNKS):
        if position + header_size > stop or len(header := read_at(file, position, header_size)) < header_size:
            return
        size = max(0, layout.size.unpack_from(header, layout.name_length)[0] - layout.overhead)
        yield Chunk(header[:4], position + header_size, size)
        position += header_size + size + -size % layout.alignment


def _true_size(file: BinaryIO, layout: _Layout, start: int, stated: int, length: int) -> int:
    end = start + stated
    if end == length:
        return stated
    if end < length:
        rest = read_at(file, end, _MAX_PADDING + 1)
        is_padding = len(rest) <= _MAX_PADDING and len(rest.strip(b"\0")) <= _MAX_SLACK * (len(rest) <= _MAX_SLACK)
        ends = {end, end + -stated % layout.alignment}  # not every writer pads a chunk of odd size
        if (is_padding and stated > 8) or any(
            _METADATA.match(rest, at - end) or _chunks_end_file(file, layout, at, length) for at in ends
        ):
            return stated
    # The samples run to the end of the file, or to metadata that was appended to them.
    first = max(start, length - (1 << 16))
    names = (first + match.start() for match in _METADATA.finditer(read_at(file, min(first, length), 1 << 16)))
    return max(0, next((at for at in names if _chunks_end_file(file, layout, at, length)), length) - start)


def _chunks_end_file(file: BinaryIO, layout: _Layout, position: int, length: int) -> bool:
    """Whether well-formed chunks lead from a position to the end of the file, as samples do not."""
    for name, start, size in _chunks(file, layout, position, length):
        if not _NAME.match(name) or name in _LAYOUTS or start + size > length:
            return False
        if length - start - size < 8:
            return True
    return False
