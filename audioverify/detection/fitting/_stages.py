"""The stages of a detector's fit: settle what the labels say, train and measure on a part, then train on all."""

import copy
import functools
import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from ...core import Event, Frames, Label, thread_map, timed
from ...labels import Annotation, complement
from ...network import SUSTAINED_SECONDS, NetworkAED
from ._held_out import Part, Trial, background_thirds, split, trial
from ._lessons import POSSIBLE, Lesson, revised, score_of
from ._reading import Excerpt, TrainingAudio
from ._warnings import warn

N_FOLDS = 2
_EARLY_SHARE = 0.35  # of training comes before the held-out material joins in
_LEAST_EARLY_STEPS = 100
_LEAST_BACKGROUND = 10  # frames


def warn_without_background(lessons: Sequence[Lesson], sounds: Collection[Label], background: Label) -> None:
    hop_length = timed(lessons[0].frames.grid).hop_length
    seconds = sum(end - start for lesson in lessons for start, end in lesson.background())
    if seconds < _LEAST_BACKGROUND * hop_length and not any(lesson.rest for lesson in lessons):
        warn(
            f"There is no background, or only digital silence, so {list(sounds)} are learnt against synthetic noise. "
            "Expect more false alarms, above all from voices and other sounds of the site, and no estimate of them. "
            f"Add a minute of the site labelled {background!r}, or name the background's label with background=."
        )


def early_steps(n_steps: int) -> int:
    return max(round(_EARLY_SHARE * n_steps), min(_LEAST_EARLY_STEPS, (2 * n_steps + 2) // 3))


def train_and_measure(
    model: NetworkAED,
    n_steps: int,
    lessons: list[Lesson],
    audio: TrainingAudio,
    excerpts: Sequence[Excerpt],
    on_step: Callable[[], Any],
) -> tuple[list[NetworkAED], list[Lesson], list[Part], Trial]:
    """Short fits that each lack a part, the lessons as they revise them, those parts, and the trial on them."""

    def read(index: int, event: Event, seconds: float) -> np.ndarray:
        onset, _ = excerpts[index].outward(*event[:2])
        return audio.samples(index, onset, onset + seconds)

    parts, features = split(lessons, read)[:N_FOLDS], [lesson.frames for lesson in lessons]

    def probe(fold: int) -> NetworkAED:
        settings = {"n_steps": n_steps, "random_state": model.random_state + 1 + fold}
        fitted = clone(model).set_params(n_networks=1, **settings)
        return _together([fitted.fit(features, parts[fold].training_annotations(lessons), on_step=on_step)])

    probes = thread_map(probe, range(N_FOLDS))
    before, lessons = lessons, revise(lessons, probes)
    cleared = [[old.rest] if old.rest and not new.rest else [] for old, new in zip(before, lessons, strict=True)]
    for part, third in zip(parts, background_thirds(cleared), strict=False):  # no probe was trained on these
        for spans, more in zip(part.backgrounds, third, strict=True):
            spans += more

    def measure(fold: int) -> Trial:
        return trial(
            functools.partial(detections, probes[fold]), before, parts[fold], np.random.default_rng(model.random_state)
        )

    return probes, lessons, parts, functools.reduce(operator.add, thread_map(measure, range(N_FOLDS)))


def revise(lessons: Sequence[Lesson], models: Sequence[NetworkAED]) -> list[Lesson]:
    """The lessons after the networks of all these models have listened to them together."""
    detect = functools.partial(detections, _together(models))
    return [revised(lesson, detect, f"X[{index}]") for index, lesson in enumerate(lessons)]


def heard_again(lesson: Lesson, model: NetworkAED) -> Lesson:
    """A short clip of one known class, such as a confirmed detection, with the model's best place for the sound."""
    if len(lesson.tags) != 1 or lesson.tags <= set(model.sustained_) or lesson.frames.duration > SUSTAINED_SECONDS:
        return lesson
    found = [event for event in detections(_together([model]), lesson.frames) if event.label in lesson.tags]
    best = max(found, key=score_of, default=None)
    if best is None or score_of(best) < POSSIBLE:
        return lesson
    possible = [event[:2] for event in found if event is not best and score_of(event) >= POSSIBLE]
    annotation = Annotation([Event(*best[:3])], complement(possible, lesson.frames.edges[-1]))
    return replace(lesson, annotation=annotation, is_searched=False)


def _together(models: Sequence[NetworkAED]) -> NetworkAED:
    """One model with the networks of all, which reports every candidate with its score as the networks give it."""
    model = copy.copy(models[0])
    model.networks_ = [network for each in models for network in each.networks_]
    model.event_cost, model.calibration_ = 0, (1.0, 0.0)
    return model


def detections(model: NetworkAED, frames: Frames) -> list[Event]:
    return model.event_processor(model.hop_length_).push(frames, True)
