"""The features that suit the examples, from bat calls of milliseconds to whale calls below 20 Hz."""

import statistics
from collections.abc import Collection, Sequence

import numpy as np

from ...core import Event, sorted_labels
from ...features import MFCCTransformer
from ...labels import Annotation
from ._warnings import warn

_HOPS_PER_EVENT, _HOPS_PER_SHORTEST_EVENT = 15, 6
_LONGEST_HOP = 0.032  # seconds
_LOWEST_EVERYDAY_RATE = 2000  # Hz
_HOPS_PER_FRAME = 2.5
_LEAST_HOP, _LEAST_FRAME = 4, 24  # samples
_N_MELS = 128  # finer than the network's bands, so that those can be placed freely, and pitch can be shifted


def slowness(rate: int) -> float:
    """The factor on all limits of time. Sounds that need so low a rate are as much slower than everyday ones."""
    return max(1.0, _LOWEST_EVERYDAY_RATE / rate)


def within_rate(annotations: Sequence[Annotation], rate: int) -> list[Annotation]:
    """The annotations with their boxes cut off at the highest frequency that the rate can hold."""
    top = rate / 2
    if above := {event.label for own in annotations for event in own if event.band and event.band[0] >= top}:
        warn(
            f"Some boxes of {sorted_labels(above)} lie above {top:g} Hz, the highest frequency at a sample rate of "
            f"{rate} Hz, so only their times are used. If the sounds are up there, train at a higher sample_rate."
        )

    def cut(event: Event) -> Event:
        if not event.band or event.band[1] <= top:
            return event
        return event._replace(band=(event.band[0], top) if event.band[0] < top else None)

    return [Annotation(list(map(cut, own)), own.reviewed) for own in annotations]


def hop_for(durations: Collection[float], rate: int) -> float:
    """The hop in seconds, given the usual duration of each class."""
    hop = min(statistics.median(durations) / _HOPS_PER_EVENT, min(durations) / _HOPS_PER_SHORTEST_EVENT)
    return max(round(min(hop, _LONGEST_HOP * slowness(rate)) * rate), _LEAST_HOP) / rate


def mel_transformer(rate: int, hop_length: float, frame_length: float | None, n_mels: int = _N_MELS) -> MFCCTransformer:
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
