"""Holding out examples and background, and counting a model's hits and false alarms on them at each cost."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.special import expit

from ...core import Event, Frames, frames_within
from ...labels import Annotation, Span, assign_folds, complement
from ...metrics import event_scores
from ...models import calibrated
from ...network import DECIBEL
from ._copies import originals
from ._lessons import Detector, Lesson, hidden, score_of, touching
from ._warnings import warn

N_PARTS = 3
_SNRS = (20, 10, 5, 0, -5)
_MOST_MIXED = 12  # clips of each class
_PAUSE = 60  # frames between them, unless they are longer
_RECALL_LOGITS = np.arange(-1.5, 3, 1.0)
_OVERLAP = 0.3  # of their union, which a detection must share with its event


@dataclass(frozen=True)
class Part:
    """What one fold holds out: for each lesson, some events and some spans of background."""

    events: list[list[Event]]
    backgrounds: list[list[Span]]

    def training_annotations(self, lessons: Sequence[Lesson]) -> list[Annotation]:
        return list(map(hidden, [lesson.annotation for lesson in lessons], self.backgrounds, self.events, strict=False))

    @property
    def hours(self) -> float:
        return sum(end - start for spans in self.backgrounds for start, end in spans) / 3600


def split(lessons: Sequence[Lesson], read: Callable[[int, Event, float], np.ndarray]) -> list[Part]:
    """Thirds of the examples and of the background. ``read(lesson, event, seconds)`` gives the start of an event.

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
        message = f"Each of the classes {lone} has only one example, or copies of one, so none could be held out."
        warn(message)

    folds = np.full(len(examples), -1)
    if can_hold_out.any():
        links = coo_array((np.ones(len(examples)), (sources, sources[groups])), shape=(len(lessons),) * 2)
        by_recording = csgraph.connected_components(links)[1][sources]
        groupings = [by_recording] if len(set(by_recording)) >= N_PARTS else []
        assigned = assign_folds(codes[can_hold_out], N_PARTS, *(g[can_hold_out] for g in [*groupings, groups]))
        folds[can_hold_out] = -1 if assigned is None else assigned
    parts = [
        Part([[] for _ in lessons], thirds)
        for thirds in background_thirds([lesson.background() if lesson.is_typical else [] for lesson in lessons])
    ]
    for (index, event), fold in zip(examples, folds.tolist(), strict=True):
        if fold >= 0:
            parts[fold].events[index].append(event)
    return parts


def background_thirds(backgrounds: Sequence[list[Span]]) -> list[list[list[Span]]]:
    """The spans of each recording in each part. A part is one run, so little of it adjoins what is trained on."""
    size = sum(end - start for spans in backgrounds for start, end in spans) / N_PARTS
    thirds: list[list[list[Span]]] = [[[] for _ in backgrounds] for _ in range(N_PARTS)]
    passed = 0.0
    for index, spans in enumerate(backgrounds):
        for start, end in spans:
            for part, third in enumerate(thirds):
                first, last = (min(max(start + bound * size - passed, start), end) for bound in (part, part + 1))
                third[index] += [(first, last)] if last - first > 1e-9 else []
            passed += end - start
    return thirds


@dataclass(frozen=True)
class Trial:
    """The true and the detected events of some held-out stretches, and the detections in held-out background."""

    truths: list[list[Event]]
    found: list[list[Event]]
    alarms: list[Event]

    def __add__(self, other: Trial) -> Trial:
        return Trial(self.truths + other.truths, self.found + other.found, self.alarms + other.alarms)

    def counts(self, thresholds: np.ndarray, calibration: tuple[float, float] = (1, 0)) -> np.ndarray:
        """A row for each least score: the matched, true and detected events, and the false alarms."""
        groups = [self.alarms, [], *self.found]
        scores = [calibrated(np.array(list(map(score_of, events))), calibration) for events in groups]
        counts = np.zeros((len(thresholds), 4), int)
        for row, threshold in zip(counts, thresholds, strict=True):
            alarms, *found = (
                list(itertools.compress(e, own >= threshold)) for e, own in zip(groups, scores, strict=True)
            )
            result = event_scores([[], *self.truths], found, iou=_OVERLAP)
            row[:] = result.n_matched, result.n_true, result.n_detected, len(alarms)
        return counts

    def mean_recall(self) -> float | None:
        """The recall, averaged over thresholds from lax to strict, or None if no example was held out."""
        matched, true, *_ = self.counts(expit(_RECALL_LOGITS)).sum(axis=0).tolist()
        return matched / true if true else None


def trial(detect: Detector, lessons: Sequence[Lesson], part: Part, rng: np.random.Generator) -> Trial:
    """Events that lie in their own background are tried as they were recorded. Clips are mixed over the background."""
    result, clips, noises = Trial([], [], []), [], []
    for lesson, events, spans in zip(lessons, part.events, part.backgrounds, strict=True):
        edges = lesson.frames.edges
        noises += [lesson.frames[frames_within(edges, *span)] for span in spans]
        if not lesson.annotation.reviewed:
            clips += [(lesson.frames[frames_within(edges, *event[:2])], event) for event in events]
        elif events or spans:
            detections = detect(lesson.frames)
            alarms = list(itertools.compress(detections, np.logical_not(touching(detections, complement(spans)))))
            counted = list(alarms)
            for label in dict.fromkeys(event.label for event in events):  # other events were trained on
                own, true = ([event for event in each if event.label == label] for each in (detections, events))
                counted += itertools.compress(own, touching(own, true))
            result += Trial([events], [counted], alarms)
    for scene, truth in _scenes(clips, noises, rng):
        result += Trial([truth], [detect(scene)], [])
    return result


def _scenes(
    clips: list[tuple[Frames, Event]], noises: list[Frames], rng: np.random.Generator
) -> list[tuple[Frames, list[Event]]]:
    """For each signal-to-noise ratio, the clips one after another over the noise, with the truth."""
    if not clips:
        return []
    clips = [clips[index] for index in rng.permutation(len(clips))[: _MOST_MIXED * len({e.label for _, e in clips})]]
    first, audible = clips[0][0], [np.exp(frames.values[~frames.silent]) for frames in noises]
    audible = [power / power.mean() for power in audible if len(power)]
    noise = np.concatenate(audible) if audible else rng.gamma(4, 1 / 4, (1000, first.shape[1])).astype(np.float32)
    starts = np.cumsum([_PAUSE, *(len(frames) + max(_PAUSE, len(frames)) for frames, _ in clips)])
    grid, scenes = first.grid and replace(first.grid, start=0, end=None), []
    for snr in _SNRS:
        power = noise.take(rng.integers(len(noise)) + np.arange(starts[-1]), axis=0, mode="wrap")
        scene = Frames(power, grid, first.columns, np.zeros(len(power), bool))
        edges, truth = scene.edges, []
        for (frames, event), start in zip(clips, starts, strict=False):
            sound = np.exp(frames.values)
            power[start : start + len(sound)] += sound * np.float32(np.exp(DECIBEL * snr) / sound.mean())
            truth.append(Event(edges[start], edges[start + len(sound)], event.label))
        np.log(power, out=power)
        scenes.append((scene, truth))
    return scenes
