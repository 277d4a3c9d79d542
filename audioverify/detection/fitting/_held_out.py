"""Holding out examples and background, and scoring them with the networks that never learnt them."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.special import logit

from ...core import Event, Frames, frames_within, thread_map, timed
from ...labels import Annotation, Span, assign_folds, complement
from ...network import DECIBEL, Augmentation, Channel, NetworkAED, Site
from ._copies import originals
from ._lessons import Lesson, candidates, hidden, score_of, touching
from ._warnings import warn

N_NETWORKS = 4  # each lacks one fold of the examples
BACKGROUND_SHARE, _N_RUNS = 0.25, 3  # all networks lack this share of the background, in so many runs
_CONTEXT = 16  # frames on either side of an event that are never held out, since they show where it begins and ends
_SNRS = (20, 15, 10, 5, 0)
_MOST_MIXED = 12  # clips of each class
_PAUSE = 60  # frames between them, unless they are longer
_OVERLAP = 0.3  # of their union, which a detection must share with its event
_ASSUMED_EVENTS_PER_HOUR = 60.0  # of each class, since clips do not show how often a sound happens


@dataclass(frozen=True)
class HeldOut:
    """No network learns ``background[lesson]``, and each one lacks its own ``events[network][lesson]``."""

    background: list[list[Span]]
    events: list[list[list[Event]]]

    def training_annotations(self, lessons: Sequence[Lesson]) -> list[list[Annotation]]:
        """For each network, the lessons' annotations with what it must not learn as unknown time."""
        annotations = [lesson.annotation for lesson in lessons]
        return [list(map(hidden, annotations, self.background, events, strict=True)) for events in self.events]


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


def hold_out(lessons: Sequence[Lesson], read: Callable[[int, Event, float], np.ndarray]) -> HeldOut:
    """Choose what to hold out. ``read(lesson, event, seconds)`` gives the first samples of an event.

    Copies of an example stay together, and so do the examples of a recording if there are enough recordings.
    """
    examples = [(index, event) for index, lesson in enumerate(lessons) for event in lesson.annotation]
    sources, labels = np.array([index for index, _ in examples]), [event.label for _, event in examples]
    groups = np.arange(len(examples))
    codes, can_hold_out, lone = np.zeros(len(examples), int), np.zeros(len(examples), bool), []
    for code, label in enumerate(dict.fromkeys(labels)):
        own = np.flatnonzero([each == label for each in labels])
        codes[own], groups[own] = code, own[originals([examples[index] for index in own], read)]
        can_hold_out[own] = len(set(groups[own])) > 1
        lone += [] if can_hold_out[own[0]] else [label]
    if lone:
        warn(f"Each of the classes {lone} has only one example, or copies of one, so none could be held out.")

    folds = np.full(len(examples), -1)
    if can_hold_out.any():
        links = coo_array((np.ones(len(examples)), (sources, sources[groups])), shape=(len(lessons),) * 2)
        by_recording = csgraph.connected_components(links)[1][sources]
        groupings = [by_recording] if len(set(by_recording)) >= N_NETWORKS else []
        assigned = assign_folds(codes[can_hold_out], N_NETWORKS, *(g[can_hold_out] for g in [*groupings, groups]))
        folds[can_hold_out] = -1 if assigned is None else assigned
    events: list[list[list[Event]]] = [[[] for _ in lessons] for _ in range(N_NETWORKS)]
    for (index, event), fold in zip(examples, folds.tolist(), strict=True):
        if fold >= 0:
            events[fold][index].append(event)
    return HeldOut(runs_of_background([_spare_background(lesson) for lesson in lessons]), events)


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


def measure(model: NetworkAED, lessons: Sequence[Lesson], held_out: HeldOut) -> Trial:
    """Score the held-out background with all the networks, and each held-out example with the one that lacks it.

    Events that were marked at the site count as they were recorded. Clips are mixed as the site would deliver them.
    """

    def alarms_in(index: int) -> list[Event]:
        spans = held_out.background[index]
        found = candidates(model, lessons[index].frames) if spans else []
        return list(itertools.compress(found, np.logical_not(touching(found, complement(spans)))))

    noises = [
        lesson.frames[frames_within(lesson.frames.edges, *span)]
        for lesson, spans in zip(lessons, held_out.background, strict=True)
        for span in spans
    ]

    def try_examples(network: int) -> tuple[list[float], list[float]]:
        recordings, clips = [], []
        for lesson, events in zip(lessons, held_out.events[network], strict=True):
            if lesson.annotation.reviewed:
                recordings += [(lesson.frames, list(lesson.annotation), events)] if events else []
            else:
                clips += [(lesson.frames[frames_within(lesson.frames.edges, *each[:2])], each) for each in events]
        rng = np.random.default_rng([model.random_state, network])
        recordings += [(scene, truth, truth) for scene, truth in _scenes(clips, noises, model.site_, rng)]
        results = [_match(candidates(model, frames, network), truth, tried) for frames, truth, tried in recordings]
        return [score for own, _ in results for score in own], [score for _, own in results for score in own]

    alarms = [score_of(event) for events in thread_map(alarms_in, range(len(lessons))) for event in events]
    hits, misplaced = (np.concatenate(each) for each in zip(*thread_map(try_examples, range(N_NETWORKS)), strict=True))
    return Trial(
        hits=_logits(hits),
        misplaced=_logits(misplaced),
        alarms=_logits(np.array(alarms)),
        hours=sum(end - start for spans in held_out.background for start, end in spans) / 3600,
        n_examples=sum(len(events) for fold in held_out.events for events in fold),
        events_per_hour=_events_per_hour(lessons, len(model.durations_)),
    )


def _logits(scores: np.ndarray) -> np.ndarray:
    return logit(np.minimum(scores, 1 - 1e-7))


def _spare_background(lesson: Lesson) -> list[Span]:
    if not lesson.is_typical:
        return []
    margin = _CONTEXT * timed(lesson.frames.grid).hop_length
    near = [(max(0, event.onset - margin), event.offset + margin) for event in lesson.annotation]
    return replace(lesson, annotation=hidden(lesson.annotation, near)).background()


def _events_per_hour(lessons: Sequence[Lesson], n_classes: int) -> float:
    """Events per hour of background, in the recordings that were reviewed."""
    typical = [lesson for lesson in lessons if lesson.is_typical and lesson.annotation.reviewed]
    n_events = sum(len(lesson.annotation) for lesson in typical)
    seconds = sum(end - start for lesson in typical for start, end in lesson.background())
    return 3600 * n_events / seconds if n_events and seconds else _ASSUMED_EVENTS_PER_HOUR * n_classes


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
