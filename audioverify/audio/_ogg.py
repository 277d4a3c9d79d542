"""Ogg files that are chained, damaged or cut.

libsndfile stops after the first stream of a chain and closes up the holes that damage leaves, and FFmpeg cannot
follow a chain that changes its rate. So each unbroken run of pages is decoded by itself, and put in its place.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct
from typing import BinaryIO, NamedTuple

from ._chunks import read_at
from ._containers import open_container
from ._sound_files import open_compressed
from ._source import Source
from ._splicing import Spliced, in_series, once_per_file

_PAGE = Struct("<4sxBqII4sB")  # "OggS", flags, granule position, stream, page number, checksum, segments (RFC 3533)
_BEGINS, _ENDS = 2, 4
_MAX_PAGE = 65_307
_OPUS_RATE = 48_000  # at which Opus counts granules, whatever the rate of its sound
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class _Page(NamedTuple):
    start: int
    stop: int
    flags: int
    granule: int  # the number of samples up to the end of the page
    stream: int
    number: int


@dataclass
class _Run:
    """Pages that follow each other without a hole."""

    headers: range
    start: int
    last: _Page
    follows_hole: bool = False
    granule: int = 0


def open_ogg(file: BinaryIO, name: str) -> Source:
    runs = _find_runs(file)
    if not runs:
        return open_container(file, name)
    is_cut = not runs[-1].last.flags & _ENDS
    if len(runs) == 1 and not (is_cut or runs[0].follows_hole) and runs[0].last.stop == file.seek(0, 2):
        return open_compressed(file, name)
    return in_series(_open_run(file, name, runs[0]), lambda: _parts(file, name, runs), is_cut)


def _open_run(file: BinaryIO, name: str, run: _Run) -> Source:
    return open_compressed(Spliced(file, run.headers, range(run.start, run.last.stop)), name)


def _parts(file: BinaryIO, name: str, runs: list[_Run]) -> Iterator[Source | float]:
    previous = None
    for run in runs:
        is_opus = b"OpusHead" in read_at(file, run.headers.start, 64)
        try:
            source = _open_run(file, name, run)
        except ValueError:  # too short to decode
            yield 0.0  # the granule position of the next run makes up for it
            continue
        if run.follows_hole:
            granules = run.granule - (previous.granule if previous and previous.headers == run.headers else 0)
            yield granules / (_OPUS_RATE if is_opus else source.rate) - source.count_samples() / source.rate
        elif previous and not previous.last.flags & _ENDS:
            yield 0.0
        yield source
        previous = run


@once_per_file
def _find_runs(file: BinaryIO) -> list[_Run]:
    """The runs that hold sound. A file whose streams are interleaved, as those of a video are, has none."""
    runs: list[_Run] = []
    headers, stream, previous = range(0), 0, None
    for page in _pages(file):
        if page.flags & _BEGINS:
            if previous and previous.flags & _BEGINS:
                return []
            headers, stream = range(page.start, page.stop), page.stream
        elif not previous or page.stream != stream:  # a stream that has lost its beginning cannot be decoded
            if runs:
                runs[-1].last = runs[-1].last._replace(flags=0)
            continue
        elif page.granule <= 0 and previous.stop == headers.stop == page.start:
            headers = range(headers.start, page.stop)
        else:
            follows_hole = page.number != previous.number + 1
            if follows_hole or previous.stop == headers.stop:
                runs.append(_Run(headers, page.start, page, follows_hole))
            runs[-1].last, runs[-1].granule = page, max(runs[-1].granule, page.granule)
        previous = page
    return [run for run in runs if run.granule]


def _pages(file: BinaryIO) -> Iterator[_Page]:
    """The pages whose checksum is right."""
    position = 0
    while content := read_at(file, position, 1 << 20):
        # Ogg's CRC-32 is zlib's with the bits in reverse order.
        mirrored, stop = memoryview(content.translate(_REVERSED_BITS)), 0
        limit = len(content) - (_MAX_PAGE if len(content) == 1 << 20 else _PAGE.size - 1)
        while 0 <= (start := content.find(b"OggS", stop)) < limit:
            _, flags, granule, stream, number, _, n_segments = _PAGE.unpack_from(content, start)
            body = start + _PAGE.size + n_segments
            stop = body + sum(content[start + _PAGE.size : body])
            checksum = zlib.crc32(bytes(mirrored[start : start + 22]) + bytes(4), 0xFFFFFFFF)
            checksum = zlib.crc32(mirrored[start + 26 : stop], checksum) ^ 0xFFFFFFFF
            if checksum == int.from_bytes(mirrored[start + 22 : start + 26]):
                yield _Page(position + start, position + stop, flags, granule, stream, number)
            else:
                stop = start + 1
        if len(content) < 1 << 20:
            return
        position += max(stop, limit)
