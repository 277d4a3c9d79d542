"""The sound tracks of MP4, M4A, MKV and other containers, through PyAV."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ._source import Blocks, Source, warn_ends_early

CONTAINER_SUFFIXES = frozenset(
    {".3gp", ".aac", ".avi", ".m4a", ".m4v", ".mka", ".mkv", ".mov", ".mp4", ".webm", ".wma"}
)
# Playlists are left out: they would make FFmpeg open other files and addresses.
_DEMUXERS = "aac,asf,avi,matroska,mov,mpegts"
_JITTER = 0.1  # seconds by which time stamps may stray before they count as a gap
_MAX_GAP = 3600.0


@contextmanager
def open_container(path: Path) -> Iterator[Source]:
    try:
        import av
    except ImportError:
        raise ImportError(
            f"Cannot read {path}: {path.suffix} files need PyAV. Install the video extra, "
            "with pip install '.[video]' in the project's folder or with pip install av."
        ) from None
    try:
        container = av.open(f"file:{path}", options={"format_whitelist": _DEMUXERS}, metadata_errors="replace")
    except av.FFmpegError as error:
        raise ValueError(f"Cannot read {path}: it is damaged, or is not a media file ({error.strerror}).") from None
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise ValueError(f"Cannot read {path}: it has no sound track that can be decoded.")
        track = container.streams.audio[0]
        yield Source(str(path), track.rate, track.channels, None, partial(_blocks, container, str(path)))


def _blocks(container: Any, name: str, start: int, size: int) -> Blocks:
    pieces, count = [np.zeros((0, container.streams.audio[0].channels), np.float32)], 0
    for piece in _pieces(container, name, start):
        if count >= size:
            yield np.concatenate(pieces), False
            pieces, count = [], 0
        pieces.append(piece)
        count += len(piece)
    yield np.concatenate(pieces), True


def _pieces(container: Any, name: str, start: int) -> Iterator[np.ndarray]:
    """Samples from ``start`` on. Gaps in the track become silence, so that times agree with the picture."""
    import av

    track = container.streams.audio[0]
    rate, origin = track.rate, max(container.start_time or 0, 0) / av.time_base
    converter = av.AudioResampler("flt", track.layout, rate)
    position: int | None = 0
    if start > 2 * rate:  # a second early, for the decoder to settle
        container.seek(int((origin + start / rate - 1) / track.time_base), stream=track)
        position = None
    try:
        for decoded in container.decode(track):
            due = (position or 0) if decoded.time is None else round((decoded.time - origin) * rate)
            position = min(due, start) if position is None else position
            if due - position > _MAX_GAP * rate:
                raise ValueError(f"Cannot read {name}: its sound track jumps by over {_MAX_GAP:g} s.")
            missing = due - position if due - position > _JITTER * rate else 0
            gap = (np.zeros((min(rate, left), track.channels), np.float32) for left in range(missing, 0, -rate))
            sound = (frame.to_ndarray().reshape(-1, track.channels) for frame in converter.resample(decoded))
            for part in (gap, sound):
                for piece in part:
                    yield piece[max(0, start - position) :]
                    position += len(piece)
    except av.FFmpegError:
        warn_ends_early(name, (position or 0) / rate)
        return
    has_own_length = track.duration is not None
    claimed = float(track.duration * track.time_base) if has_own_length else (container.duration or 0) / av.time_base
    if position and position / rate < claimed - 1:
        warn_ends_early(name, position / rate)
