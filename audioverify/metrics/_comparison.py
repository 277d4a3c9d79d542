"""The arguments that all event metrics share, checked and turned into arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..core import Event, Label, as_events, check_number, is_background, is_event, is_label, sorted_labels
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
    if isinstance(y_true, Mapping) and isinstance(y_pred, Mapping):
        y_true, y_pred, durations = _align_by_name(y_true, y_pred, durations)
    y_true, y_pred = _per_recording(y_true, "y_true"), _per_recording(y_pred, "y_pred")
    if len(y_true) != len(y_pred):
        raise ValueError(f"y_true and y_pred need one item per recording each, got {len(y_true)} and {len(y_pred)}.")
    durations = _check_durations(durations, len(y_true))
    if background is None and {item if is_label(item) else None for item in y_true} == {0, 1}:
        background = 0  # as the estimators take it
    true, detected = _events(y_true, durations, background, "y_true"), _events(y_pred, durations, background, "y_pred")
    found = {event.label for events in true + detected for event in events} - set(ignore)
    labels = sorted_labels(label for label in found if not is_background(label, background))
    return Comparison(
        _timeline(true, labels),
        _timeline(detected, labels),
        labels,
        Timeline.from_rows([(0, math.inf, 0, index, None) for index in range(len(true))]),
        np.array([math.inf if seconds is None else seconds for seconds in durations]),
        np.zeros(len(true), bool),
    )


def _per_recording(y: Any, name: str) -> list:
    """The items of ``y``. A flat list or a data frame of events is one recording."""
    if hasattr(y, "columns"):
        return [y]
    if isinstance(y, Mapping):
        raise ValueError(f"{name} is a dict by recording, so y_true and y_pred must both be.")
    if is_label(y) or not isinstance(y, Iterable):
        raise ValueError(f"{name} must hold a list of events or a label for each recording, got {y!r}.")
    items = list(y)
    return [items] if not items or is_event(items[0]) else items


def _align_by_name(y_true: Mapping, y_pred: Mapping, durations: Any) -> tuple[list, list, Any]:
    if unknown := [name for name in y_pred if name not in y_true]:
        raise ValueError(f"y_pred has recordings that y_true lacks, such as {unknown[0]!r}.")
    if isinstance(durations, Mapping):
        durations = [durations.get(name) for name in y_true]
    # Lists of detections commonly leave out the recordings in which nothing was found.
    return list(y_true.values()), [y_pred.get(name, []) for name in y_true], durations


def _check_durations(durations: Any, n_recordings: int) -> list[float | None]:
    durations = list(durations) if isinstance(durations, Iterable) else [durations] * n_recordings
    if len(durations) != n_recordings:
        raise ValueError(f"durations needs one number per recording, got {len(durations)} for {n_recordings}.")
    for seconds in durations:
        check_number(seconds, "A duration", at_least=0, optional=True)
    return durations


def _events(y: list, durations: list[float | None], background: Label, name: str) -> list[list[Event]]:
    recordings = []
    for index, (item, duration) in enumerate(zip(y, durations, strict=True)):
        if is_label(item):
            if duration is None and not is_background(item, background):
                raise ValueError(
                    f"{name}[{index}] labels a whole recording as {item!r}; give its length in durations=."
                )
            item = [(0.0, duration or 0.0, item)]
        recordings.append(as_events(item, f"{name}[{index}]"))
    return recordings


def _timeline(recordings: list[list[Event]], labels: list[Label]) -> Timeline:
    codes = {label: code for code, label in enumerate(labels)}
    rows = [
        (onset, offset, codes[label], recording, score)
        for recording, events in enumerate(recordings)
        for onset, offset, label, score in events
        if label in codes
    ]
    return Timeline.from_rows(rows)
