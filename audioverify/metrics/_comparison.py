"""The arguments that all event metrics share, checked and turned into arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core import Label, sorted_labels
from ..labels import is_timed, labels_in
from ._items import find_sounds, reviewed_spans
from ._recordings import pair_recordings
from ._timeline import Timeline, touches

_UNMEASURED_CLIP = 1.0  # the seconds that a labelled clip weighs if its duration is not given


@dataclass(frozen=True)
class Comparison:
    """The truth and the detections of some recordings.

    A labelled clip has one true event over all of it for each of its classes, and the detections of such a class
    are one detection over all of it. So every metric counts the clip as found once, wherever its sound is.
    """

    true: Timeline
    detected: Timeline
    labels: list[Label]  # what the timelines' indices stand for
    reviewed: Timeline  # the spans in which the truth is complete; they may run on past the end of a recording
    durations: np.ndarray  # infinite where not given
    is_clip: np.ndarray  # marks the recordings whose truth has no times

    @cached_property
    def is_judged(self) -> np.ndarray:
        """Marks the detections whose middle lies in known time. The others can be right, but are never wrong."""
        middles = self.detected._replace(onset=self.detected.centre, offset=self.detected.centre)
        return touches(middles, self.reviewed, "recording") | touches(middles, self.true, "track")

    def hours(self) -> float:
        """The reviewed time, in which false alarms are counted."""
        ends = self.durations[self.reviewed.recording]
        seconds = np.sum(np.minimum(self.reviewed.offset, ends) - np.minimum(self.reviewed.onset, ends))
        if seconds == math.inf or not self.durations.any():
            raise ValueError("durations must give the seconds of every recording, and add up to more than 0.")
        return float(seconds) / 3600

    def per_hour(self, counts: Any) -> Any:
        """Counts of false alarms as rates. Where nothing was reviewed, there are none."""
        return counts / (self.hours() or 1)


def compare(
    y_true: Any, y_pred: Any, durations: Any, background: Label, *, ignore: Iterable[Label] = (), scored: bool = False
) -> Comparison:
    """Check both sides, and leave out the background and the ignored classes. ``scored`` demands detections' scores."""
    y_true, y_pred, durations, names = pair_recordings(y_true, y_pred, durations)
    sounds = find_sounds(y_true, y_pred, background)

    true, detected, reviewed = [], [], []
    for truth, prediction, duration, name in zip(y_true, y_pred, durations, names, strict=True):
        true_events, detections = _events(truth, duration), _events(prediction, duration)
        if scored:
            _check_scores(detections, sounds, name)
        if not is_timed(truth):
            detections = _once_per_clip(detections, true_events)
        elif duration is None and not is_timed(prediction) and not sounds.isdisjoint(labels_in(prediction)):
            raise ValueError(f"y_pred[{name!r}] labels a whole recording; give its length in durations=.")
        true.append(true_events)
        detected.append(detections)
        reviewed.append([(*span, None, None) for span in reviewed_spans(truth, sounds)])

    labels = sorted_labels(sounds.difference(ignore))
    return Comparison(
        true=Timeline.from_events(true, labels),
        detected=Timeline.from_events(detected, labels),
        labels=labels,
        reviewed=Timeline.from_events(reviewed, [None]),
        durations=np.array([math.inf if seconds is None else seconds for seconds in durations]),
        is_clip=np.array([not is_timed(item) for item in y_true]),
    )


def _events(item: Any, duration: float | None) -> Sequence[tuple]:
    """An item's events. A label without times is one event over the whole recording."""
    if is_timed(item):
        return item
    return [(0.0, duration or _UNMEASURED_CLIP, label, None) for label in sorted_labels(labels_in(item))]


def _once_per_clip(detections: Sequence[tuple], tags: Sequence[tuple]) -> Sequence[tuple]:
    """The detections of each of a clip's classes as one, which covers the clip and has their best score."""
    for onset, offset, label, _ in tags:
        if scores := [event[3] or 0.0 for event in detections if event[2] == label]:
            detections = [*(event for event in detections if event[2] != label), (onset, offset, label, max(scores))]
    return detections


def _check_scores(detections: Sequence[tuple], sounds: set[Label], name: Any) -> None:
    for index, (_, _, label, score) in enumerate(detections):
        if (score is None or not math.isfinite(score)) and label in sounds:
            raise ValueError(
                f"y_pred[{name!r}], event {index}: its score must be a finite number, got {score}. "
                "This metric ranks detections of the form (onset, offset, label, score)."
            )
