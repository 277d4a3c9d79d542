"""The features that suit the examples, from bat calls of milliseconds to machines that run for minutes."""

from __future__ import annotations

import statistics
from collections.abc import Collection, Iterable

import numpy as np

from ...features import MFCCTransformer

_HOPS_PER_EVENT, _HOPS_PER_SHORTEST_EVENT = 15, 6
_LONGEST_HOP = 0.032  # seconds
_HOPS_PER_FRAME = 2.5
_LEAST_HOP, _LEAST_FRAME = 4, 24  # samples
N_MELS = 128  # finer than the network's bands, so that those can be placed freely, and pitch can be shifted


def common_rate(rates: Iterable[int]) -> int:
    """The highest rate that at least half of the recordings have, so that an odd one neither raises nor lowers it."""
    return statistics.median_high(rates)


def hop_for(durations: Collection[float], rate: int) -> float:
    """The hop in seconds, given the usual duration of each class."""
    hop = min(statistics.median(durations) / _HOPS_PER_EVENT, min(durations) / _HOPS_PER_SHORTEST_EVENT, _LONGEST_HOP)
    return max(round(hop * rate), _LEAST_HOP) / rate


def mel_transformer(rate: int, hop_length: float, frame_length: float | None, n_mels: int = N_MELS) -> MFCCTransformer:
    """Log mel bands from the lowest frequency that a frame can resolve to the highest that the rate can hold."""
    frame_length = frame_length or max(_HOPS_PER_FRAME * hop_length, _LEAST_FRAME / rate)
    return MFCCTransformer(
        sample_rate=rate,
        frame_length=frame_length,
        hop_length=hop_length,
        n_mfcc=None,
        n_mels=n_mels,
        deltas=0,
        taper="hann",
        preemphasis=0,
        min_frequency=float(np.clip(1.5 / frame_length, rate / 500, rate / 16)),
    )
