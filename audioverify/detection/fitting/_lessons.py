"""What each training recording teaches, and how the networks revise what the labels left open."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core import Event, Frames, Label, runs_of
from ...labels import Annotation, Span, Targets, background_of, complement
from ...models import onset_order
from ...network import SUSTAINED_SECONDS, NetworkAED
from ._reading import Excerpt
from ._warnings import warn

_CLIP_MARGINS = 3.0  # seconds around a false alarm, at most, in a clip that was fed back
_LEAST_EXPECTED = 4  # events that an unmarked rest would hold at the pace of the marks, before it is in doubt
_LEAST_FOUND, _LEAST_PACE = 3, 0.1  # a rest is full of the sound with so many events, at this share of that pace
_LEAST_LEARNT = 10  # with so many there is no doubt left, and they become examples
_SURE, _LIKELY, _POSSIBLE = 0.6, 0.25, 0.05  # scores


@dataclass(frozen=True, eq=False)
class Lesson:
    """The features of a recording with what is known of it.

    Attributes
    ----------
    annotation : Annotation
        Its reviewed spans are explicit.
    rest : (start, end) or None
        The time after the last mark of a plain event list, unless it is known that the marking did not stop early.
    tags : frozenset
        The labels that were given without times.
    is_searched : bool
        Whether the events are only the first guesses of a search.
    is_typical : bool
        Whether its background is as the site usually sounds, and not a clip that was picked for being a false alarm.
    """

    frames: Frames
    annotation: Annotation
    rest: Span | None = None
    tags: frozenset[Label] = frozenset()
    is_searched: bool = False
    is_typical: bool = True

    def background(self) -> list[Span]:
        """The time that is known to hold no event, without digital silence."""
        edges = self.frames.edges
        silences = edges[runs_of(self.frames.silent)]
        return background_of(hidden(self.annotation, list(map(tuple, silences.tolist()))), edges[-1])


def make_lessons(
    excerpts: Sequence[Excerpt],
    annotations: Sequence[Annotation],
    is_searched: Sequence[bool],
    targets: Targets,
    longest_event: float,
    has_typical: bool = False,
) -> list[Lesson]:
    """A lesson for each recording.

    Background clips that are about as short as events count as fed back, if there is longer background here or, as
    ``has_typical`` says, was before.
    """
    lessons = []
    for index, (excerpt, annotation) in enumerate(zip(excerpts, annotations, strict=True)):
        tags = targets.tags(index)
        lesson = Lesson(excerpt.frames, excerpt.inward(annotation), None, tags, is_searched[index], not tags)
        lessons.append(_doubting_rest(lesson) if isinstance(targets.items[index], list) else lesson)
    longest = max((lesson.frames.duration for lesson in lessons if lesson.is_typical), default=0)
    limit = min(2 * longest_event + _CLIP_MARGINS, math.inf if has_typical else 0.75 * longest)
    return [
        replace(lesson, is_typical=False) if not lesson.annotation and lesson.frames.duration < limit else lesson
        for lesson in lessons
    ]


def hidden(annotation: Annotation, spans: Sequence[Span], events: Sequence[Event] = ()) -> Annotation:
    """An annotation in which these spans and events are unknown time."""
    reviewed, dropped = complement([*annotation.unreviewed(), *spans, *(event[:2] for event in events)]), set(events)
    return Annotation([event for event in annotation if event not in dropped], reviewed)


def touching(events: Sequence[Event], spans: Sequence[Any]) -> list[bool]:
    """Whether each event shares some time with any of the spans, which may be events too."""
    (onsets, offsets), (starts, ends) = (np.reshape([each[:2] for each in own], (-1, 2)).T for own in (events, spans))
    return (np.sort(starts).searchsorted(offsets) > np.sort(ends).searchsorted(onsets, "right")).tolist()


def candidates(model: NetworkAED, frames: Frames, network: int | None = None) -> list[Event]:
    """All that a model or one of its networks detects at no cost, with uncalibrated scores."""
    model = copy.copy(model)
    model.networks_ = model.networks_ if network is None else [model.networks_[network]]
    model.event_cost, model.calibration_ = 0, (1.0, 0.0)
    return model.event_processor(model.hop_length_).push(frames, True)


def revise(lessons: Sequence[Lesson], model: NetworkAED) -> list[Lesson]:
    """The lessons after a trained model has listened to the time that their labels left open."""
    return [_revised(lesson, model, f"X[{index}]") for index, lesson in enumerate(lessons)]


def heard_again(lesson: Lesson, model: NetworkAED) -> Lesson:
    """A short clip of one known class, such as a confirmed detection, with the model's best place for the sound."""
    if len(lesson.tags) != 1 or lesson.tags <= set(model.sustained_) or lesson.frames.duration > SUSTAINED_SECONDS:
        return lesson
    found = [event for event in candidates(model, lesson.frames) if event.label in lesson.tags]
    best = max(found, key=score_of, default=None)
    if best is None or score_of(best) < _POSSIBLE:
        return lesson
    possible = [event[:2] for event in found if event is not best and score_of(event) >= _POSSIBLE]
    annotation = Annotation([Event(*best[:3])], complement(possible, lesson.frames.edges[-1]))
    return replace(lesson, annotation=annotation, is_searched=False)


def _revised(lesson: Lesson, model: NetworkAED, name: str) -> Lesson:
    if lesson.is_searched:
        found = [event for event in candidates(model, lesson.frames) if event.label in lesson.tags]
        return replace(lesson, annotation=_with_found(lesson.annotation, found, lesson.frames.edges[-1]))
    if lesson.rest is None:
        return lesson
    (start, end), marks = lesson.rest, lesson.annotation
    found = [event for event in candidates(model, lesson.frames) if event.onset >= start]
    n_sure = sum(score_of(event) >= _SURE for event in found)
    if n_sure < max(_LEAST_FOUND, _LEAST_PACE * len(marks) * (end - start) / start):
        return replace(lesson, annotation=Annotation(marks.events, [*(marks.reviewed or []), lesson.rest]), rest=None)
    warn(
        f"The marking of {name} seems to have stopped early: {n_sure} more such sounds follow its last mark, and are "
        "not learnt as background. To say what was reviewed, give Annotation(events, reviewed=[(start, end)])."
    )
    return replace(lesson, annotation=_with_found(marks, found, end)) if n_sure >= _LEAST_LEARNT else lesson


def settled(lesson: Lesson, excerpt: Excerpt, given: Annotation) -> Annotation:
    """What was learnt from a recording, in its own time. ``given`` is what the labels and the search said."""
    if not (lesson.tags or lesson.rest):
        return given
    events = []
    for event in lesson.annotation:
        onset, offset = excerpt.outward(event.onset, event.offset)
        events.append(event._replace(onset=onset, offset=offset))
    return Annotation(events, excerpt.outward_spans(lesson.annotation.reviewed or []))


def score_of(event: Event) -> float:
    return event.score or 0.0


def _doubting_rest(lesson: Lesson) -> Lesson:
    """A lesson from a plain event list, with its rest set aside if that is far longer than the marks lie apart."""
    marks, end = lesson.annotation, float(lesson.frames.edges[-1])
    last = max((event.offset for event in marks), default=0)
    first = marks[0].onset if len(marks) > 2 else 0  # one or two marks set no pace, so the time before them counts
    if not 0 < last < end or len(marks) * (end - last) < _LEAST_EXPECTED * (last - first):
        return lesson
    return replace(lesson, annotation=hidden(marks, [(last, end)]), rest=(last, end))


def _with_found(annotation: Annotation, found: list[Event], duration: float) -> Annotation:
    """Sure detections join the events, and possible ones are unknown time. All else is background."""
    new = set()
    for label in {event.label for event in found}:
        known, own = ([event for event in events if event.label == label] for events in (annotation, found))
        least = _SURE if known else min(max(_LIKELY, *map(score_of, own)), _SURE)  # the label says that it is there
        new |= {
            event
            for event, is_known in zip(own, touching(own, known), strict=True)
            if score_of(event) >= least and not is_known
        }
    possible = [event[:2] for event in found if score_of(event) >= _POSSIBLE and event not in new]
    events = sorted([*annotation, *(Event(*event[:3]) for event in new)], key=onset_order)
    return Annotation(events, complement(possible, duration))
