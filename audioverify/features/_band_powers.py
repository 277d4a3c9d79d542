"""From samples to the power in each band, for 16 frames at once.

Each frame has a vector lane of its own, so the FFT needs no shuffling, and all steps stay in the cache. A row is 16
floats, one per frame. Two rows make a complex number, so a real frame is transformed as a complex one of half its
length.
"""

import numba  # before any of its submodules, which two threads cannot safely import at once
import numpy as np

from ..core import kernel
from ._lanes import LANES, load, spread, store, transpose

_PAIR = 2 * LANES


@kernel
def band_powers(
    samples: np.ndarray,
    n_frames: int,
    hop: int,
    window: np.ndarray,
    preemphasis: float,
    twiddles: np.ndarray,
    order: np.ndarray,
    bands: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """An array of shape (n_frames, n_bands). ``samples`` begin one before the first frame, and zeros follow them.

    ``twiddles`` holds the real and imaginary part of ``exp(-2j pi k / n_fft)`` for each ``k`` in turn, and ``order``
    is the bit-reversal permutation of ``n_fft / 2``. A row of ``bands`` has a band's first bin, and where its
    ``weights`` start and stop.
    """
    n_fft, n_bands = 2 * len(order), len(bands)
    emphasised = np.empty((LANES - 1) * hop + len(window) + LANES, np.float32)
    work, power, sums = _rows(n_fft), _rows(n_fft // 2 + 1), _rows(n_bands + LANES)
    result = np.empty((n_frames + LANES) * n_bands + LANES, np.float32)
    for first in range(0, n_frames, LANES):
        previous, current = samples[first * hop :], samples[first * hop + 1 :][: len(emphasised)]
        for index in range(len(current)):
            emphasised[index] = current[index] - np.float32(preemphasis) * previous[index]
        emphasised[len(current) :] = 0
        for start in range(0, len(window), LANES):
            transpose(emphasised[start:], hop, work[start * LANES :], LANES)
            for row in range(start, min(start + LANES, len(window))):
                store(work, row * LANES, load(work, row * LANES) * spread(window, row))
        work[len(window) * LANES :] = 0
        _transform(work, twiddles, n_fft // 2)
        _power_spectrum(work, twiddles, order, power)
        for band in range(n_bands):
            shift, start, stop = bands[band, 0] - bands[band, 1], bands[band, 1], bands[band, 2]
            total = load(power, (shift + start) * LANES) * spread(weights, start)
            for index in range(start + 1, stop):
                total = total + load(power, (shift + index) * LANES) * spread(weights, index)
            store(sums, band * LANES, total)
        # Backwards, so that what the last square writes beyond each row is overwritten.
        for band in range((n_bands - 1) // LANES * LANES, -1, -LANES):
            transpose(sums[band * LANES :], LANES, result[first * n_bands + band :], n_bands)
    return result[: n_frames * n_bands].reshape(n_frames, n_bands)


@numba.extending.register_jitable
def _rows(count: int) -> np.ndarray:
    """Room for rows, each of which fills one cache line."""
    room = np.empty((count + 1) * LANES, np.float32)
    skip = LANES - np.int64(room.ctypes.data) // 4 % LANES
    return room[skip : skip + count * LANES]


@numba.extending.register_jitable
def _transform(work: np.ndarray, twiddles: np.ndarray, count: int) -> None:
    """The FFT of ``count`` complex numbers in place, by decimation in frequency. It ends in bit-reversed order."""
    size = count
    while size >= 4:
        quarter, turn = size // 4 * _PAIR, 4 * count // size
        for group in range(0, count, size):
            for index in range(size // 4):
                a = (group + index) * _PAIR
                b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
                a_re, a_im, b_re, b_im = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
                c_re, c_im, d_re, d_im = load(work, c), load(work, c + LANES), load(work, d), load(work, d + LANES)
                a_re, a_im, c_re, c_im = a_re + c_re, a_im + c_im, a_re - c_re, a_im - c_im
                b_re, b_im, d_re, d_im = b_re + d_re, b_im + d_im, b_re - d_re, b_im - d_im
                store(work, a, a_re + b_re)
                store(work, a + LANES, a_im + b_im)
                _store_turned(work, b, a_re - b_re, a_im - b_im, twiddles, 2 * turn * index)
                _store_turned(work, c, c_re + d_im, c_im - d_re, twiddles, turn * index)
                _store_turned(work, d, c_re - d_im, c_im + d_re, twiddles, 3 * turn * index)
        size //= 4
    if size == 2:
        for pair in range(0, count * _PAIR, 2 * _PAIR):
            for at in (pair, pair + LANES):
                first, second = load(work, at), load(work, at + _PAIR)
                store(work, at, first + second)
                store(work, at + _PAIR, first - second)


@numba.extending.register_jitable(inline="always")
def _store_turned(work: np.ndarray, at: int, re: np.ndarray, im: np.ndarray, twiddles: np.ndarray, turn: int) -> None:
    cos, sin = spread(twiddles, turn), spread(twiddles, turn + 1)
    store(work, at, re * cos - im * sin)
    store(work, at + LANES, re * sin + im * cos)


@numba.extending.register_jitable
def _power_spectrum(work: np.ndarray, twiddles: np.ndarray, order: np.ndarray, power: np.ndarray) -> None:
    """Four times the power spectrum of the real frames, from the transforms of their even and odd samples."""
    count = len(order)
    for low in range(count // 2 + 1):
        a, b = order[low] * _PAIR, order[-low] * _PAIR
        a_re, a_im, b_re, b_im = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
        even_re, even_im, odd_re, odd_im = a_re + b_re, a_im - b_im, a_im + b_im, b_re - a_re
        cos, sin = spread(twiddles, 2 * low), spread(twiddles, 2 * low + 1)
        odd_re, odd_im = odd_re * cos - odd_im * sin, odd_re * sin + odd_im * cos
        re, im = even_re + odd_re, even_im + odd_im
        store(power, low * LANES, re * re + im * im)
        re, im = even_re - odd_re, even_im - odd_im
        store(power, (count - low) * LANES, re * re + im * im)
