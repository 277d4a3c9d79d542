"""The arithmetic of MFCCs, as python_speech_features defines them."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import scipy.fft
from python_speech_features import get_filterbanks, lifter

from ..core import kernel, spans, thread_map

MAX_FFT = 1 << 17
_LEAST_POWER = np.float32(np.finfo(np.float64).eps)
_SILENCE = np.float32(2.0**-24)  # below the last bit of 24-bit audio
_CACHE_VALUES = 1 << 18  # a block of frames stays in the cache, and is long enough to be worth a thread


@dataclass(frozen=True, eq=False)
class Analysis:
    """The tables that turn frames of samples into cepstra."""

    hop: int
    window: np.ndarray
    preemphasis: float
    n_fft: int
    filters: np.ndarray  # (n_bins, n_mels + 1): the mel bands, then the whole band
    cosines: np.ndarray  # (n_mels + 1, n_mfcc): the liftered DCT, which may also pick out the energy
    zero_crossings: bool

    def __call__(self, held: np.ndarray, block: np.ndarray, n_frames: int) -> tuple[np.ndarray, np.ndarray]:
        """Features and marks of silence. The samples begin one before the first frame, and zeros follow them."""
        n_mfcc = self.cosines.shape[1]
        features = np.empty((n_frames, n_mfcc + self.zero_crossings), np.float32)
        silent = np.empty(n_frames, bool)

        def analyse(span: slice) -> None:
            stretch = stretch_of(held, block, span.start * self.hop, span.stop * self.hop + len(self.window))
            frames = np.empty((span.stop - span.start, self.n_fft), np.float32)
            _cut_frames(stretch, self.hop, self.window, self.preemphasis, frames, silent[span])
            spectra = scipy.fft.rfft(frames, overwrite_x=True)
            power = frames.reshape(-1)[: spectra.size]
            _square(spectra.view(np.float32).reshape(-1), power)
            bands = power.reshape(spectra.shape) @ self.filters
            np.log(np.maximum(bands, _LEAST_POWER, out=bands), out=bands)
            np.matmul(bands, self.cosines, out=features[span, :n_mfcc])
            if self.zero_crossings:
                features[span, -1] = _crossing_rates(stretch, self.hop, len(self.window), len(frames))

        thread_map(analyse, spans(0, n_frames, max(8, _CACHE_VALUES // self.n_fft)))
        return features, silent


def stretch_of(held: np.ndarray, block: np.ndarray, start: int, stop: int | None) -> np.ndarray:
    """A slice of the two arrays as if they were joined, without copying a large block."""
    if start >= len(held):
        return block[start - len(held) : stop and stop - len(held)]
    return np.concatenate([held[start:stop], block[: stop and max(0, stop - len(held))]])


@functools.lru_cache(maxsize=32)
def mel_filters(n_mels: int, n_fft: int, rate: int, low: float, high: float) -> np.ndarray:
    """Columns that sum squared FFT bins into the power of each mel band, then of all."""
    bands = get_filterbanks(n_mels, n_fft, rate, low, high)
    return np.ascontiguousarray(np.vstack([bands, np.ones(n_fft // 2 + 1)]).T / n_fft, np.float32)


@functools.lru_cache(maxsize=32)
def cosine_table(n_mels: int, n_mfcc: int | None, liftering: float, energy: bool) -> np.ndarray:
    if n_mfcc is None:
        return np.eye(n_mels + 1, n_mels, dtype=np.float32)
    table = np.zeros((n_mels + 1, n_mfcc), np.float32)
    table[:-1] = lifter(scipy.fft.dct(np.eye(n_mels), norm="ortho")[:, :n_mfcc], liftering)
    if energy:
        table[:, 0] = np.arange(n_mels + 1) == n_mels
    return table


@kernel
def _cut_frames(
    samples: np.ndarray, hop: int, window: np.ndarray, preemphasis: float, frames: np.ndarray, silent: np.ndarray
) -> None:
    """Pre-emphasise, window and pad each frame, and mark it if the samples that it owns are all zero."""
    length = len(window)
    for row in range(len(frames)):
        frame = frames[row]
        previous, current = samples[row * hop :], samples[row * hop + 1 : row * hop + 1 + length]
        for index in range(len(current)):
            frame[index] = (current[index] - np.float32(preemphasis) * previous[index]) * window[index]
        frame[len(current) :] = 0
        margin = max(0, (length - hop) // 2)
        owned = current[margin : margin + hop] if len(current) > margin else current
        silent[row] = True
        for index in range(len(owned)):
            if abs(owned[index]) > _SILENCE:
                silent[row] = False
                break


@kernel
def _square(pairs: np.ndarray, power: np.ndarray) -> None:
    for index in range(len(power)):
        power[index] = pairs[2 * index] * pairs[2 * index] + pairs[2 * index + 1] * pairs[2 * index + 1]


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
