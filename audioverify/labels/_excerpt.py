"""The training material of a detector, from the first stage of its fit to the last: a list of excerpts."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core import Event, Frames, Label, frames_within, runs_of
from ._annotation import Annotation, Span, background_of, complement, intersection
from ._targets import ABSENT, Targets

LEAST_BACKGROUND = 8  # frames, from which the noise of a recording can be estimated


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The features of a training recording, or of one stretch of it, with what is known of them.

    All times are seconds from the start of the recording.

    Attributes
    ----------
    frames : Frames
    annotation : Annotation
        A class is present in its events, absent in the rest of the reviewed spans, and unknown elsewhere.
    typical : list of (start, end)
        The time in which the background is as the site usually sounds, so that false alarms may be counted there.
    groups : dict
        For each event that has the same waveform as others, a name that they share.
    kept_power : float
        The share of a clip's power that is left at the rate of analysis.
    fingerprint : str
        A hash of the recording, by which a later round knows it again.
    index : int or None
        The place of the recording in ``X``, or None if it is from an earlier round.
    """

    frames: Frames
    annotation: Annotation
    typical: Sequence[Span] = ()
    groups: Mapping[Event, str] = field(default_factory=dict)
    kept_power: float = 1.0
    fingerprint: str = ""
    index: int | None = None

    @functools.cached_property
    def span(self) -> Span:
        """The time that the frames cover."""
        start, end = self.frames.edges[[0, -1]].tolist()
        return start, end

    @functools.cached_property
    def is_background(self) -> np.ndarray:
        """Marks the frames that are known to hold no event, and are not digital silence."""
        labels = list({event.label for event in self.annotation}) or [None]
        return (self.tracks(labels) == ABSENT).all(axis=1) & ~self.frames.silent

    @property
    def is_on_site(self) -> bool:
        """Whether it was recorded at the site, as its known background shows. If not, its events are isolated clips."""
        return bool(self.is_background.sum() >= LEAST_BACKGROUND)

    def tracks(self, sounds: Sequence[Label]) -> np.ndarray:
        """``PRESENT``, ``ABSENT`` or ``UNKNOWN`` for each frame and each of ``sounds``."""
        return Targets([self.annotation], np.array(sounds, object), None).tracks(0, self.frames.edges)

    def background(self) -> list[Span]:
        """The time that is known to hold no event, without digital silence."""
        silences = self.frames.edges[runs_of(self.frames.silent)].tolist()
        return intersection(background_of(self.annotation, self.span[1]), complement(map(tuple, silences)))

    def frames_in(self, span: Sequence[Any]) -> Frames:
        """The frames of a span or of an event."""
        return self.frames[frames_within(self.frames.edges, span[0], span[1])]

    def hiding(self, spans: Sequence[Span] = (), events: Sequence[Event] = ()) -> Excerpt:
        """The excerpt with these events, and the background in these spans, as unknown time."""
        hidden, known = set(events), complement([*spans, *(event[:2] for event in events)])
        kept = [event for event in self.annotation if event not in hidden]
        return replace(self, annotation=Annotation(kept, intersection(self.annotation.reviewed or [], known)))

    def cropped(self) -> Excerpt:
        """The excerpt without the labels that lie outside its frames. An event that loses most of itself is unknown."""
        (start, end), events, lost = self.span, [], []
        for event in self.annotation:
            onset, offset = max(event.onset, start), min(event.offset, end)
            if offset - onset >= min(event.offset - event.onset, end - start) / 2:
                events.append(event._replace(onset=onset, offset=offset))
            else:
                lost.append(event[:2])
        reviewed = intersection(intersection(self.annotation.reviewed or [], [self.span]), complement(lost))
        return replace(self, annotation=Annotation(events, reviewed), typical=intersection(self.typical, reviewed))
