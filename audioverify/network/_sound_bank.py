"""What the remixer draws on: the site's background relative to its noise, and the examples without theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter, uniform_filter1d

from ..core import Band, Label, frames_within, timed
from ..labels import ABSENT, LEAST_BACKGROUND, PRESENT, UNKNOWN, Annotation, Excerpt
from ._bands import DECIBEL
from ._channel import Site

_MOST_NOISE_FRAMES = 2000  # from which a recording's noise is estimated
_LONGEST_CLIP = 100  # frames of a background clip that may be filled by one sound
_MOST_SITE_FRAMES = 4000  # from which the pass band is estimated
_OVERSUBTRACTION = 1.5
_CHANCE_EXCESS = 5.0  # over the root of the frames: by how much the mean of bare noise may exceed its median
_FAINT = 3.0  # an example whose salience peaks at this says half as much about its class's band
_PARTING = 0.12  # of a usual event: the time before an onset that counts as absent, so that close events stay apart
_LONGEST_PAUSE = 13  # frames
_CALM_FRAMES = 9  # in a row
_CALM_QUANTILES, _CALM_RISE = (0.1, 0.4), 2.5  # calm power is below the second quantile, or so many times the first
_SPILL = 2  # frames beside an event that may still hold some of it


class SiteAudio:
    """The excerpts that were recorded at the site, end to end, without silence and unknown time.

    All the networks share these arrays, which are the largest of a fit.

    Attributes
    ----------
    rows : dict
        For each such excerpt, by its place in the material, the indices of the frames that were kept.
    profiles : ndarray of shape (n_excerpts, n_features)
        The median noise power of each.
    whitened : ndarray of shape (n_frames, n_features)
        The power of the frames over their profiles.
    sources : ndarray of shape (n_frames,)
        The index of each frame's profile.
    site : Site
        The pass band that they show.
    """

    def __init__(self, material: Sequence[Excerpt], sounds: list[Label], centres: np.ndarray) -> None:
        on_site = {place: excerpt for place, excerpt in enumerate(material) if excerpt.is_on_site}
        self.rows = {
            place: np.flatnonzero((excerpt.tracks(sounds) != UNKNOWN).any(axis=1) & ~excerpt.frames.silent)
            for place, excerpt in on_site.items()
        }
        bounds = np.cumsum([0, *map(len, self.rows.values())])
        self.sources = np.repeat(np.arange(len(on_site)), np.diff(bounds))
        self.profiles = np.empty((len(on_site), len(centres)), np.float32)
        self.whitened = np.empty((bounds[-1], len(centres)), np.float32)
        for source, (place, rows) in enumerate(self.rows.items()):
            values, own = on_site[place].frames.values, self.whitened[bounds[source] : bounds[source + 1]]
            self.profiles[source] = _noise_profile(values, _noise_frames(on_site[place]))
            own[:] = values[rows]
            np.divide(np.exp(own, out=own), self.profiles[source], out=own)
        some = slice(None, None, bounds[-1] // _MOST_SITE_FRAMES + 1)
        self.site = Site.heard_in(np.log(self.whitened[some] * self.profiles[self.sources[some]]), centres)


@dataclass(frozen=True, eq=False)
class Example:
    """One event, with a frame to spare on either side."""

    power: np.ndarray  # of shape (n_frames, n_features), without the noise
    present: np.ndarray  # of shape (n_frames, n_sounds), since other classes may sound with it
    salience: np.ndarray  # for each band, by how many times its mean power exceeds the noise
    weight: float  # how often it is drawn: less if it is faint, or is not alone
    band: Band | None  # as it was marked
    is_on_site: bool  # if not, it has yet to pass the site's microphone


class SoundBank:
    """The examples that one network may learn, and what it is told of each frame of the site's ``audio``.

    Attributes
    ----------
    examples : list of list of Example
        Those of each of ``sounds``.
    durations : dict
        The median seconds of each class's examples.
    tracks : ndarray of shape (n_frames, n_sounds)
        Whether each class is present, absent or unknown in each frame of ``audio``.
    quiet : ndarray
        The indices of the frames that are background.
    calm : ndarray
        Those of them that are the site's steady noise. A target that is laid over its other sounds is often lost.
    """

    def __init__(self, material: Sequence[Excerpt], sounds: list[Label], audio: SiteAudio) -> None:
        self.sounds, self.audio = sounds, audio
        self.durations = usual_durations([excerpt.annotation for excerpt in material], sounds)
        self.examples: list[list[Example]] = [[] for _ in sounds]
        self._gaps: list[list[float]] = [[] for _ in sounds]
        noises, kept = dict(zip(audio.rows, audio.profiles, strict=True)), [np.empty((0, len(sounds)), np.int8)]
        for place, excerpt in enumerate(material):
            tracks = self._parted_tracks(excerpt)
            if excerpt.annotation:
                self._add_examples(excerpt, tracks, noises.get(place))
            if place in audio.rows:
                kept.append(tracks[audio.rows[place]])
        if empty := [label for label, examples in zip(sounds, self.examples, strict=True) if not examples]:
            raise ValueError(f"The class {empty[0]!r} has only digital silence. Add a recording of it.")

        self.tracks = np.concatenate(kept)
        self.quiet = np.flatnonzero(~maximum_filter1d((self.tracks != ABSENT).any(axis=1), 2 * _SPILL + 1))
        levels = maximum_filter1d(audio.whitened.mean(axis=1)[self.quiet], _CALM_FRAMES)
        lowest, usual = np.quantile(levels, _CALM_QUANTILES) if len(levels) else (0, 0)
        self.calm = self.quiet[levels <= max(usual, _CALM_RISE * lowest)]

    def bands(self) -> dict[Label, Band]:
        """The band of each class: that of its boxes, or else where nine tenths of its salience lies."""
        bands, centres = {}, self.audio.site.centres
        for label, examples in zip(self.sounds, self.examples, strict=True):
            if boxes := [example.band for example in examples if example.band]:
                low, high = np.quantile(boxes, 0.1, axis=0)[0], np.quantile(boxes, 0.9, axis=0)[1]
            else:
                amplitudes = np.sqrt([example.salience / (example.salience.max() + 1e-9) for example in examples])
                shares = amplitudes * (amplitudes > 0.05) / (amplitudes.sum(axis=1, keepdims=True) + 1e-9)
                peaks = np.array([example.salience.max() for example in examples])
                total = np.cumsum((peaks / (peaks + _FAINT) @ shares) ** 1.5 + 1e-12)
                first, last = total.searchsorted(np.array([0.05, 0.95]) * total[-1])
                low, high = centres[max(first - 1, 0)], centres[min(last + 1, len(centres) - 1)]
            rounded = float(f"{low:.3g}"), float(f"{high:.3g}")
            bands[label] = rounded if rounded[0] < rounded[1] else (float(low), float(high))
        return bands

    def pauses(self, hop_length: float) -> np.ndarray:
        """For each class, the frames of a pause that does not end an event.

        It is a little more than the long pauses within examples, but well below those between marked events.
        """

        def longest_pause(example: Example) -> int:
            power = example.power.sum(axis=1)
            return np.diff(np.flatnonzero(power > 0.1 * power.mean())).max(initial=1) - 1

        within = [1.2 * np.quantile(list(map(longest_pause, examples)), 0.9) + 1 for examples in self.examples]
        between = [np.quantile(gaps, 0.1) / 2 / hop_length if gaps else np.inf for gaps in self._gaps]
        return np.clip(np.minimum(within, between), 0, _LONGEST_PAUSE)

    def _parted_tracks(self, excerpt: Excerpt) -> np.ndarray:
        """The excerpt's tracks, in which an event that follows another of its class closely is set off from it."""
        tracks, edges = excerpt.tracks(self.sounds), excerpt.frames.edges
        hop_length = timed(excerpt.frames.grid).hop_length
        for event in excerpt.annotation:
            code, span = self.sounds.index(event.label), frames_within(edges, *event[:2])
            parting = np.clip(round(_PARTING * self.durations[event.label] / hop_length), 1, _LONGEST_PAUSE)
            before = tracks[max(0, span.start - parting) : span.start, code]
            before[before == PRESENT] = ABSENT
            tracks[span, code] = PRESENT
        return tracks

    def _add_examples(self, excerpt: Excerpt, tracks: np.ndarray, noise: np.ndarray | None) -> None:
        """``noise`` is the excerpt's profile, if it was recorded at the site."""
        frames, edges, audio, is_on_site = excerpt.frames, excerpt.frames.edges, self.audio, noise is not None
        is_around = (tracks != PRESENT).all(axis=1) & ~frames.silent
        if noise is None and is_around.sum() >= LEAST_BACKGROUND:
            noise = _noise_profile(frames.values, is_around)
        site = np.exp(np.log(audio.profiles).mean(axis=0)) if len(audio.profiles) else np.ones(frames.shape[1])
        latest: dict[Label, float] = {}
        for event in excerpt.annotation:
            code, span = self.sounds.index(event.label), frames_within(edges, *event[:2])
            if event.label in latest:
                self._gaps[code].append(event.onset - latest[event.label])
            latest[event.label] = event.offset
            if frames.silent[span].all():
                continue
            rows = slice(max(0, span.start - 1), span.stop + 1)
            power, present = np.exp(frames.values[rows], dtype=np.float32), tracks[rows] == PRESENT
            present[:, code] = False
            present[span.start - rows.start : span.stop - rows.start, code] = True
            if noise is None:  # a clip that is all sound
                salience, clarity = power.mean(axis=0) / site * np.exp(-2 * DECIBEL * audio.site.attenuation), 1.0
                salience *= 100 * _FAINT / salience.max()  # its level against the site means nothing
                shape = site * np.exp(DECIBEL * audio.site.attenuation)
                power = without_noise(power, shape * np.quantile(np.quantile(power, 0.1, axis=0) / shape, 0.1))
            else:
                excess = uniform_filter1d(power.mean(axis=0) / noise, 5) - 1 - _CHANCE_EXCESS / np.sqrt(len(power))
                salience = np.maximum(excess, 0)
                power = without_noise(power, noise)
                clarity = np.clip(np.sqrt(np.mean(np.square(power / noise, dtype=float))) / 10, 0.05, 1) ** 0.5
            alone = np.mean(present.sum(axis=1) <= 1)
            self.examples[code].append(
                Example(power, present, salience, clarity * (alone**4 + 0.003), event.band, is_on_site)
            )


def usual_durations(annotations: Sequence[Annotation], sounds: list[Label]) -> dict[Label, float]:
    """The median seconds of each class's events, of which some must have a length."""
    lengths: dict[Label, list[float]] = {label: [] for label in sounds}
    for onset, offset, label, _ in (event for annotation in annotations for event in annotation):
        lengths.get(label, []).append(offset - onset)
    for label, own in lengths.items():
        if not own:
            raise ValueError(f"The class {label!r} has only digital silence. Add a recording of it.")
        if not any(own):
            raise ValueError(f"All events of the class {label!r} are points in time. Mark where they end, too.")
    return {label: float(np.median([length for length in own if length])) for label, own in lengths.items()}


def without_noise(power: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """Spectral subtraction, with a gain that is smoothed over neighbouring frames and bands."""
    ratio = uniform_filter(power / noise, 3, np.float64, mode="nearest")
    gain = np.maximum(1 - _OVERSUBTRACTION / np.maximum(ratio, 1e-6), 0)
    return (power * (gain**2 + 1e-4)).astype(np.float32)


def is_counterexample(excerpt: Excerpt) -> bool:
    """Whether an excerpt is background as short as one sound, as a false alarm is that was fed back."""
    return excerpt.is_on_site and not excerpt.annotation and len(excerpt.frames) <= _LONGEST_CLIP


def _noise_frames(excerpt: Excerpt) -> np.ndarray:
    """Marks the frames that show an excerpt's noise. Most of a counterexample is its sound, and no noise."""
    is_noise = excerpt.is_background
    if not is_counterexample(excerpt):
        return is_noise
    power = np.exp(excerpt.frames.values).sum(axis=1)
    return is_noise & (power <= _CALM_RISE * np.quantile(power[is_noise], _CALM_QUANTILES[0]))


def _noise_profile(log_power: np.ndarray, is_noise: np.ndarray) -> np.ndarray:
    """The median power of each band in the marked frames."""
    rows = np.flatnonzero(is_noise)
    power = np.exp(log_power[rows[:: len(rows) // _MOST_NOISE_FRAMES + 1]], dtype=float)
    profile = np.median(uniform_filter1d(power, 5, axis=0), axis=0)
    return np.maximum(profile, 1e-8 * profile.mean()).astype(np.float32)
