"""From samples as they are stored to one float channel at the rate of analysis."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import soxr

from ..core import check_number
from ._mixer import Channels, Mixer, check_channels
from ._recordings import Recording, open_recording
from ._source import AudioWarning, Source, check_rate

_RESAMPLER_DELAY = 1600  # samples at the lower of the two rates; soxr holds back up to about 1,450
_CACHED_SAMPLES = 1 << 17  # read at once, so that they are still in the processor's cache when they are mixed


class Sampler:
    """A processor that checks samples, averages their channels and resamples them."""

    def __init__(self, name: str, rate: int, new_rate: int, channels: Channels = None) -> None:
        self._name, self._mixer, self._is_empty = name, Mixer(name, rate, channels), True
        self._resampler = None if rate == new_rate else soxr.ResampleStream(rate, new_rate, 1)
        self.delay = self._mixer.delay + (0.0 if rate == new_rate else _RESAMPLER_DELAY / min(rate, new_rate))

    def push(self, block: np.ndarray, last: bool) -> np.ndarray:
        mono = self._mixer.push(block, last)
        self._is_empty &= not len(block)
        if last and self._is_empty:
            raise ValueError(f"{self._name} is empty: it holds no samples.")
        return mono if self._resampler is None else self._resampler.resample_chunk(mono, last=last)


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
        The channels to average, counted from 0; by default all. One that would cancel the others is inverted first.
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
        start = round(onset * source.rate)
        count = None if offset is None else max(1, round(offset * source.rate) - start)
        name = f"{source.name} from {onset:g} s on" if onset else source.name
        rate, n_left = sample_rate or source.rate, max(0, (source.n_samples or 0) - start)
        blocks = read_blocks(source, start, count, sample_rate=rate, channels=channels)
        samples = _joined(blocks, min(n_left, count or n_left) * rate // source.rate + 1)
        if not len(samples):
            raise ValueError(f"{name} is empty: it holds no samples.")
        return samples, rate


def _joined(blocks: Iterator[np.ndarray], n_expected: int) -> np.ndarray:
    """The blocks as one array. Concatenating a list of them would hold every sample twice."""
    samples, stop = np.empty(n_expected, np.float32), 0
    for block in blocks:
        start, stop = stop, stop + len(block)
        if stop > len(samples):
            samples.resize(stop + stop // 4, refcheck=False)
        samples[start:stop] = block
    return samples[:stop]


def read_blocks(
    source: Source, start: int, count: int | None, *, sample_rate: int | None = None, channels: Channels = None
) -> Iterator[np.ndarray]:
    """Up to ``count`` samples of a source from ``start`` on, as mono float blocks. Past the end there are none."""
    sampler = Sampler(source.name, source.rate, sample_rate or source.rate, channels)
    wanted = left = sys.maxsize if count is None else count
    for block, last in source.blocks(start, min(left, source.block_size, _CACHED_SAMPLES)):
        if len(block) or left < wanted:
            yield sampler.push(block[:left], last or len(block) >= left)
        left -= len(block)
        if left <= 0:
            return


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
