"""The events of a recording, with the time that was searched for them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Event, Label, is_event
from .tables import as_events, read_one_recording

ROUNDING = 0.1  # seconds by which an event may overshoot its recording and merely be clipped

Span = tuple[float, float]


@dataclass(init=False)
class Annotation(Sequence[Event]):
    """The events of a recording of which only a part may have been reviewed.

    Inside the reviewed spans the events are all there is. Outside them only the events are known: models do not learn
    that time as background, and metrics count nothing in it. An annotation is a sequence of its events, and works
    wherever a list of events does.

    Parameters
    ----------
    events : list of (onset, offset, label), or data frame
    reviewed : list of (start, end), optional
        The spans, in seconds, in which every event is marked; by default the whole recording. They may overlap, and
        ``math.inf`` stands for the end of the recording.

    Attributes
    ----------
    events : list of Event
    reviewed : list of (start, end), or None
        In order, with spans that touch joined.

    Examples
    --------
    >>> annotation = Annotation([(1.0, 1.5, "owl")], reviewed=[(0, 63.2)])
    >>> len(annotation), annotation.unreviewed(3600)
    (1, [(63.2, 3600)])
    """

    events: list[Event]
    reviewed: list[Span] | None

    def __init__(self, events: Any, reviewed: Iterable[Sequence[float]] | None = None) -> None:
        self.events = as_events(events)
        self.reviewed = None if reviewed is None else _union(_check_spans(reviewed))
        if reviewed is None and isinstance(events, Annotation):
            self.reviewed = events.reviewed
        if hasattr(events, "columns") and (unknown := read_one_recording(events, "events").unknown):
            self.reviewed = complement([*unknown, *self.unreviewed()])

    def __len__(self) -> int:
        return len(self.events)

    def __getitem__(self, index: Any) -> Any:
        return self.events[index]

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def unreviewed(self, duration: float = math.inf) -> list[Span]:
        """The spans outside ``reviewed``, in a recording that lasts ``duration`` seconds."""
        return [] if self.reviewed is None else complement(self.reviewed, duration)


def complement(spans: Iterable[Span], duration: float = math.inf) -> list[Span]:
    """The time from 0 to ``duration`` that no span covers."""
    times = [0.0, *(min(time, duration) for span in _union(spans) for time in span), duration]
    return [(start, end) for start, end in zip(times[::2], times[1::2], strict=True) if start < end]


def intersection(first: Iterable[Span], second: Iterable[Span]) -> list[Span]:
    """The time that both lists of spans cover."""
    return complement([*complement(first), *complement(second)])


def touching(events: Sequence[Any], others: Sequence[Any]) -> np.ndarray:
    """Marks the events or spans that share some time with any of the others."""
    (onsets, offsets), (starts, ends) = (np.reshape([each[:2] for each in own], (-1, 2)).T for own in (events, others))
    return np.sort(starts).searchsorted(offsets) > np.sort(ends).searchsorted(onsets, "right")


def background_of(annotation: Annotation, duration: float) -> list[Span]:
    """The reviewed time that no event covers."""
    return complement([*annotation.unreviewed(), *((event.onset, event.offset) for event in annotation)], duration)


def fit_to_recording(events: Sequence[Event], duration: float, background: Label, name: str) -> Annotation:
    """An annotation of the sounds alone, merged and clipped to the recording, whose reviewed spans are explicit.

    An event that bears the background's label says that its span was reviewed. Messages call the events ``name``.
    """
    for row, event in enumerate(events):
        if event.offset > duration + ROUNDING:
            raise ValueError(
                f"{name}, event {row}: it ends at {event.offset:g} s, but the recording lasts {duration:g} s."
            )
    reviewed = events.reviewed if isinstance(events, Annotation) and events.reviewed is not None else [(0, duration)]
    spans = [*reviewed, *((event.onset, event.offset) for event in events if event.label == background)]
    sounds = [
        event._replace(onset=min(event.onset, duration), offset=duration) if event.offset > duration else event
        for event in _merged(event for event in events if event.label != background)
    ]
    return Annotation(sounds, [(start, min(end, duration)) for start, end in spans if start < duration])


def _merged(events: Iterable[Event]) -> list[Event]:
    """The events in order of onset. A mark that lies mostly within an earlier one of its class is part of it."""
    result: list[Event] = []
    latest: dict[Label, int] = {}
    for event in sorted(events, key=lambda event: event[:2]):
        earlier = result[latest[event.label]] if event.label in latest else None
        if earlier and earlier.offset > (event.onset + event.offset) / 2:
            band = earlier.band or event.band
            if earlier.band and event.band:
                band = min(earlier.band[0], event.band[0]), max(earlier.band[1], event.band[1])
            result[latest[event.label]] = earlier._replace(offset=max(earlier.offset, event.offset), band=band)
        else:
            latest[event.label] = len(result)
            result.append(event)
    return result


def _check_spans(reviewed: Any) -> list[Span]:
    try:
        spans = [(float(start), float(end)) for start, end in ([reviewed] if is_event(reviewed) else reviewed)]
    except TypeError, ValueError:
        raise ValueError(f"reviewed must be a list of (start, end) in seconds, got {reviewed!r}.") from None
    for start, end in spans:
        if not 0 <= start <= end:
            raise ValueError(f"A reviewed span must have 0 <= start <= end, got ({start:g}, {end:g}).")
    return spans


def _union(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        elif start < end:
            result.append((start, end))
    return result
