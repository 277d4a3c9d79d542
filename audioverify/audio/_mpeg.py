"""MP3 and AAC (ADTS) streams, which are bare runs of frames without time stamps.

Neither libsndfile nor FFmpeg tells how many frames there are or where some are missing, so both shift what follows
damage. Here the frames are counted by their headers, and each unbroken run is decoded by itself.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..core import kernel
from ._chunks import read_at
from ._containers import open_container
from ._sound_files import open_compressed
from ._source import Source
from ._splicing import Spliced, in_series, once_per_file

SYNC = re.compile(rb"\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]")  # of MPEG layer III and of ADTS
_TAG = re.compile(rb"ID3[\2-\4]|TAG|APETAGEX|LYRICSBEGIN")
_AFTER_TAG = re.compile(rb"\xff[\xe2-\xfd]|\0{8}|fLaC|RIFF|FORM|3DI|" + _TAG.pattern)
_XING = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f](.{4})(.{4})", re.DOTALL)  # numbers of frames and bytes
_MP3_KILOBITS = np.array(
    [
        [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0],  # MPEG-2 and 2.5
        [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0],  # MPEG-1
    ]
)
_MP3_RATES = np.array([44_100, 48_000, 32_000, 0])  # halved in MPEG-2, and again in MPEG-2.5
_MP3_DELAY = 1105  # samples that encoder and decoder together put before the sound
_AAC_FRAME = 1024  # samples
_MAX_TAIL = 1 << 12  # bytes after the last frame that may be an unfinished frame
_CONVINCING = 4  # frames in a row, which other bytes do not resemble by chance
_WINDOW, _MARGIN = 1 << 18, 1 << 15  # bytes that are read at once, and that hold a convincing run


class _Run(NamedTuple):
    start: int
    last: int  # the position of the last frame
    stop: int
    n_frames: int
    frame_size: int  # in samples


def skip_tags(file: BinaryIO, position: int) -> int:
    """The position after any ID3 tags. One whose size leads to nothing that is known is not believed."""
    while True:
        header = read_at(file, position, 10)
        size = 128 if header.startswith(b"TAG") else 0
        if header.startswith(b"ID3") and len(header) == 10:  # its size is in four bytes of seven bits
            size = 10 + sum(byte << shift for byte, shift in zip(header[6:], (21, 14, 7, 0), strict=True))
        if not size or not _AFTER_TAG.match(read_at(file, position + size, 8)):
            return position
        position += size


def open_mpeg(file: BinaryIO, name: str) -> Source:
    runs = _find_runs(file)
    if not runs or sum(run.stop - run.start for run in runs) < (runs[-1].stop - skip_tags(file, 0)) / 4:
        return open_container(file, name)  # it holds something else
    n_stated, n_bytes, _ = _stated(file, runs[0])
    runs = [_trimmed(file, run, following) for run, following in pairwise(runs)] + runs[-1:]
    n_short = n_bytes - (runs[-1].stop - runs[0].start)
    has_its_end = abs(n_short) <= 128 or (n_short > 0 and runs[-1].stop == file.seek(0, 2))
    lost = _lost_frames(file, runs, n_stated if has_its_end else 0)
    n_frames = sum(run.n_frames for run in runs) + sum(filter(None, lost))
    is_cut = n_frames < n_stated - 1 or _is_damage(file, runs[-1].stop, _MAX_TAIL)

    def parts() -> Iterator[Source | float]:
        for run, n_lost in zip(runs, lost, strict=True):
            try:
                source = _open_run(file, name, run, follows_damage=n_lost is not None)
            except ValueError:  # too short to decode
                yield ((n_lost or 0) + run.n_frames) * run.frame_size / first.rate
                continue
            if n_lost is not None:
                yield n_lost * run.frame_size / source.rate
            yield source

    first = _open_run(file, name, runs[0], follows_damage=lost[0] is not None)
    return first if lost == [None] and not is_cut else in_series(first, parts, is_cut)


def _trimmed(file: BinaryIO, run: _Run, following: _Run) -> _Run:
    """A run without its last frame if damage follows, since that frame is likely to hold the beginning of it."""
    is_suspect = run.n_frames > 2 and following.start > run.stop and _is_damage(file, run.stop, 0)
    return run._replace(stop=run.last, n_frames=run.n_frames - 1) if is_suspect else run


def _open_run(file: BinaryIO, name: str, run: _Run, follows_damage: bool) -> Source:
    n_bytes, n_samples = run.stop - run.start, run.n_frames * run.frame_size
    view: Any = file if n_bytes == file.seek(0, 2) else Spliced(file, range(run.start, run.stop))
    n_stated, n_bytes_stated, at = _stated(file, run)
    if run.frame_size == _AAC_FRAME or follows_damage:  # libsndfile prints a complaint of each frame that it lacks
        return open_container(view, name)
    if not n_stated:
        return open_compressed(view, name, n_samples)
    if abs(n_stated - run.n_frames) <= 1 and abs(n_bytes_stated - n_bytes) <= n_bytes / 200:
        return open_compressed(view, name, at_least=n_samples - 3 * run.frame_size - _MP3_DELAY)
    # The file was cut or joined to another. With room to spare in the header, no padding is taken off the end.
    counts = (run.n_frames + 3).to_bytes(4) + (n_bytes % 2**32).to_bytes(4)
    view = Spliced(file, range(run.start, at), counts, range(at + 8, run.stop))
    return open_compressed(view, name, max(1, n_samples - run.frame_size - _MP3_DELAY))


def _stated(file: BinaryIO, run: _Run) -> tuple[int, int, int]:
    """The numbers of frames and of bytes in the Xing header that may begin a run, and where they stand; or zeros."""
    xing = _XING.search(read_at(file, run.start, 64))
    return (int.from_bytes(xing[1]) + 1, int.from_bytes(xing[2]), run.start + xing.start(1)) if xing else (0, 0, 0)


def _lost_frames(file: BinaryIO, runs: list[_Run], n_stated: int) -> list[int | None]:
    """The number of frames that damage took before each run, or None where there is no damage.

    It is exact at a constant bit rate, and for one hole in a file that states its number of frames.
    """
    estimates: list[float | None] = []
    for before, run in zip([None, *runs], runs, strict=False):
        start = before.stop if before else skip_tags(file, 0)
        frame_bytes = np.mean([(near.stop - near.start) / near.n_frames for near in (before, run) if near])
        estimate = float((run.start - start) / frame_bytes)
        if before:
            is_hole = estimate > 0 and _is_damage(file, start, 0)
        else:  # a stream that was captured may begin within a frame, and zeros may pad a tag
            is_padding = start > 0 and not read_at(file, start, 16).strip(b"\0")
            is_harmless = is_padding or _stated(file, run)[0] or _TAG.match(read_at(file, start, 16))
            is_hole = estimate >= 0.75 and not is_harmless
        estimates.append(estimate if is_hole else None)
    total, n_missing = sum(filter(None, estimates)), n_stated - sum(run.n_frames for run in runs)
    scale = n_missing / total if n_stated and total and n_missing >= 0 else 1.0
    return [None if estimate is None else round(estimate * scale) for estimate in estimates]


def _is_damage(file: BinaryIO, position: int, harmless: int) -> bool:
    """Whether the bytes after a run are not a tag, and are more than a harmless number."""
    rest = read_at(file, position, harmless + 16)
    return len(rest) > harmless and not _TAG.match(rest) and bool(not harmless or rest.strip(b"\0"))


@once_per_file
def _find_runs(file: BinaryIO) -> list[_Run]:
    runs: list[_Run] = []
    position, length = 0, file.seek(0, 2)
    while (position := skip_tags(file, position)) < length:
        content = read_at(file, position, _WINDOW)
        data, is_end = np.frombuffer(content, np.uint8), position + len(content) >= length
        limit = len(content) if is_end else len(content) - _MARGIN
        for match in SYNC.finditer(content, 0, limit + 1):
            last, stop, n_frames, frame_size = _follow(data, match.start(), _MP3_KILOBITS, _MP3_RATES)
            is_at_edge = n_frames and (not position + match.start() or position + stop == length)
            if n_frames >= _CONVINCING or is_at_edge:
                run = _Run(position + match.start(), position + last, position + stop, n_frames, frame_size)
                if runs and runs[-1].stop == run.start and _form(file, runs[-1].start) == _form(file, run.start):
                    earlier = runs.pop()
                    run = run._replace(start=earlier.start, n_frames=earlier.n_frames + n_frames)
                runs.append(run)
                limit = stop
                break
        position += limit
    return runs


def _form(file: BinaryIO, position: int) -> int:
    """The bits of a frame's header that give its codec and rate."""
    header = int.from_bytes(read_at(file, position, 3))
    return header & (0xFFFE0C if header & 0x600 else 0xFFFE3C)


@kernel
def _follow(data: np.ndarray, position: int, kilobits: np.ndarray, rates: np.ndarray) -> tuple[int, int, int, int]:
    """Follow frames of one codec and rate. Gives where the last begins and ends, their number, and their samples."""
    last, n_frames, frame_size, form = position, 0, 0, -1
    while position + 7 <= len(data) and data[position] == 0xFF:
        header = int(data[position + 1]) << 8 | int(data[position + 2])
        is_mp3 = header & 0x600 != 0
        own_form = header & (0xFE0C if is_mp3 else 0xFE3C)
        if n_frames and own_form != form:
            break
        if is_mp3:
            version = header >> 11 & 3  # 3 is MPEG-1, 2 is MPEG-2 and 0 is MPEG-2.5
            rate, frame_size = rates[header >> 2 & 3] >> min(2, 3 - version), 1152 if version == 3 else 576
            size = rate and 125 * frame_size * kilobits[version & 1, header >> 4 & 15] // rate + (header >> 1 & 1)
        else:
            size = int(data[position + 3] & 3) << 11 | int(data[position + 4]) << 3 | int(data[position + 5]) >> 5
            frame_size = _AAC_FRAME
        if size < 7 or position + size > len(data):
            break
        last, position, n_frames, form = position, position + size, n_frames + 1, own_form
    return last, position, n_frames, frame_size
