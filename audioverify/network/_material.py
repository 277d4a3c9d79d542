"""What the networks learn from: the examples lifted out of their noise, and the recordings relative to theirs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter, uniform_filter1d

from ..core import Band, Frames, Label, frames_within, timed
from ..labels import ABSENT, PRESENT, UNKNOWN, Annotation, Targets
from ._bands import DECIBEL
from ._channel import Site

_LEAST_NOISE_FRAMES = 8
_MOST_NOISE_FRAMES = 2000  # from which a recording's noise is estimated
_OVERSUBTRACTION = 1.5
_CHANCE_EXCESS = 5.0  # over the root of the frames: by how much the mean of bare noise may exceed its median
_FAINT = 3.0  # an example whose salience peaks at this says half as much about its class's band
_PARTING = 0.12  # of a usual event: the time before an onset that counts as absent, so that close events stay apart
_LONGEST_PAUSE = 13  # frames
_CALM_FRAMES = 9  # in a row
_CALM_QUANTILES, _CALM_RISE = (0.1, 0.4), 2.5  # calm power is below the second quantile, or so many times the first
_SPILL = 2  # frames beside an event that may still hold some of it


@dataclass(frozen=True, eq=False)
class Example:
    """One event, with a frame to spare on either side."""

    power: np.ndarray  # of shape (n_frames, n_features), without the noise
    present: np.ndarray  # of shape (n_frames, n_sounds), since other classes may sound with it
    salience: np.ndarray  # for each band, by how many times its mean power exceeds the noise
    weight: float  # how often it is drawn: less if it is faint, or is not alone
    band: Band | None  # as it was marked
    is_clip: bool  # whether it was recorded elsewhere, and has yet to pass the site's microphone


class Material:
    """Log mel bands with annotations, sorted into examples and background.

    Attributes
    ----------
    examples : list of list of Example
        Those of each of ``sounds``.
    durations : dict
        The median seconds of each class's examples.
    site : Site
        The pass band of the recordings with known background.
    profiles : ndarray of shape (n_recordings, n_features)
        The median noise power of each recording that has known background.
    whitened : ndarray of shape (n_frames, n_features)
        The power of those recordings over their profiles, end to end, without silence and unknown time.
    tracks : ndarray of shape (n_frames, n_sounds)
    sources : ndarray of shape (n_frames,)
        The index of each frame's profile.
    quiet : ndarray
        The indices of the frames that are background.
    calm : ndarray
        Those of them that are the site's steady noise. A target that is laid over its other sounds is often lost.
    """

    def __init__(
        self, recordings: Sequence[Frames], annotations: Sequence[Annotation], sounds: list[Label], centres: np.ndarray
    ) -> None:
        self.sounds, self.durations = sounds, usual_durations(annotations, sounds)
        targets = Targets(annotations, np.array(sounds, object), None)
        tracks = [targets.tracks(index, frames.edges) for index, frames in enumerate(recordings)]
        is_quiet = [
            (own == ABSENT).all(axis=1) & ~frames.silent for own, frames in zip(tracks, recordings, strict=True)
        ]
        noises = [_noise_profile(frames.values[quiet]) for frames, quiet in zip(recordings, is_quiet, strict=True)]
        sites = [(index, noise) for index, noise in enumerate(noises) if noise is not None]
        self.profiles = np.array([noise for _, noise in sites], np.float32).reshape(-1, recordings[0].shape[1])
        heard = [recordings[i].values[(tracks[i] != UNKNOWN).any(axis=1) & ~recordings[i].silent] for i, _ in sites]
        self.site = Site.heard_in(np.concatenate([recordings[0].values[:0], *heard]), centres)

        self.examples: list[list[Example]] = [[] for _ in sounds]
        self._gaps: list[list[float]] = [[] for _ in sounds]
        for frames, annotation, own, noise in zip(recordings, annotations, tracks, noises, strict=True):
            if annotation:
                self._add_examples(frames, annotation, own, noise)
        if empty := [label for label, examples in zip(sounds, self.examples, strict=True) if not examples]:
            raise ValueError(f"The class {empty[0]!r} has only digital silence. Add a recording of it.")

        kept = [np.flatnonzero((tracks[i] != UNKNOWN).any(axis=1) & ~recordings[i].silent) for i, _ in sites]
        bounds = np.cumsum([0, *map(len, kept)])
        self.whitened = np.empty((bounds[-1], self.profiles.shape[1]), np.float32)
        self.tracks = np.empty((bounds[-1], len(sounds)), np.int8)
        self.sources = np.repeat(np.arange(len(sites)), np.diff(bounds))
        for (index, noise), rows, start, stop in zip(sites, kept, bounds, bounds[1:], strict=False):
            self.whitened[start:stop] = np.exp(recordings[index].values[rows]) / noise
            self.tracks[start:stop] = tracks[index][rows]
        self.quiet = np.flatnonzero(~maximum_filter1d((self.tracks != ABSENT).any(axis=1), 2 * _SPILL + 1))
        levels = maximum_filter1d(self.whitened.mean(axis=1)[self.quiet], _CALM_FRAMES)
        lowest, usual = np.quantile(levels, _CALM_QUANTILES) if len(levels) else (0, 0)
        self.calm = self.quiet[levels <= max(usual, _CALM_RISE * lowest)]

    @property
    def is_on_site(self) -> bool:
        """Whether any examples lie in recordings with known background, as opposed to isolated clips."""
        return bool((self.tracks == PRESENT).any())

    def bands(self) -> dict[Label, Band]:
        """The band of each class: that of its boxes, or else where nine tenths of its salience lies."""
        bands, centres = {}, self.site.centres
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

    def _add_examples(
        self, frames: Frames, annotation: Annotation, tracks: np.ndarray, noise: np.ndarray | None
    ) -> None:
        """Also parts close events in ``tracks``."""
        edges, hop_length = frames.edges, timed(frames.grid).hop_length
        places = [(event, self.sounds.index(event.label), frames_within(edges, *event[:2])) for event in annotation]
        latest: dict[Label, float] = {}
        for event, code, span in places:
            if event.label in latest:
                self._gaps[code].append(event.onset - latest[event.label])
            latest[event.label] = event.offset
            parting = np.clip(round(_PARTING * self.durations[event.label] / hop_length), 1, _LONGEST_PAUSE)
            before = tracks[max(0, span.start - parting) : span.start, code]
            before[before == PRESENT] = ABSENT
            tracks[span, code] = PRESENT
        if is_clip := noise is None:
            noise = _noise_profile(frames.values[(tracks != PRESENT).all(axis=1) & ~frames.silent])
        site = np.exp(np.log(self.profiles).mean(axis=0)) if len(self.profiles) else np.ones(frames.shape[1])
        for event, code, span in places:
            if frames.silent[span].all():
                continue
            rows = slice(max(0, span.start - 1), span.stop + 1)
            power, present = np.exp(frames.values[rows], dtype=np.float32), tracks[rows] == PRESENT
            present[:, code] = False
            present[span.start - rows.start : span.stop - rows.start, code] = True
            if noise is None:  # a clip that is all sound
                salience, clarity = power.mean(axis=0) / site * np.exp(-2 * DECIBEL * self.site.attenuation), 1.0
                salience *= 100 * _FAINT / salience.max()  # its level against the site means nothing
                shape = site * np.exp(DECIBEL * self.site.attenuation)
                power = without_noise(power, shape * np.quantile(np.quantile(power, 0.1, axis=0) / shape, 0.1))
            else:
                excess = uniform_filter1d(power.mean(axis=0) / noise, 5) - 1 - _CHANCE_EXCESS / np.sqrt(len(power))
                salience = np.maximum(excess, 0)
                power = without_noise(power, noise)
                clarity = np.clip(np.sqrt(np.mean(np.square(power / noise, dtype=float))) / 10, 0.05, 1) ** 0.5
            alone = np.mean(present.sum(axis=1) <= 1)
            self.examples[code].append(
                Example(power, present, salience, clarity * (alone**4 + 0.003), event.band, is_clip)
            )


def usual_durations(annotations: Sequence[Annotation], sounds: list[Label]) -> dict[Label, float]:
    """The median seconds of each class's events, of which some must have a length."""
    lengths: dict[Label, list[float]] = {label: [] for label in sounds}
    for onset, offset, label, _ in (event for annotation in annotations for event in annotation):
        lengths[label].append(offset - onset)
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


def _noise_profile(log_power: np.ndarray) -> np.ndarray | None:
    """The median power of each band, or None for too few frames."""
    if len(log_power) < _LEAST_NOISE_FRAMES:
        return None
    smoothed = uniform_filter1d(np.exp(log_power[:: len(log_power) // _MOST_NOISE_FRAMES + 1], dtype=float), 5, axis=0)
    profile = np.median(smoothed, axis=0)
    return np.maximum(profile, 1e-8 * profile.mean()).astype(np.float32)
