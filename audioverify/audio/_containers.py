"""The sound tracks of MP4, M4A, MKV and other containers, through PyAV."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ._source import AudioWarning, Blocks, Source, warn_ends_early

CONTAINER_SUFFIXES = frozenset(
    {".3gp", ".aac", ".avi", ".m4a", ".m4v", ".mka", ".mkv", ".mov", ".mp4", ".webm", ".wma"}
)
# Playlists are left out: they would make FFmpeg open other files and addresses.
_DEMUXERS = "aac,asf,avi,matroska,mov,mpegts"
_JITTER = 0.1  # seconds by which time stamps may stray before they count as a gap
_MAX_GAP = 3600.0
_SETTLING = 1.0  # seconds that a decoder is given after a seek
_SHORTFALL = 1.0  # seconds by which a whole file may be shorter than it claims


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
        lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
        container = av.open(f"file:{path}", options={"format_whitelist": _DEMUXERS}, **lenient)
    except av.FFmpegError as error:
        raise ValueError(f"Cannot read {path}: it is damaged, or is not a media file ({error.strerror}).") from None
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise ValueError(f"Cannot read {path}: it has no sound track that can be decoded.")
        codec = container.streams.audio[0].codec_context
        yield Source(str(path), codec.rate, codec.channels, None, partial(_blocks, container, str(path)))


def _blocks(container: Any, name: str, start: int, size: int) -> Blocks:
    pieces, count = [np.zeros((0, container.streams.audio[0].codec_context.channels), np.float32)], 0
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
    rate, layout, n_channels = track.codec_context.rate, track.codec_context.layout.name, track.codec_context.channels
    origin = max(container.start_time or 0, 0) / av.time_base
    converter = cache(lambda *_: av.AudioResampler("flt", layout, rate))  # one for each form that the sound takes
    frames = _frames(container, name, origin)
    first = list(islice(frames, 1))
    if first and first[0].time is not None:
        origin = min(origin, first[0].time)  # Opus begins before its file says it does
    frames = chain(first, frames)
    position: int | None = 0
    if start > 2 * rate:
        with suppress(av.FFmpegError):  # without an index, the way there is from the beginning
            container.seek(int((origin + start / rate - _SETTLING) / track.time_base), stream=track)
            frames, position = _frames(container, name, origin), None
    for decoded in frames:
        due = (position or 0) if decoded.time is None else round((decoded.time - origin) * rate)
        position = min(due, start) if position is None else position
        if due - position > _MAX_GAP * rate:
            raise ValueError(f"Cannot read {name}: its sound track jumps by over {_MAX_GAP:g} s.")
        missing = due - position if due - position > _JITTER * rate or not position else 0
        gap = (np.zeros((min(rate, left), n_channels), np.float32) for left in range(missing, 0, -rate))
        converted = converter(decoded.format.name, decoded.layout.name, decoded.rate).resample(decoded)
        for piece in chain(gap, (frame.to_ndarray().reshape(-1, n_channels) for frame in converted)):
            yield piece[max(0, start - position) :]
            position += len(piece)


def _frames(container: Any, name: str, origin: float) -> Iterator[Any]:
    """All of the sound that can be decoded, with a warning if that is less than the file promises."""
    import av

    track = container.streams.audio[0]
    # Matroska states only the length of the whole, in which the picture may outlast the sound.
    streams = [track] if track.duration else [track, *container.streams.video]
    claimed = track.duration * track.time_base if track.duration else (container.duration or 0) / av.time_base
    if container.format.name == "aac":
        claimed = 0  # a guess from the bit rate
    reached, heard, is_broken, has_warned = 0.0, 0.0, False, False
    try:
        for packet in container.demux(streams):
            if packet.pts is not None:
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base) - origin)
            try:
                frames = packet.decode() if packet.stream.index == track.index else []
            except av.FFmpegError:
                frames, is_broken = [], True
            for frame in frames:
                if is_broken and not has_warned:
                    message = f"{name} is damaged at {heard:.2f} s; what cannot be decoded counts as silence."
                    warnings.warn(message, AudioWarning, stacklevel=2)
                    has_warned = True
                heard, is_broken = reached, False
                yield frame
    except av.FFmpegError:
        is_broken = True
    if heard and (is_broken or reached < claimed - _SHORTFALL):
        warn_ends_early(name, heard)
