"""Audio files, through libsndfile."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ._source import AudioWarning, Blocks, Source, warn_ends_early

# libsndfile mends a header that promises too much, and says so only in its log.
_MENDED = re.compile(r"(?:data|SSND|riff|Riff size|Data Size) *: (\d+) \(should be (\d+)\)|lacks an end-of-stream")
# What follows the data is neither a chunk nor an ID3 tag, so it is samples that the header does not count.
_SAMPLES_AFTER_END = re.compile(r"data : (\d+)\n\*+ Unknown chunk marker \((?!\w?\w334449)\w+\) at position (\d+)")


class _SequentialFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # else soundfile seeks after every read, which is slow and garbles MP3


class _OpenEndedWav(io.FileIO):
    """A WAV file whose data size reads as unknown, so that all of it is used."""

    size_at = 0

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        for position in range(max(start, self.size_at), min(start + count, self.size_at + 4)):
            memoryview(buffer)[position - start] = 0xFF
        return count


@contextmanager
def open_sound_file(path: Path) -> Iterator[Source]:
    with ExitStack() as stack:
        file = stack.enter_context(_SequentialFile(str(path)))
        log = file.extra_info
        stale = _SAMPLES_AFTER_END.search(log)
        if stale and file.format in ("WAV", "WAVEX") and path.stat().st_size > int(stale[2]) + 256:
            warnings.warn(f"{path} was not closed by its recorder; all that it holds is used.", AudioWarning, 2)
            raw = stack.enter_context(_OpenEndedWav(path))
            raw.size_at = int(stale[2]) - int(stale[1]) - 4
            file = stack.enter_context(_SequentialFile(raw))
        mended = _MENDED.findall(log) if "should be" in log or "lacks" in log else ()
        is_cut = any(not claimed or int(claimed) > int(real) + 8 for claimed, real in mended)
        yield Source(str(path), file.samplerate, file.channels, file.frames, partial(_blocks, file, str(path), is_cut))


def _blocks(file: soundfile.SoundFile, name: str, is_cut: bool, start: int, size: int) -> Blocks:
    position = file.seek(min(start, file.frames)) if start else 0
    last = False
    while not last:
        wanted = min(size, file.frames - position)
        block = _read(file, wanted)
        position += len(block)
        last = len(block) < wanted or position >= file.frames
        # An MP3's length may be an estimate.
        is_short = position < file.frames and position < file.frames * (0.99 if file.format == "MP3" else 1)
        if last and position and (is_cut or is_short):
            warn_ends_early(name, position / file.samplerate)
        yield block, last


def _read(file: soundfile.SoundFile, count: int) -> np.ndarray:
    if file.subtype == "PCM_16" and file.format != "FLAC":
        return file.read(count, dtype="int16", always_2d=True)  # several times faster than as float
    block = np.full((count, file.channels), np.nan, np.float32)
    try:
        return file.read(out=block)
    except soundfile.LibsndfileError:  # what was decoded before the damage is in the block
        return block[: np.count_nonzero(~np.isnan(block[:, 0]))]
