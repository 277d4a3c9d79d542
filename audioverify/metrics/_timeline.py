"""The events of many recordings as arrays, and the arithmetic of intervals on them.

Events are compared within groups: either a recording, or a track, which is one class in one recording.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from ..core import Label

Group = Literal["recording", "track"]

_MAX_CLASSES = 2**24


class Timeline(NamedTuple):
    """Events as columns. ``label`` and ``recording`` are indices, and ``score`` is NaN where there is none."""

    onset: np.ndarray
    offset: np.ndarray
    label: np.ndarray
    recording: np.ndarray
    score: np.ndarray

    @classmethod
    def from_events(cls, recordings: Sequence[Sequence[tuple]], labels: Sequence[Label]) -> Timeline:
        """The events of each recording that bear one of the labels, in the order given."""
        fields = list(chain.from_iterable(chain.from_iterable(recordings)))
        onset, offset, score = (np.array(fields[field::4], float) for field in (0, 1, 3))
        codes = {label: code for code, label in enumerate(labels)}
        label = np.array([codes.get(label, -1) for label in fields[2::4]], np.int64)
        recording = np.repeat(np.arange(len(recordings), dtype=np.int64), list(map(len, recordings)))
        return cls(onset, offset, label, recording, score).where(label >= 0)

    @classmethod
    def join(cls, *parts: Timeline) -> Timeline:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, keep: np.ndarray) -> Timeline:
        return Timeline(*(column[keep] for column in self))

    @property
    def size(self) -> int:
        return len(self.onset)

    @property
    def length(self) -> np.ndarray:
        return self.offset - self.onset

    @property
    def centre(self) -> np.ndarray:
        return (self.onset + self.offset) / 2

    @property
    def track(self) -> np.ndarray:
        return self.recording * _MAX_CLASSES + self.label

    def keys(self, time: np.ndarray, by: Group) -> np.ndarray:
        """Keys that sort by group and then by time, as complex numbers do, so that one search serves all groups."""
        keys = getattr(self, by).astype(complex)
        keys.imag = time
        return keys


def touches(events: Timeline, others: Timeline, by: Group) -> np.ndarray:
    """Whether each of ``events`` shares a moment with any of the ``others`` in its group."""
    begun = np.sort(others.keys(others.onset, by)).searchsorted(events.keys(events.offset, by), "right")
    ended = np.sort(others.keys(others.offset, by)).searchsorted(events.keys(events.onset, by), "left")
    return begun > ended


def onsets_within(events: Timeline, others: Timeline, by: Group) -> tuple[np.ndarray, np.ndarray]:
    """The indices ``i, j`` of all pairs in a group where ``others[j]`` begins within ``events[i]``, ends included."""
    onsets = others.keys(others.onset, by)
    order = np.argsort(onsets)
    first = onsets[order].searchsorted(events.keys(events.onset, by), "left")
    stop = onsets[order].searchsorted(events.keys(events.offset, by), "right")
    counts = stop - first
    i = np.repeat(np.arange(events.size), counts)
    return i, order[np.arange(len(i)) + np.repeat(stop - counts.cumsum(), counts)]


def intersections(events: Timeline, others: Timeline, by: Group) -> tuple[np.ndarray, np.ndarray, Timeline]:
    """The indices ``i, j`` of all pairs in a group that share a moment, and the part of ``events[i]`` that they share.

    Of two intervals that touch, one begins within the other. So the cost follows the number of such pairs.
    """
    (i, j), (other_j, other_i) = onsets_within(events, others, by), onsets_within(others, events, by)
    is_new = events.onset[other_i] > others.onset[other_j]
    i, j = np.concatenate([i, other_i[is_new]]), np.concatenate([j, other_j[is_new]])
    own = events.where(i)
    onset, offset = np.maximum(own.onset, others.onset[j]), np.minimum(own.offset, others.offset[j])
    return i, j, own._replace(onset=onset, offset=offset)


def disjoint(events: Timeline) -> Timeline:
    """The time that each track's events cover, in pieces that share none. Each has the best score that covers it."""
    edges = np.unique(np.concatenate([events.keys(time, "track") for time in (events.onset, events.offset)]))
    recording, label = np.divmod(edges.real[:-1].astype(np.int64), _MAX_CLASSES)
    pieces = Timeline(edges.imag[:-1], edges.imag[1:], label, recording, np.full(len(label), -np.inf))
    i, piece = onsets_within(events, pieces, "track")
    is_inside = pieces.onset[piece] < events.offset[i]
    np.fmax.at(pieces.score, piece[is_inside], events.score[i[is_inside]])
    return Timeline.join(pieces.where(np.unique(piece[is_inside])), events.where(events.length == 0))


def count_at_least(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of the scores reach each threshold."""
    return len(scores) - np.sort(scores).searchsorted(thresholds)
