"""The arithmetic of MFCCs, as python_speech_features defines them, and of their derivatives over time."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from python_speech_features import get_filterbanks, lifter

from ..core import Frames, kernel, spans, thread_map
from ._base import SILENCE
lazy from ._band_powers import band_powers

MAX_FFT = 1 << 17
TAPERS: dict[str, Any] = {"hamming": np.hamming, "hann": np.hanning, "blackman": np.blackman, "rectangular": np.ones}
_LEAST_POWER = np.float32(np.finfo(np.float64).eps)
_SPAN_VALUES = 1 << 20  # points of FFTs that are worth a thread
_BLOCK_FRAMES = 4096


@dataclass(frozen=True, eq=False)
class Analysis:
    """The tables that turn frames of samples into cepstra."""

    hop: int
    window: np.ndarray
    preemphasis: float
    n_fft: int
    filters: np.ndarray  # (n_bins, n_bands): the mel bands, then the whole band if the energy is wanted
    cosines: np.ndarray | None  # (n_bands, n_mfcc): the liftered DCT; None keeps the bands
    zero_crossings: bool

    def __call__(self, held: np.ndarray, block: np.ndarray, n_frames: int) -> tuple[np.ndarray, np.ndarray]:
        """Features and marks of silence. The samples begin one before the first frame, and zeros follow them."""
        width, length = (self.filters if self.cosines is None else self.cosines).shape[1], len(self.window)
        features = np.empty((n_frames, width + self.zero_crossings), np.float32)
        silent = np.empty(n_frames, bool)

        def analyse(span: slice) -> None:
            stretch = stretch_of(held, block, span.start * self.hop, span.stop * self.hop + length)
            count = span.stop - span.start
            powers = self._band_powers(stretch, count)
            _mark_silence(stretch, self.hop, length, silent[span], powers.reshape(-1))
            if self.cosines is None:
                np.log(powers, out=features[span, :width])
            else:
                np.matmul(np.log(powers, out=powers), self.cosines, out=features[span, :width])
            if self.zero_crossings:
                features[span, -1] = _crossing_rates(stretch, self.hop, length, count)

        thread_map(analyse, spans(0, n_frames, max(16, _SPAN_VALUES // self.n_fft)))
        return features, silent

    @functools.cached_property
    def _band_powers(self) -> Callable[[np.ndarray, int], np.ndarray]:
        """A function from samples and a number of frames to the power of each band in each frame."""
        if self.n_fft < 16 or self.n_fft.bit_count() > 1:
            return self._band_powers_at_any_length
        twiddles = np.exp(-2j * np.pi * np.arange(self.n_fft) / self.n_fft).astype(np.complex64).view(np.float32)
        order = np.arange(self.n_fft // 2).reshape([2] * (self.n_fft.bit_length() - 2)).T.ravel()
        filled = [np.flatnonzero(band)[[0, -1]] for band in self.filters.T]
        weights = [band[first : last + 1] / 4 for band, (first, last) in zip(self.filters.T, filled, strict=True)]
        bounds = np.cumsum([0, *map(len, weights)])
        bands = np.column_stack([[first for first, _ in filled], bounds[:-1], bounds[1:]])
        tables = self.hop, self.window, self.preemphasis, twiddles, order, bands, np.concatenate(weights)
        return lambda samples, n_frames: band_powers(samples, n_frames, *tables)

    def _band_powers_at_any_length(self, samples: np.ndarray, n_frames: int) -> np.ndarray:
        emphasised = samples[1:] - np.float32(self.preemphasis) * samples[:-1]
        padded = np.pad(emphasised, (0, n_frames * self.hop + len(self.window) - len(emphasised)))
        frames = sliding_window_view(padded, len(self.window))[:: self.hop][:n_frames]
        return np.abs(scipy.fft.rfft(frames * self.window, self.n_fft)) ** 2 @ self.filters


@functools.lru_cache(maxsize=32)
def analysis_for(
    rate: int,
    hop: int,
    length: int,
    taper: str,
    preemphasis: float,
    n_fft: int,
    n_mels: int,
    band: tuple[float, float],
    n_mfcc: int | None,
    liftering: float,
    energy: bool,
    zero_crossings: bool,
) -> Analysis:
    """The tables for some settings, which take longer to make than a short clip takes to analyse."""
    filters, cosines = mel_filters(n_mels, n_fft, rate, *band), None
    if n_mfcc is not None:
        cosines = lifter(scipy.fft.dct(np.eye(n_mels), norm="ortho")[:, :n_mfcc], liftering)
        if energy:
            filters = np.column_stack([filters, np.full(len(filters), 1 / n_fft, np.float32)])
            cosines = np.vstack([cosines * (np.arange(n_mfcc) > 0), np.eye(1, n_mfcc)])
        cosines = np.ascontiguousarray(cosines, np.float32)
    window = TAPERS[taper](length).astype(np.float32)
    return Analysis(hop, window, float(preemphasis), n_fft, filters, cosines, bool(zero_crossings))


def stretch_of(held: np.ndarray, block: np.ndarray, start: int, stop: int | None) -> np.ndarray:
    """A slice of the two arrays as if they were joined, without copying a large block."""
    if start >= len(held):
        return block[start - len(held) : stop and stop - len(held)]
    return np.concatenate([held[start:stop], block[: stop and max(0, stop - len(held))]])


@functools.lru_cache(maxsize=32)
def mel_filters(n_mels: int, n_fft: int, rate: int, low: float, high: float) -> np.ndarray:
    """Columns that sum squared FFT bins into the power of each mel band."""
    return (get_filterbanks(n_mels, n_fft, rate, low, high).T / n_fft).astype(np.float32)


@kernel
def _mark_silence(samples: np.ndarray, hop: int, length: int, silent: np.ndarray, powers: np.ndarray) -> None:
    """Mark each frame whose own samples are all zero, and raise powers to where their logarithm is finite."""
    margin = max(0, (length - hop) // 2)
    for row in range(len(silent)):
        start = row * hop + 1
        stop = min(start + length, len(samples))
        if stop > start + margin:
            start, stop = start + margin, min(stop, start + margin + hop)
        while start < stop and abs(samples[start]) <= np.float32(SILENCE):
            start += 1
        silent[row] = start >= stop
    for index in range(len(powers)):
        powers[index] = max(powers[index], _LEAST_POWER)


@kernel
def _crossing_rates(samples: np.ndarray, hop: int, length: int, n_frames: int) -> np.ndarray:
    rates = np.empty(n_frames, np.float32)
    for row in range(n_frames):
        frame = samples[row * hop + 1 : row * hop + 1 + length]
        count = 0
        for index in range(len(frame) - 1):
            count += (frame[index] < 0) != (frame[index + 1] < 0)
        rates[row] = count / length
    return rates


def with_deltas(frames: Frames, width: int, order: int, reach: int, columns: tuple[str, ...]) -> Frames:
    """Insert derivatives after the first ``width`` columns, each from ``reach`` frames on either side."""
    values, weights = np.empty((len(frames), len(columns)), np.float32), _weights(order, reach)
    static, silent = np.ascontiguousarray(frames.values), np.ascontiguousarray(frames.silent)
    blocks = spans(0, len(frames), _BLOCK_FRAMES)
    thread_map(lambda span: _fill(static, silent, width, weights, span.start, span.stop, values), blocks)
    return frames.with_values(values, columns)


@functools.cache
def _weights(order: int, reach: int) -> np.ndarray:
    """A row per derivative, with the weight of each frame from ``-reach`` to ``reach``."""
    line = np.arange(-reach, reach + 1.0)
    parabola = line**2 - np.mean(line**2)
    return np.array([line / (line @ line), 2 * parabola / (parabola @ parabola)][:order], np.float32)


@kernel
def _fill(
    static: np.ndarray, silent: np.ndarray, width: int, weights: np.ndarray, start: int, stop: int, values: np.ndarray
) -> None:
    """Digital silence counts as an end of the recording, so that padding makes no steep edges."""
    order, reach, last = len(weights), weights.shape[1] // 2, len(static) - 1
    taps = np.empty(2 * reach + 1, np.uint64)
    for row in range(start, stop):
        back = ahead = taps[reach] = row
        for distance in range(1, reach + 1):
            back -= back > 0 and silent[back - 1] == silent[row]
            ahead += ahead < last and silent[ahead + 1] == silent[row]
            taps[reach - distance], taps[reach + distance] = back, ahead
        own, result = static[row], values[row]
        for column in range(width):
            result[column] = own[column]
        for column in range(width, len(own)):
            result[order * width + column] = own[column]
        for level in range(order):
            derivative = result[(level + 1) * width :]
            for column in range(width):
                derivative[column] = 0
            for tap in range(len(taps)):
                weight, neighbour = weights[level, tap], static[taps[tap]]
                for column in range(width):
                    derivative[column] += weight * neighbour[column]
