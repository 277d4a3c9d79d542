"""From samples of any type and number of channels to one float channel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import check_number, kernel
from ._source import check_channel_count

Channels = int | Sequence[int] | None

_MAX_AMPLITUDE = 1e12  # beyond it, power overflows float32
_SEGMENT = 0.01  # about the seconds for which a channel keeps its polarity
_MEMORY = 0.9  # the weight of the past after each segment, for a time constant of about 0.1 s
_INVERT_BELOW, _RESTORE_ABOVE = -0.75, 0.25  # of the agreement between a channel and the channels before it


class Mixer:
    """A processor that averages channels, and inverts a channel for as long as it would cancel the others.

    The agreement of a channel ``b`` with the sum ``a`` of those before it is ``2 cov(a, b) / (var(a) + var(b))`` over
    the recent past. It is 1 for equal signals and -1 for opposite ones, and at -0.75 their sum has lost 9 dB against
    equal ones. It is updated in segments that are counted from the first sample, so block sizes have no effect.
    """

    def __init__(self, name: str, rate: int, channels: Channels) -> None:
        self._name, self._channels = name, channels
        self._segment = int(_SEGMENT * rate) // 32 * 32 or 8  # whole vectors are quicker
        self._held: np.ndarray | None = None  # the chosen channels of an incomplete segment
        self._state: np.ndarray | None = None
        self.delay = self._segment / rate

    def push(self, block: np.ndarray, last: bool) -> np.ndarray:
        if block.ndim not in (1, 2):
            raise ValueError(f"{self._name} must have shape (n_samples,) or (n_samples, n_channels): {block.shape}.")
        columns = self._chosen(block)
        if columns.shape[1] == 1 and self._held is None:
            return _as_float(columns[:, 0], self._name)
        return self._average(columns, last)

    def _chosen(self, block: np.ndarray) -> np.ndarray:
        if block.ndim == 1 or block.shape[1] == 1:
            return block.reshape(-1, 1)
        check_channel_count(block.shape[1], self._name)
        if self._channels is None:
            return block
        chosen = np.ravel(self._channels)
        if chosen.max() >= block.shape[1]:
            raise ValueError(f"channels={self._channels!r} counts from 0, but {self._name} has only {block.shape[1]}.")
        return block[:, chosen[0], None] if len(chosen) == 1 else block.take(chosen, axis=1)

    def _average(self, columns: np.ndarray, last: bool) -> np.ndarray:
        if self._held is None or self._state is None:
            self._held = np.zeros((0, columns.shape[1]), np.float32)
            self._state = np.tile([0.0, 0.0, 1.0], (columns.shape[1], 1))
        n_samples = len(self._held) + len(columns)
        mono = np.empty(n_samples if last else n_samples - n_samples % self._segment, np.float32)
        done, step = 0, self._segment * max(1, (1 << 16) // self._segment // len(self._state))  # to stay in the cache
        for first in range(-len(self._held), len(columns), step):
            samples = _as_float(columns[max(0, first) : first + step], self._name)
            if first < 0:
                samples = np.vstack([self._held, samples]) if len(samples) else self._held
            count = min(len(samples), len(mono) - done)
            _add_aligned(samples.reshape(-1), self._segment, self._state, mono[done : done + count])
            self._held, done = samples[count:].copy(), done + count
        return mono


def check_channels(channels: Any) -> None:
    """Refuse all but None, a channel number or several."""
    if channels is not None:
        for channel in np.ravel(channels).tolist() or [channels]:
            check_number(channel, "Each of channels", at_least=0, whole=True)


def _as_float(samples: np.ndarray, name: str) -> np.ndarray:
    """Contiguous float32 samples whose full scale is 1."""
    dtype = samples.dtype
    if dtype.kind not in "fiu" or (dtype.kind != "f" and dtype.itemsize > 4):
        raise ValueError(f"{name} has samples of type {dtype}, whose scale is unknown. Use floats, int16 or int32.")
    result = np.ascontiguousarray(samples, np.float32)
    if dtype.kind != "f":
        result *= np.float32(2.0 ** (1 - 8 * dtype.itemsize))
    elif _count_invalid(result.reshape(-1)):
        raise ValueError(f"{name} has NaN, infinity or values beyond {_MAX_AMPLITUDE:g} among its samples.")
    if dtype.kind == "u":
        result -= 1
    return result


@kernel
def _add_aligned(samples: np.ndarray, segment: int, state: np.ndarray, mono: np.ndarray) -> None:
    """Average interleaved channels. ``state`` holds the running covariance, variance and polarity of each."""
    n_channels, plane = len(state), np.empty(segment, np.float32)
    for first in range(0, len(mono), segment):
        total = mono[first : first + segment]
        count = len(total)
        source = samples[first * n_channels :]
        if n_channels == 2:  # taking both channels in one loop lets the compiler use vector instructions
            for index in range(count):
                total[index], plane[index] = source[2 * index], source[2 * index + 1]
        else:
            for index in range(count):
                total[index] = source[n_channels * index]
        for channel in range(1, n_channels):
            if n_channels != 2:
                for index in range(count):
                    plane[index] = source[n_channels * index + channel]
            sum_a = sum_b = products = squares = np.float32(0)
            offset_a, offset_b = total[0], plane[0]  # so that a constant offset cancels exactly
            for index in range(count):
                a, b = total[index] - offset_a, plane[index] - offset_b
                sum_a, sum_b, products, squares = sum_a + a, sum_b + b, products + a * b, squares + (a * a + b * b)
            covariance, variance, old = state[channel, 0], state[channel, 1], state[channel, 2]
            is_first_sound = variance == 0
            covariance = _MEMORY * covariance + 2 * (products - sum_a * sum_b / count)
            variance = _MEMORY * variance + squares - (sum_a * sum_a + sum_b * sum_b) / count
            is_inverted = covariance < (_INVERT_BELOW if old > 0 else _RESTORE_ABOVE) * variance
            new = (-1.0 if is_inverted else 1.0) if variance > 0 else old
            state[channel, 0], state[channel, 1], state[channel, 2] = covariance, variance, new
            gain = np.float32(new if is_first_sound else old)
            slope = np.float32((new - gain) / count)  # a sudden change would click
            scale = np.float32(1 / n_channels if channel == n_channels - 1 else 1)
            for index in range(count):
                total[index] = (total[index] + (gain + slope * np.float32(np.int32(index))) * plane[index]) * scale


@kernel
def _count_invalid(samples: np.ndarray) -> int:
    count = 0
    for index in range(len(samples)):
        count += not abs(samples[index]) <= np.float32(_MAX_AMPLITUDE)
    return count
