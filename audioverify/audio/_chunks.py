"""Where the samples and the metadata lie in WAV, RF64, W64, AIFF, CAF and AU files.

Decoders believe the size that a header states. It is wrong if the recorder lost power, if a copy was cut short, or
if a WAV file grew past 4 GiB, so the size is checked here against what the file holds.
"""

import re
from collections.abc import Iterator
from struct import Struct
from typing import BinaryIO, NamedTuple

_MAX_CHUNKS = 10_000
_MAX_PADDING = 1 << 20  # bytes; a longer run of zeros after the stated end is taken for silence
_MAX_SLACK = 256  # bytes of anything that may follow the samples
_MAX_METADATA = 1 << 16  # bytes that are read of a chunk, or searched for one
_EMPTY = 8  # bytes that the chunk of samples may hold besides them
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
        contents.setdefault(name, read_at(file, start, min(size, _MAX_METADATA)))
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
        is_padding = len(rest) <= _MAX_SLACK or (len(rest) <= _MAX_PADDING and not rest.strip(b"\0"))
        ends = (end, end + -stated % layout.alignment)  # not every writer pads a chunk of odd size
        is_metadata = any(_METADATA.match(rest, at - end) or _is_chunk(file, layout, at, length) for at in ends)
        if is_metadata or (is_padding and stated > _EMPTY):
            return stated
    # The samples run to the end of the file, or to metadata that was appended to them.
    first = min(length, max(start, length - _MAX_METADATA))
    names = (first + match.start() for match in _METADATA.finditer(read_at(file, first, _MAX_METADATA)))
    return max(0, next((at for at in names if _is_chunk(file, layout, at, length)), length) - start)


def _is_chunk(file: BinaryIO, layout: _Layout, position: int, length: int) -> bool:
    """Whether a readable name and a plausible size stand at a position, as they hardly ever do among samples."""
    chunk = next(_chunks(file, layout, position, length), None)
    if chunk is None or not _NAME.match(chunk.name) or chunk.name in _LAYOUTS:
        return False
    n_after = length - chunk.start - chunk.size
    return n_after >= 0 and (chunk.size <= _MAX_PADDING or n_after < 8)
