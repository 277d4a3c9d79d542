"""What the site can hear: the rate to work at, and whether the examples get through to its recordings."""

import statistics
from collections.abc import Collection, Sequence

import numpy as np
from scipy.signal import periodogram

from ...audio import Recording, sample_rates
from ...core import Event, Label, frames_within, timed
from ...labels import Targets, background_of
from ...network import DECIBEL, Site
from ._lessons import Lesson
from ._reading import Excerpt, TrainingAudio
from ._warnings import warn

_MOST_READ = 8  # examples of each class, and stretches of background
_LOW_CALL, _LOW_SHARE = 150.0, 1 / 250  # a call is low if it stays below so many Hz, or below this share of the rate
_OVERSAMPLING = 8  # the rate for low calls, over their highest frequency
_SHORTEST_LOW_CALL, _LONGEST_READ = 0.1, 8.0  # seconds
_INAUDIBLE = 25.0  # dB that the examples lose at the site
_LEAST_BACKGROUND = 10  # frames


def common_rate(recordings: Sequence[Recording], targets: Targets) -> int:
    """The usual rate of the recordings with examples or that of the site's, whichever is lower.

    A band that only one side has would tell the examples from the site, and the networks would learn just that.
    """
    rates = list(sample_rates(recordings))
    examples = [rate for index, rate in enumerate(rates) if targets.tags(index)]
    site = [rate for index, rate in enumerate(rates) if not targets.tags(index)]
    return min(statistics.median_high(side) for side in (examples, site) if side)


def rate_for_low_calls(audio: TrainingAudio, targets: Targets) -> int:
    """A lower rate if all the examples lie far below everyday sound, since every other scale follows the rate."""
    annotations = [targets.annotation(index, length) for index, length in enumerate(audio.lengths)]
    examples: dict[Label, list[tuple[int, Event]]] = {}
    background = []
    for index, (annotation, length) in enumerate(zip(annotations, audio.lengths, strict=True)):
        for event in [Event(0, length, label) for label in targets.tags(index)] or annotation:
            examples.setdefault(event.label, []).append((index, event))
        background += [] if targets.tags(index) else [(index, *span) for span in background_of(annotation, length)]
    top = 0.0
    for own in examples.values():
        top = max(top, _highest_frequency(audio, own[:: len(own) // _MOST_READ + 1], background))
        if top > max(_LOW_CALL, _LOW_SHARE * audio.rate):
            return audio.rate
    return min(audio.rate, max(100, round(_OVERSAMPLING * top))) if top else audio.rate


def inaudible_classes(
    lessons: Sequence[Lesson], audio: TrainingAudio, excerpts: Sequence[Excerpt], site: Site
) -> list[Label]:
    """The classes whose clips lose nearly all their power to the site's sample rate and pass band, with a warning."""
    losses: dict[Label, list[float]] = {}
    for index, lesson in enumerate(lessons):
        for event in lesson.annotation[:1] if not lesson.annotation.reviewed else []:
            if len(own := losses.setdefault(event.label, [])) < _MOST_READ:
                onset, offset = excerpts[index].outward(event.onset, min(event.offset, event.onset + _LONGEST_READ))
                power = np.exp(lesson.frames.values[frames_within(lesson.frames.edges, *event[:2])]).sum(axis=0)
                passed = (
                    power @ np.exp(-DECIBEL * site.attenuation) / power.sum() * audio.kept_share(index, onset, offset)
                )
                own.append(-np.log(passed + 1e-12) / DECIBEL)
    lost = {label: round(float(np.median(own))) for label, own in losses.items() if np.median(own) > _INAUDIBLE}
    for label, decibels in lost.items():
        low, high = site.band
        warn(
            f"The examples of {label!r} can hardly be heard at this site. Its recordings hold about {low:.0f} to "
            f"{high:.0f} Hz, where the examples are {decibels} dB weaker than in all. Expect to miss the sound, and no "
            "estimate of recall. Use a microphone and a sample rate that pass it, or examples recorded at the site."
        )
    return list(lost)


def warn_without_background(lessons: Sequence[Lesson], sounds: Collection[Label], background: Label) -> None:
    hop_length = timed(lessons[0].frames.grid).hop_length
    seconds = sum(end - start for lesson in lessons for start, end in lesson.background())
    if seconds < _LEAST_BACKGROUND * hop_length and not any(lesson.rest for lesson in lessons):
        warn(
            f"There is no background, or only digital silence, so {list(sounds)} are learnt against synthetic noise. "
            "Expect more false alarms, above all from voices and other sounds of the site, and no estimate of them. "
            f"Add a minute of the site labelled {background!r}, or name the background's label with background=."
        )


def _highest_frequency(
    audio: TrainingAudio, examples: list[tuple[int, Event]], background: list[tuple[int, float, float]]
) -> float:
    """The top of the examples' boxes, or else of the highest third of an octave in which they stand out.

    The examples may hold the background's noise at any level, which the lowest ratios of the two median spectra show.
    A band stands out if it has four times that noise, and is not far below the peak of the power or of the ratio.
    """
    if all(event.band for _, event in examples):
        return max(event.band[1] for _, event in examples if event.band)
    seconds = min(statistics.median(event.offset - event.onset for _, event in examples), _LONGEST_READ)
    if seconds < _SHORTEST_LOW_CALL:
        return audio.rate / 2
    edges = audio.rate / 2 * 2 ** (np.arange(-np.floor(3 * np.log2(audio.rate * seconds / 10)), 1) / 3)

    def spectrum(middles: list[tuple[int, float]]) -> np.ndarray:
        rows = []
        for index, middle in middles:
            samples = audio.samples(index, max(0, middle - seconds / 2), middle + seconds / 2)
            frequencies, density = periodogram(samples, audio.rate, ("tukey", 0.5))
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
