"""Holding out examples and background, and scoring them with the networks that never learnt them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft
from scipy.sparse import coo_array, csgraph
from scipy.special import logit

from ...core import Event, Frames, Label, thread_map, timed, warn
from ...labels import Annotation, Excerpt, Span, assign_folds, complement, intersection, touching
from ...network import DECIBEL, Augmentation, Channel, NetworkAED, Site
from ._reading import Reader

N_NETWORKS = 4  # each lacks one fold of the examples
BACKGROUND_SHARE, _N_RUNS = 0.25, 3  # all networks lack this share of the background, in so many runs
_CONTEXT = 16  # frames on either side of an event that are never held out, since they show where it begins and ends
_SNRS = (20, 15, 10, 5, 0)
_MOST_MIXED = 12  # clips of each class
_PAUSE = 60  # frames between them, unless they are longer
_OVERLAP = 0.3  # of their union, which a detection must share with its event
_ASSUMED_EVENTS_PER_HOUR = 60.0  # of each class, since clips do not show how often a sound happens
_INAUDIBLE = 25.0  # dB that the examples lose at the site

# Copies of an example
_COMPARED_SECONDS, _N_COMPARED = 2.0, 6
_LEAST_CORRELATION = 0.6
_CHANCE = 15.0  # over the root of the number of samples: very short sounds are alike without being copies


@dataclass(frozen=True)
class HeldOut:
    """No network learns ``background[excerpt]``, and each one lacks its own ``events[network][excerpt]``."""

    background: list[list[Span]]
    events: list[list[list[Event]]]

    def shared(self, material: Sequence[Excerpt]) -> list[Annotation]:
        """The annotations of the material, with the held-out background as unknown time."""
        return [excerpt.hiding(spans).annotation for excerpt, spans in zip(material, self.background, strict=True)]

    def per_network(self, material: Sequence[Excerpt]) -> list[list[Annotation]]:
        """The same for each network, whose held-out events are unknown time too."""
        return [
            [excerpt.annotation for excerpt in map(Excerpt.hiding, material, self.background, events, strict=True)]
            for events in self.events
        ]


@dataclass(frozen=True, eq=False)
class Trial:
    """How the networks scored what was held out. Scores are logits, before any calibration.

    Attributes
    ----------
    hits : ndarray
        The score of each true event, or -inf if it was missed. A clip is tried several times.
    misplaced : ndarray
        The scores of detections at those events that have the wrong class or extent.
    alarms : ndarray
        The scores of detections in the background, which lasted ``hours``.
    n_examples : int
        The different examples behind ``hits``.
    events_per_hour : float
        How often the sounds happen at the site.
    """

    hits: np.ndarray
    misplaced: np.ndarray
    alarms: np.ndarray
    hours: float
    n_examples: int
    events_per_hour: float


def with_copies_grouped(material: Sequence[Excerpt], reader: Reader) -> list[Excerpt]:
    """The material with a group for the new examples of one waveform, whatever their gain, noise or exact cut.

    Each is compared with a few of its class and of about its length, by the peak of their cross-correlation.
    """
    groups = [dict(excerpt.groups) for excerpt in material]
    examples = [(event, place, own.index) for place, own in enumerate(material) for event in own.annotation]
    recent: dict[Label, list[tuple[float, np.ndarray, str]]] = {}
    for event, place, index in sorted(examples, key=lambda example: example[0].offset - example[0].onset):
        if index is None:
            continue
        length, name = event.offset - event.onset, f"{material[place].fingerprint} {event.onset}"
        samples = reader.samples(index, event.onset, event.onset + min(length, _COMPARED_SECONDS))
        wave = np.diff(samples, append=0)  # without hum
        near = [each for each in recent.get(event.label, []) if length <= 1.25 * each[0] + 0.02]
        original = next((other for _, theirs, other in near if _is_copy(wave, theirs)), None)
        groups[place][event] = original or name
        recent[event.label] = near if original else [*near, (length, wave, name)][-_N_COMPARED:]
    return [replace(excerpt, groups=own) for excerpt, own in zip(material, groups, strict=True)]


def hold_out(material: Sequence[Excerpt]) -> HeldOut:
    """Choose the background that no network learns, and the examples that each one lacks."""
    events = example_folds(material)
    held = {event.label for fold in events for own in fold for event in own}
    if lone := list(dict.fromkeys(e.label for excerpt in material for e in excerpt.annotation if e.label not in held)):
        warn(f"Each of the classes {lone} has only one example, or copies of one, so none could be held out.")
    return HeldOut(runs_of_background([_spare_background(excerpt) for excerpt in material]), events)


def example_folds(material: Sequence[Excerpt]) -> list[list[list[Event]]]:
    """For each network and each excerpt, the events to hold out.

    Copies of an example stay together, and so do the examples of a recording if there are enough recordings.
    """
    examples = [(place, event) for place, excerpt in enumerate(material) for event in excerpt.annotation]
    names = [material[place].groups.get(event, f"{place} {event}") for place, event in examples]
    _, firsts, groups = np.unique(names, return_index=True, return_inverse=True)
    sources = np.unique([material[place].fingerprint for place, _ in examples], return_inverse=True)[1]
    codes = np.unique([repr(event.label) for _, event in examples], return_inverse=True)[1]
    can_hold_out = np.array([len(set(groups[codes == code])) > 1 for code in range(codes.max() + 1)])[codes]

    folds = np.full(len(examples), -1)
    if can_hold_out.any():
        links = coo_array((np.ones(len(examples)), (sources, sources[firsts[groups]])), shape=(len(examples),) * 2)
        by_recording = csgraph.connected_components(links)[1][sources]
        groupings = [by_recording] if len(set(by_recording)) >= N_NETWORKS else []
        assigned = assign_folds(codes[can_hold_out], N_NETWORKS, *(g[can_hold_out] for g in [*groupings, groups]))
        folds[can_hold_out] = -1 if assigned is None else assigned
    events: list[list[list[Event]]] = [[[] for _ in material] for _ in range(N_NETWORKS)]
    for (place, event), fold in zip(examples, folds.tolist(), strict=True):
        if fold >= 0:
            events[fold][place].append(event)
    return events


def runs_of_background(backgrounds: Sequence[list[Span]]) -> list[list[Span]]:
    """The spans of each recording to hold out: the end of each third of all the background.

    Few runs adjoin little of what is learnt, and three show more of the site than one.
    """
    third = sum(end - start for spans in backgrounds for start, end in spans) / _N_RUNS
    result: list[list[Span]] = [[] for _ in backgrounds]
    passed = 0.0
    for index, spans in enumerate(backgrounds):
        for start, end in spans:
            for run in range(1, _N_RUNS + 1):
                bounds = (start + bound * third - passed for bound in (run - BACKGROUND_SHARE, run))
                first, last = (min(max(bound, start), end) for bound in bounds)
                result[index] += [(first, last)] if last - first > 1e-9 else []
            passed += end - start
    return result


def measure(model: NetworkAED, material: Sequence[Excerpt], held_out: HeldOut) -> Trial:
    """Score the held-out background with all the networks, and each held-out example with the one that lacks it.

    Events at the site count as they were recorded. Clips are mixed as the site would deliver them. If it can hardly
    hear those of some class, no example is tried.
    """

    def alarms_in(place: int) -> list[Event]:
        spans = held_out.background[place]
        found = model.candidates(material[place].frames) if spans else []
        return list(itertools.compress(found, ~touching(found, complement(spans))))

    noises = [own.frames_in(span) for own, spans in zip(material, held_out.background, strict=True) for span in spans]
    folds = [[[] for _ in material]] * N_NETWORKS if _lacks_some_class(model.site_, material) else held_out.events

    def try_examples(network: int) -> tuple[list[float], list[float]]:
        recordings, clips = [], []
        for excerpt, events in zip(material, folds[network], strict=True):
            if events and excerpt.is_on_site:
                recordings.append((excerpt.frames, list(excerpt.annotation), events))
            else:
                clips += [(excerpt.frames_in(event), event) for event in events]
        rng = np.random.default_rng([model.random_state, network])
        recordings += [(scene, truth, truth) for scene, truth in _scenes(clips, noises, model.site_, rng)]
        results = [_match(model.candidates(frames, network), truth, tried) for frames, truth, tried in recordings]
        return [score for own, _ in results for score in own], [score for _, own in results for score in own]

    alarms = [score_of(event) for events in thread_map(alarms_in, range(len(material))) for event in events]
    hits, misplaced = (np.concatenate(each) for each in zip(*thread_map(try_examples, range(N_NETWORKS)), strict=True))
    return Trial(
        hits=_logits(hits),
        misplaced=_logits(misplaced),
        alarms=_logits(np.array(alarms)),
        hours=sum(end - start for spans in held_out.background for start, end in spans) / 3600,
        n_examples=sum(len(events) for fold in folds for events in fold),
        events_per_hour=_events_per_hour(material, len(model.durations_)),
    )


def score_of(event: Event) -> float:
    return event.score or 0.0


def _logits(scores: np.ndarray) -> np.ndarray:
    return logit(np.minimum(scores, 1 - 1e-7))


def _is_copy(first: np.ndarray, second: np.ndarray) -> bool:
    size = scipy.fft.next_fast_len(max(len(first), len(second), 1), real=True)
    correlations = scipy.fft.irfft(scipy.fft.rfft(first, size) * scipy.fft.rfft(second, size).conj(), size)
    reach = abs(len(first) - len(second)) + size // 20  # further apart, a sweep would match one of another pitch
    least = max(_LEAST_CORRELATION, _CHANCE / np.sqrt(size)) * np.linalg.norm(first) * np.linalg.norm(second)
    return bool(np.roll(correlations, reach)[: 2 * reach + 1].max() > least)


def _spare_background(excerpt: Excerpt) -> list[Span]:
    margin = _CONTEXT * timed(excerpt.frames.grid).hop_length
    near = [(max(0, event.onset - margin), event.offset + margin) for event in excerpt.annotation]
    return intersection(excerpt.hiding(near).background(), excerpt.typical)


def _events_per_hour(material: Sequence[Excerpt], n_classes: int) -> float:
    """Events per hour of typical background."""
    n_events = sum(len(excerpt.annotation) for excerpt in material if excerpt.typical)
    seconds = sum(end - start for own in material for start, end in intersection(own.background(), own.typical))
    return 3600 * n_events / seconds if n_events and seconds else _ASSUMED_EVENTS_PER_HOUR * n_classes


def _lacks_some_class(site: Site, material: Sequence[Excerpt]) -> bool:
    """Whether the clips of a class lose nearly all their power to the site's rate and pass band, with a warning."""
    losses: dict[Label, list[float]] = {}
    for excerpt in material:
        for event in [] if excerpt.is_on_site else excerpt.annotation[:1]:
            power = np.exp(excerpt.frames_in(event).values).sum(axis=0)
            passed = power @ np.exp(-DECIBEL * site.attenuation) / power.sum() * excerpt.kept_power
            losses.setdefault(event.label, []).append(-np.log(passed + 1e-12) / DECIBEL)
    lost = {label: round(float(np.median(own))) for label, own in losses.items() if np.median(own) > _INAUDIBLE}
    for label, decibels in lost.items():
        low, high = site.band
        warn(
            f"The examples of {label!r} can hardly be heard at this site. Its recordings hold about {low:.0f} to "
            f"{high:.0f} Hz, where the examples are {decibels} dB weaker than in all. Expect to miss the sound, and no "
            "estimate of recall. Use a microphone and a sample rate that pass it, or examples recorded at the site."
        )
    return bool(lost)


def _match(found: list[Event], truth: list[Event], tried: list[Event]) -> tuple[list[float], list[float]]:
    """The score of each tried event, or 0 if it was missed, and the scores of wrong detections at those events."""
    hits, misplaced = dict.fromkeys(tried, 0.0), []
    times, labels = np.reshape([event[:2] for event in truth], (-1, 2)), np.array([event.label for event in truth])
    for event in sorted(itertools.compress(found, touching(found, tried)), key=score_of):
        shared = np.minimum(times[:, 1], event.offset) - np.maximum(times[:, 0], event.onset)
        union = np.maximum(times[:, 1], event.offset) - np.minimum(times[:, 0], event.onset)
        overlaps = shared / union * (labels == event.label)
        if overlaps.max() < _OVERLAP:
            misplaced.append(score_of(event))
        elif (matched := truth[overlaps.argmax()]) in hits:
            misplaced += [hits[matched]] if hits[matched] else []
            hits[matched] = score_of(event)
    return list(hits.values()), misplaced


def _scenes(
    clips: list[tuple[Frames, Event]], noises: list[Frames], site: Site, rng: np.random.Generator
) -> list[tuple[Frames, list[Event]]]:
    """For each signal-to-noise ratio, the clips one after another over the noise, with the truth."""
    if not clips:
        return []
    clips = [clips[index] for index in rng.permutation(len(clips))[: _MOST_MIXED * len({e.label for _, e in clips})]]
    first, audible = clips[0][0], [np.exp(frames.values[~frames.silent]) for frames in noises]
    audible = [power / np.median(power.mean(axis=1)) for power in audible if len(power)]
    noise = np.concatenate(audible) if audible else rng.gamma(4, 1 / 4, (1000, first.shape[1])).astype(np.float32)
    starts = np.cumsum([_PAUSE, *(len(frames) + max(_PAUSE, len(frames)) for frames, _ in clips)])
    sounds = np.zeros((starts[-1], first.shape[1]), np.float32)
    grid = first.grid and replace(first.grid, start=0, end=None)
    empty = Frames(sounds, grid, first.columns, np.zeros(len(sounds), bool))
    edges, truth = empty.edges, []
    for (frames, event), start in zip(clips, starts, strict=False):
        power = np.exp(frames.values)
        sounds[start : start + len(power)] = power / power.mean()
        truth.append(Event(edges[start], edges[start + len(power)], event.label))
    frame_length = timed(grid).length / timed(grid).rate
    channel, scenes = Channel(site.centres, np.gradient(site.centres), frame_length, Augmentation(), rng), []
    for snr in _SNRS:
        power = noise.take(rng.integers(len(noise)) + np.arange(len(sounds)), axis=0, mode="wrap")
        power = channel.deliver(sounds * np.float32(np.exp(DECIBEL * snr)), power, site)
        scenes.append((replace(empty, values=np.log(power)), truth))
    return scenes
