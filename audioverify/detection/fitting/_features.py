"""The sample rate and the features that suit the examples, from the clicks of bats to whale calls below 20 Hz."""

import statistics
from collections.abc import Collection, Sequence

import numpy as np
from scipy.signal import periodogram

from ...audio import Channels, Recording, check_rate, sample_rates
from ...core import Event, Label, sorted_labels, warn
from ...features import MFCCTransformer
from ...labels import Annotation, Targets, background_of
from ...network import SUSTAINED_SECONDS
from ._reading import Reader

_HOPS_PER_EVENT, _HOPS_PER_SHORTEST_EVENT = 15, 6
_LONGEST_HOP = 0.032  # seconds
_LOWEST_EVERYDAY_RATE = 2000  # Hz
_HOPS_PER_FRAME = 2.5
_LEAST_HOP, _LEAST_FRAME = 4, 24  # samples
_N_MELS = 128  # finer than the network's bands, so that those can be placed freely, and pitch can be shifted
_METER_HOP, _METER_SAMPLES, _METER_MELS = 0.016, (16, 256), 64  # seconds, and the bounds on that in samples

_MOST_READ = 8  # examples of each class, and stretches of background
_LOW_CALL, _LOW_SHARE = 150.0, 1 / 250  # a call is low if it stays below so many Hz, or below this share of the rate
_OVERSAMPLING = 8  # the rate for low calls, over their highest frequency
_SHORTEST_LOW_CALL, _LONGEST_READ = 0.1, 8.0  # seconds


def reader_for(recordings: Sequence[Recording], targets: Targets, rate: int | None, channels: Channels) -> Reader:
    """A reader at the given rate, or else at the one that suits the site and the examples."""
    if rate is not None:
        return Reader(recordings, check_rate(rate, "sample_rate"), channels)
    reader = Reader(recordings, _common_rate(recordings, targets), channels)
    rate = _rate_for_low_calls(reader, targets)
    return reader if rate == reader.rate else Reader(recordings, rate, channels)


def slowness(rate: int) -> float:
    """The factor on all limits of time. Sounds that need so low a rate are as much slower than everyday ones."""
    return max(1.0, _LOWEST_EVERYDAY_RATE / rate)


def timed_annotations(reader: Reader, targets: Targets) -> list[Annotation]:
    """What the labels say of times, with boxes cut off at the highest frequency that the reader's rate can hold."""
    annotations, rate = [targets.annotation(index, length) for index, length in enumerate(reader.lengths)], reader.rate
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


def meter_for(rate: int) -> MFCCTransformer:
    """Coarse bands for a first look at sounds whose length is not yet known."""
    hop = np.clip(_METER_HOP * rate, *_METER_SAMPLES) / rate
    return mel_transformer(rate, hop, 2 * hop, _METER_MELS)


def _common_rate(recordings: Sequence[Recording], targets: Targets) -> int:
    """The usual rate of the recordings with examples or that of the site's, whichever is lower.

    A band that only one side has would tell the examples from the site, and the networks would learn just that.
    """
    rates = list(sample_rates(recordings))
    examples = [rate for index, rate in enumerate(rates) if targets.tags(index)]
    site = [rate for index, rate in enumerate(rates) if not targets.tags(index)]
    return min(statistics.median_high(side) for side in (examples, site) if side)


def _rate_for_low_calls(reader: Reader, targets: Targets) -> int:
    """A lower rate if all the examples lie far below everyday sound, since every other scale follows the rate.

    A long recording with a tag does not tell: its spectrum may be that of the wind, and its sound a brief, high call.
    """
    if any(targets.tags(index) and length > SUSTAINED_SECONDS for index, length in enumerate(reader.lengths)):
        return reader.rate
    annotations = [targets.annotation(index, length) for index, length in enumerate(reader.lengths)]
    examples: dict[Label, list[tuple[int, Event]]] = {}
    background = []
    for index, (annotation, length) in enumerate(zip(annotations, reader.lengths, strict=True)):
        for event in [Event(0, length, label) for label in targets.tags(index)] or annotation:
            examples.setdefault(event.label, []).append((index, event))
        background += [] if targets.tags(index) else [(index, *span) for span in background_of(annotation, length)]
    top = 0.0
    for own in examples.values():
        top = max(top, _highest_frequency(reader, own[:: len(own) // _MOST_READ + 1], background))
        if top > max(_LOW_CALL, _LOW_SHARE * reader.rate):
            return reader.rate
    return min(reader.rate, max(100, round(_OVERSAMPLING * top))) if top else reader.rate


def _highest_frequency(
    reader: Reader, examples: list[tuple[int, Event]], background: list[tuple[int, float, float]]
) -> float:
    """The top of the examples' boxes, or else of the highest third of an octave in which they stand out.

    The examples may hold the background's noise at any level, which the lowest ratios of the two median spectra show.
    A band stands out if it has four times that noise, and is not far below the peak of the power or of the ratio.
    """
    if all(event.band for _, event in examples):
        return max(event.band[1] for _, event in examples if event.band)
    seconds = min(statistics.median(event.offset - event.onset for _, event in examples), _LONGEST_READ)
    if seconds < _SHORTEST_LOW_CALL:
        return reader.rate / 2
    edges = reader.rate / 2 * 2 ** (np.arange(-np.floor(3 * np.log2(reader.rate * seconds / 10)), 1) / 3)

    def spectrum(middles: list[tuple[int, float]]) -> np.ndarray:
        rows = []
        for index, middle in middles:
            samples = reader.samples(index, max(0, middle - seconds / 2), middle + seconds / 2)
            frequencies, density = periodogram(samples, reader.rate, ("tukey", 0.5))
            rows.append(np.histogram(frequencies, edges, weights=density.astype(float))[0])
        return np.median(rows, axis=0) + 1e-30

    quiet = [(index, at) for index, start, end in background for at in np.arange(start + seconds / 2, end, seconds)]
    power = spectrum([(index, (event.onset + event.offset) / 2) for index, event in examples])
    noise = spectrum(quiet[:: len(quiet) // _MOST_READ + 1]) if quiet else np.ones(len(power))  # or pink noise
    power *= power / noise > 4 * np.quantile(power / noise, 0.2)
    widths = np.diff(edges)
    ratios = power / widths / np.maximum.accumulate((noise / widths)[::-1])[::-1]  # a high-pass filter raises none
    standing = np.flatnonzero((power > 1e-3 * power.max()) & (ratios > 1e-2 * ratios.max()))
    return float(edges[standing[-1] + 1 if len(standing) else -1])
