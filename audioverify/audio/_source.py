"""What every kind of recording looks like once it is open."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core import check_number

MIN_RATE, MAX_RATE = 100, 1_000_000
MAX_CHANNELS = 256
_BLOCK_VALUES = 1 << 22
_BLOCK_SECONDS = 262  # also bounds a block after it is resampled upwards

Blocks = Iterator[tuple[np.ndarray, bool]]


class AudioWarning(UserWarning):
    """A recording is usable, but is not all that it should be."""


@dataclass(frozen=True)
class Source:
    """An open recording. ``blocks(start, size)`` yields its samples as stored, and whether a block is the last."""

    name: str
    rate: int
    n_channels: int
    n_samples: int | None  # as the header claims, which is never trusted with an allocation
    blocks: Callable[[int, int], Blocks]

    def __post_init__(self) -> None:
        check_rate(self.rate, f"The sample rate of {self.name}")
        check_channel_count(self.n_channels, self.name)

    @property
    def block_size(self) -> int:
        return min(_BLOCK_VALUES // self.n_channels, _BLOCK_SECONDS * self.rate)


def check_rate(rate: float, name: str) -> int:
    """A sample rate as a whole number within the limits."""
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
