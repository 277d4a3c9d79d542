"""The true and the detected events of many recordings, as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core import Event, Label, as_events, check_number, is_background, is_event, is_label, sorted_labels


class Timeline(NamedTuple):
    """Events as columns, in the order given. ``label`` and ``recording`` are indices."""

    onset: np.ndarray
    offset: np.ndarray
    label: np.ndarray
    recording: np.ndarray

    def where(self, keep: np.ndarray) -> Timeline:
        return Timeline(*(column[keep] for column in self))

    def track(self, n_labels: int) -> np.ndarray:
        """A number that events share when they have the same recording and class."""
        return self.recording * n_labels + self.label


class Comparison(NamedTuple):
    """Both sides of an evaluation, with the labels that their indices stand for."""

    true: Timeline
    detected: Timeline
    labels: list[Label]
    durations: list[float | None]


def compare(y_true: Any, y_pred: Any, durations: Any, background: Label, ignore: Iterable[Label] = ()) -> Comparison:
    """Check the arguments that all event metrics share, and leave out the background and the ignored classes."""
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
    return Comparison(_timeline(true, labels), _timeline(detected, labels), labels, durations)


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


def instants(group: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Keys that sort by group and then by time, as complex numbers do, so that one search serves all groups."""
    keys = group.astype(complex)
    keys.imag = time
    return keys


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
        (onset, offset, codes[label], recording)
        for recording, events in enumerate(recordings)
        for onset, offset, label, _ in events
        if label in codes
    ]
    onset, offset, label, recording = np.array(rows, float).reshape(-1, 4).T
    return Timeline(onset, offset, label.astype(np.intp), recording.astype(np.intp))
