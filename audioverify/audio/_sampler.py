"""From samples as they are stored to one float channel at the rate of analysis."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr

from ..core import check_number, kernel, spans, thread_map
from ._recordings import Recording, open_recording
from ._source import AudioWarning, check_channel_count, check_rate

Channels = int | Sequence[int] | None

_MAX_AMPLITUDE = 1e12  # beyond it, power overflows float32
_SPAN = 1 << 18  # samples that a thread converts at once
_RESAMPLER_DELAY = 1024  # at most, in samples at the lower of the two rates


class Sampler:
    """A processor that checks samples, averages their channels and resamples them."""

    def __init__(self, name: str, rate: int, new_rate: int, channels: Channels = None) -> None:
        self._name, self._channels, self._is_empty = name, channels, True
        self._resampler = None if rate == new_rate else soxr.ResampleStream(rate, new_rate, 1)
        self.delay = 0.0 if rate == new_rate else _RESAMPLER_DELAY / min(rate, new_rate)

    def push(self, block: np.ndarray, last: bool) -> np.ndarray:
        mono = self._mix(block)
        self._is_empty &= not len(mono)
        if last and self._is_empty:
            raise ValueError(f"{self._name} is empty: it holds no samples.")
        return mono if self._resampler is None else self._resampler.resample_chunk(mono, last=last)

    def _mix(self, block: np.ndarray) -> np.ndarray:
        zero, scale = _full_scale(block.dtype, self._name)
        if block.ndim not in (1, 2):
            raise ValueError(f"{self._name} must have shape (n_samples,) or (n_samples, n_channels): {block.shape}.")
        columns = block[:, None] if block.ndim == 1 else block
        chosen = self._chosen(columns.shape[1])
        is_ready = columns.shape[1] == 1 and block.dtype == np.float32 and block.flags.c_contiguous
        mono = columns.reshape(-1) if is_ready else np.empty(len(block), np.float32)

        def convert(span: slice) -> int:
            if not is_ready:
                total = columns[span, chosen[0]]
                for channel in chosen[1:]:
                    total = np.add(total, columns[span, channel], dtype=np.float32)
                total = total - np.float32(zero * len(chosen)) if zero else total
                np.multiply(total, scale / len(chosen), out=mono[span], dtype=np.float32)
            return _count_wild(mono[span]) if block.dtype.kind == "f" else 0

        if any(thread_map(convert, spans(0, len(block), _SPAN))):
            raise ValueError(f"{self._name} has NaN, infinity or values beyond {_MAX_AMPLITUDE:g} among its samples.")
        return mono

    def _chosen(self, n_channels: int) -> Sequence[int]:
        if n_channels == 1:
            return [0]
        check_channel_count(n_channels, self._name)
        chosen = range(n_channels) if self._channels is None else np.ravel(self._channels).tolist()
        if max(chosen) >= n_channels:
            raise ValueError(f"channels={self._channels!r} counts from 0, but {self._name} has only {n_channels}.")
        return chosen


def check_channels(channels: Any) -> None:
    """Refuse all but None, a channel number or several."""
    if channels is not None:
        for channel in np.ravel(channels).tolist() or [channels]:
            check_number(channel, "Each of channels", at_least=0, whole=True)


def warn_narrow_band(name: str, rate: int, top: float) -> None:
    """Warn if a recording cannot hold all the frequencies that a model listens to."""
    if rate / 2 < top:
        warnings.warn(
            f"{name} is sampled at {rate} Hz, so it lacks the model's band from {rate / 2:g} to {top:g} Hz. "
            f"Train with sample_rate={rate} for such recordings.",
            AudioWarning,
            stacklevel=2,
        )


def read_audio(
    recording: Recording,
    *,
    sample_rate: int | None = None,
    channels: Channels = None,
    onset: float = 0.0,
    offset: float | None = None,
) -> tuple[np.ndarray, int]:
    """A recording, or a stretch of it, as one float channel. Only that stretch is read.

    Parameters
    ----------
    recording : path or (samples, sample_rate)
    sample_rate : int, optional
        Resample to this rate.
    channels : int or sequence of int, optional
        The channels to average, counted from 0; by default all.
    onset, offset : float, optional
        The stretch in seconds. It is clipped to the end of the recording.

    Returns
    -------
    samples : ndarray of shape (n_samples,)
    sample_rate : int

    Examples
    --------
    >>> samples, rate = read_audio((np.zeros((16_000, 2)), 16_000), sample_rate=8000, onset=0.5)
    >>> samples.shape, rate
    ((4000,), 8000)
    """
    check_channels(channels)
    sample_rate = None if sample_rate is None else check_rate(sample_rate, "sample_rate")
    check_number(onset, "onset", at_least=0)
    check_number(offset, "offset", at_least=onset, optional=True)
    with open_recording(recording) as source:
        name = f"{source.name} from {onset:g} s on" if onset else source.name
        sampler = Sampler(name, source.rate, sample_rate or source.rate, channels)
        start = round(onset * source.rate)
        left = np.iinfo(np.int64).max if offset is None else max(1, round(offset * source.rate) - start)
        pieces = []
        for block, last in source.blocks(start, min(left, source.block_size)):
            pieces.append(sampler.push(block[:left], last or len(block) >= left))
            left -= len(block)
            if left <= 0:
                break
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), sample_rate or source.rate


def cut_event(recording: Recording, event: Sequence[Any], *, margin: float = 0.0) -> tuple[np.ndarray, int]:
    """The audio of an event, with ``margin`` seconds on each side, without reading the rest of the file.

    Returns
    -------
    samples : ndarray of shape (n_samples,)
        The average of the channels.
    sample_rate : int

    Examples
    --------
    >>> samples, rate = cut_event((np.zeros(80_000), 8000), (3.0, 4.0, "glass"), margin=0.5)
    >>> len(samples) / rate
    2.0
    """
    check_number(margin, "margin", at_least=0)
    return read_audio(recording, onset=max(0.0, event[0] - margin), offset=event[1] + margin)


def _full_scale(dtype: np.dtype, name: str) -> tuple[int, float]:
    """The value of silence, and the factor that brings full scale to 1."""
    if dtype.kind == "f":
        return 0, 1.0
    if dtype.kind not in "iu" or dtype.itemsize > 4:
        raise ValueError(f"{name} has samples of type {dtype}, whose scale is unknown. Use floats, int16 or int32.")
    half = 1 << (8 * dtype.itemsize - 1)
    return half if dtype.kind == "u" else 0, 1 / half


@kernel
def _count_wild(samples: np.ndarray) -> int:
    count = 0
    for index in range(len(samples)):
        count += not abs(samples[index]) <= np.float32(_MAX_AMPLITUDE)
    return count
