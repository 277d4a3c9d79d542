"""Decoding through FFmpeg: the sound tracks of MP4, MKV and other containers, and what libsndfile cannot read."""

import io
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from typing import Any

lazy import av

from ._source import Blocks, Source, warn_damaged, warn_ends_early
from ._splicing import Piece, as_blocks, silence

# Playlists are left out: they would make FFmpeg open other files and addresses.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dts,eac3,flac,flv,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,nistsphere,ogg,shn,"
    "tak,tta,w64,wav,wv"
)
_NUMBERED = {"flac", "wv"}  # formats whose frames state the number of their first sample
_COUNTED = {"aac", "mp3", *_NUMBERED}  # formats whose time stamps count samples, and so never stray
_ESTIMATED = {"aac", "ac3", "amr", "dts", "eac3", "mp3"}  # formats whose length is a guess from the bit rate
_JITTER = 0.1  # seconds by which time stamps may stray before they count as a gap
_SETTLING = 3.0  # seconds before its target at which a seek lands, for the decoder to settle
_SHORTFALL = 1.0  # seconds by which a whole video may be shorter than it claims
_LEAD_IN = 30.0  # a FLAC stream that starts later than this was taken out of a longer one, and has lost nothing
_OVERHEAD = 256  # bytes between two packets that a container may need for itself
_PIECE = 1 << 14  # samples that are converted at once


def open_container(file: Any, name: str, can_seek: bool = True) -> Source:
    """The default sound track of a file, or else its first."""
    first = _Track(file, name)
    rate, n_channels, unused = first.stream.codec_context.rate, first.stream.codec_context.channels, [first]

    def blocks(start: int, size: int) -> Blocks:
        if can_seek and start > 2 * _SETTLING * rate:
            with closing(unused.pop() if unused else _Track(file, name)) as track:
                if (landed := track.seek(start / rate)) is not None:
                    yield from as_blocks(track.pieces(landed), rate, n_channels, start - round(landed * rate), size)
                    return
        with closing(unused.pop() if unused else _Track(file, name)) as track:
            yield from as_blocks(track.pieces(0.0), rate, n_channels, start, size)

    return Source(name, rate, n_channels, None, blocks, resources=[first], container=first.format)


class _Track:
    """One pass over a sound track. Times are seconds from the start of the file."""

    def __init__(self, file: Any, name: str) -> None:
        file.seek(0)
        source: Any = f"file:{file.name}" if isinstance(file, io.FileIO) else file
        try:
            self._container = av.open(source, options={"format_whitelist": _DEMUXERS})
        except (av.FFmpegError, OSError) as error:
            raise ValueError(
                f"Cannot read {name}: it is damaged, or is not a media file ({error.strerror}). "
                "If it holds sound, convert it to WAV or FLAC."
            ) from None
        tracks = [track for track in self._container.streams.audio if track.codec_context and track.codec_context.rate]
        if not tracks or (self._container.format.name == "flac" and not tracks[0].codec_context.extradata):
            self._container.close()
            raise ValueError(f"Cannot read {name}: it has no sound track that can be decoded.")
        self.stream = max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))
        self._name, self.format = name, self._container.format.name
        if self.stream.codec_context.name in ("flac", "wavpack"):  # whose checksums are ignored by default
            self.stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._origin = max(self._container.start_time or 0, 0) / av.time_base
        if self.format in _NUMBERED and self._origin < _LEAD_IN:
            self._origin = 0.0
        self._claimed = self._claimed_length()
        self._reached, self._is_broken, self._has_skipped = 0.0, False, False
        self._frames = self._decode()

    def close(self) -> None:
        self._container.close()

    def seek(self, seconds: float) -> float | None:
        """Go to a little before a time, and give the time reached, or None if the time stamps cannot be relied on."""
        self._begin()
        with suppress(av.FFmpegError):
            self._container.seek(int((self._origin + seconds - _SETTLING) / self.stream.time_base), stream=self.stream)
            self._frames, probe, heard = self._decode(), [], 0.0
            for frame in self._frames:
                probe.append(frame)
                if frame.time is None or heard > _SETTLING:
                    break
                heard += frame.samples / frame.rate
            if len(probe) > 1 and probe[-1].time is not None:
                # Stamps that run slow would lead to a later sample than counting from the beginning does.
                counted = sum(frame.samples / frame.rate for frame in probe[:-1])
                slack = 1.5 * max(self.stream.time_base, 1 / probe[0].rate)
                if probe[-1].time - probe[0].time >= counted - slack and probe[0].time - self._origin <= seconds:
                    self._frames, self._is_broken = chain(probe, self._frames), False
                    return probe[0].time - self._origin
        return None

    def pieces(self, position: float) -> Iterator[Piece]:
        """The samples from here on. Gaps in the track become silence, so that later sounds keep their times."""
        if not position:
            self._begin()
        queue, has_warned, is_counted = _Queue(), False, self.format in _COUNTED
        for frame in self._frames:
            time, length = frame.time, frame.samples / frame.rate
            gap = 0.0 if time is None else time - self._origin - position
            if self._claimed and gap > _JITTER and position + gap > self._claimed + _SHORTFALL:
                gap, self._is_broken = 0.0, True  # the time stamp itself is wrong
            if gap <= (length / 2 if self._is_broken or is_counted else _JITTER if position else 0):
                gap = 0.0
            # A gap without lost bytes is a pause in the recording, and no damage.
            if not has_warned and (self._is_broken or (gap and (is_counted or (self._has_skipped and position)))):
                warn_damaged(self._name, position)
                has_warned = True
            if gap:
                yield from queue.drain()
                yield from ((zeros, frame.rate) for zeros in silence(self._name, gap, frame.rate))
            self._is_broken = self._has_skipped = False
            position += gap + length
            if not queue.takes(frame):
                yield from queue.drain()
            queue.put(frame)
        yield from queue.drain()
        shortfall = 0.01 if is_counted else _SHORTFALL if self._container.streams.video else 2 * _JITTER
        if position and (self._is_broken or max(self._reached, position) < self._claimed - shortfall):
            warn_ends_early(self._name, position)

    def _begin(self) -> None:
        """Settle the origin of time, since Opus and MP3 begin before their files say that they do."""
        first = list(islice(self._frames, 1))
        if first and first[0].time is not None and self.format not in _NUMBERED:
            self._origin = min(self._origin, first[0].time)
        self._frames = chain(first, self._frames)

    def _claimed_length(self) -> float:
        if self.format in _ESTIMATED:
            return 0.0
        if self.stream.duration:
            start = 0 if self.format in _COUNTED else self.stream.start_time or 0
            return float((start + self.stream.duration) * self.stream.time_base) - self._origin
        # Matroska states only where the whole file ends, and the picture may outlast the sound.
        return max(0.0, (self._container.duration or 0) / 1e6 - self._origin)

    def _decode(self) -> Iterator[Any]:
        """The frames that can be decoded, noting meanwhile how far the file reaches and what was passed over."""
        index, end = self.stream.index, None
        try:
            for packet in self._container.demux():
                if packet.pos is not None:
                    self._has_skipped |= end is not None and packet.pos - end > _OVERHEAD
                    end = packet.pos + packet.size
                if packet.stream.index == index:
                    try:
                        frames = packet.decode()
                    except av.FFmpegError:
                        frames, self._is_broken = [], True
                    if len(frames) > 1 and self.format == "flac":  # merged around damage, under a wrong stamp
                        frames, self._is_broken = [], True
                    yield from frames
                elif packet.pts is not None and not self.stream.duration:
                    time = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached = max(self._reached, time - self._origin)
        except av.FFmpegError, IndexError:  # PyAV raises the latter for a stream that appears midway
            self._is_broken = True


class _Queue:
    """Collects decoded frames of one form, which are too short to be worth converting singly."""

    def __init__(self) -> None:
        self._form: tuple[Any, ...] = ()
        self._fifo: Any = None

    def takes(self, frame: Any) -> bool:
        return self._form == (frame.rate, frame.format.name, frame.layout.name) and self._fifo.samples < _PIECE

    def put(self, frame: Any) -> None:
        if not self._fifo or not self._fifo.samples:
            form = frame.rate, frame.format.name, frame.layout.name
            if form != self._form:
                self._form, self._fifo, self._converter = form, av.AudioFifo(), av.AudioResampler("flt")
        frame.pts = None
        self._fifo.write(frame)

    def drain(self) -> Iterator[Piece]:
        if self._fifo and self._fifo.samples:
            for frame in self._converter.resample(self._fifo.read()):
                yield frame.to_ndarray().reshape(frame.samples, -1), frame.rate
