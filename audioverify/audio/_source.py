"""What every kind of recording looks like once it is open."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..core import check_number

MIN_RATE, MAX_RATE = 100, 1_000_000
MAX_CHANNELS = 256
_BLOCK_VALUES = 1 << 22
_BLOCK_SECONDS = 262  # also bounds a block after it is resampled upwards

Blocks = Iterator[tuple[np.ndarray, bool]]


class AudioWarning(UserWarning):
    """A recording is usable, but is not all that it should be."""


@dataclass
class Source:
    """An open recording, which a ``with`` statement closes.

    ``blocks(start, size)`` yields the samples as they are stored, from sample ``start`` on and about ``size`` at a
    time, each block with whether it is the last.
    """

    name: str
    rate: int
    n_channels: int
    n_samples: int | None  # None if only decoding can tell
    blocks: Callable[[int, int], Blocks]
    n_stated: int = 0  # the length that a header claims, which is only a hint
    resources: list[Any] = field(default_factory=list)
    container: str = ""  # FFmpeg's name for the format, if FFmpeg reads it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for resource in self.resources:
            resource.close()

    def __post_init__(self) -> None:
        check_rate(self.rate, f"The sample rate of {self.name}")
        check_channel_count(self.n_channels, self.name)

    @property
    def block_size(self) -> int:
        return min(_BLOCK_VALUES // self.n_channels, _BLOCK_SECONDS * self.rate)

    def count_samples(self) -> int:
        """The true length. If the last sample that the header claims is there, only what follows it is decoded."""
        if self.n_samples is not None:
            return self.n_samples
        for start in dict.fromkeys([max(0, self.n_stated - 1), 0]):
            if n_left := sum(len(block) for block, _ in self.blocks(start, self.block_size)):
                return start + n_left
        return 0


def check_rate(rate: float, name: str) -> int:
    """A sample rate as a whole number within the limits."""
    if type(rate) is int and MIN_RATE <= rate <= MAX_RATE:
        return rate
    check_number(rate, name, at_least=MIN_RATE, at_most=MAX_RATE)
    if rate != int(rate):
        raise ValueError(f"{name} must be a whole number of samples per second, got {rate}.")
    return int(rate)


def check_channel_count(n_channels: int, name: str) -> None:
    if not 1 <= n_channels <= MAX_CHANNELS:
        raise ValueError(
            f"{name} has {n_channels} channels, and the limit is 1 to {MAX_CHANNELS}. "
            "The axis order is (n_samples, n_channels)."
        )


def warn_ends_early(name: str, seconds: float) -> None:
    warnings.warn(f"{name} ends early or is damaged; its first {seconds:.2f} s are used.", AudioWarning, stacklevel=2)


def warn_damaged(name: str, seconds: float) -> None:
    message = f"{name} is damaged at {seconds:.2f} s; what cannot be decoded counts as silence."
    warnings.warn(message, AudioWarning, stacklevel=2)
