"""From any form of ``y`` to what it says about each class at each moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..core import Label, frames_within, is_label, plain_label, sorted_labels
from ._annotation import Annotation, background_of, fit_to_recording
from ._background import find_background
from ._items import check_items, is_timed, labels_in

PRESENT, ABSENT, UNKNOWN = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Targets:
    """A checked ``y``.

    Attributes
    ----------
    items : sequence
        For each recording a label, a frozenset of labels, a list of ``Event`` or an ``Annotation``.
        It is an array if all are labels.
    classes : ndarray
        The sorted labels, the background among them.
    background : int or None
        The index of the background in ``classes``, or None if nothing says which it is.
    """

    items: Sequence[Any]
    classes: np.ndarray
    background: int | None

    @property
    def has_events(self) -> bool:
        """Whether any item is more than one label."""
        return not isinstance(self.items, np.ndarray)

    @property
    def background_label(self) -> Label:
        """The background class, or None if nothing says which it is."""
        return None if self.background is None else self.classes.tolist()[self.background]

    def is_timed(self, index: int) -> bool:
        """Whether a recording has a list of events or an ``Annotation``, as opposed to labels without times."""
        return is_timed(self.items[index])

    def tags(self, index: int) -> frozenset[Label]:
        """The sounds that are somewhere in a recording, at times that are not given."""
        labels = () if self.is_timed(index) else labels_in(self.items[index])
        return frozenset(map(plain_label, labels)) - {self.background_label}

    def annotation(self, index: int, duration: float) -> Annotation:
        """The timed sounds of a recording, merged and clipped to it, with explicit reviewed spans.

        A background recording is reviewed throughout, and one with tags nowhere.
        """
        if self.is_timed(index):
            return fit_to_recording(self.items[index], duration, self.background_label, f"y[{index}]")
        return Annotation([], [] if self.tags(index) else [(0, duration)])

    def tracks(self, index: int, edges: np.ndarray) -> np.ndarray:
        """``PRESENT``, ``ABSENT`` or ``UNKNOWN`` for each frame of a recording and each of ``classes``.

        Frame ``i`` lasts from ``edges[i]`` to ``edges[i + 1]`` seconds, and every event gets at least one. A tagged
        sound is unknown throughout, since it may be anywhere. The background is present where all sounds are absent,
        and absent where any is present.
        """
        labels, tags = self.classes.tolist(), self.tags(index)
        annotation = self.annotation(index, float(edges[-1]))
        tracks = np.full((len(edges) - 1, len(labels)), UNKNOWN, np.int8)
        if tags:
            tracks[:, [label not in tags for label in labels]] = ABSENT
        middles = (edges[:-1] + edges[1:]) / 2
        for first, stop in middles.searchsorted(annotation.reviewed or []):
            tracks[first:stop] = ABSENT
        for event in annotation:
            if event.offset >= edges[0]:
                tracks[frames_within(edges, event.onset, event.offset), labels.index(event.label)] = PRESENT
        if self.background is not None:
            sounds = np.delete(tracks, self.background, axis=1)
            is_known = [(sounds == PRESENT).any(axis=1), (sounds == ABSENT).all(axis=1)]
            tracks[:, self.background] = np.select(is_known, [ABSENT, PRESENT], UNKNOWN)
        return tracks

    def segments(self, index: int, duration: float) -> list[tuple[float, float, int]]:
        """The onset, offset and class index of each event of a recording, and of the known background between them.

        A tag counts as an event that lasts the whole recording.
        """
        labels, annotation = self.classes.tolist(), self.annotation(index, duration)
        found = [(0.0, duration, labels.index(label)) for label in self.tags(index)]
        found += [(event.onset, event.offset, labels.index(event.label)) for event in annotation]
        if self.background is not None:
            found += [(start, end, self.background) for start, end in background_of(annotation, duration)]
        return sorted(found)


def check_targets(y: Any, n_recordings: int, background: Label = None) -> Targets:
    """Check ``y``, and find its classes and which of them is the background."""
    if getattr(y, "shape", ())[1:] == (1,):
        y = column_or_1d(y, warn=not hasattr(y, "columns"))
    items: Any = check_items(y)
    if len(items) != n_recordings:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_recordings} and {len(items)}.")
    background = find_background(items, background)
    if all(map(is_label, items)):
        labels = sorted_labels(set(items))
        if _is_mixed(labels):
            raise ValueError(f"y mixes strings and numbers as labels: {labels}.")
        items = np.array(items, y.dtype if isinstance(y, np.ndarray) else None)
        if items.dtype.kind == "f":
            check_classification_targets(items)
        classes = np.unique(items)
    else:
        labels = sorted_labels({label for item in items for label in labels_in(item)} | {background} - {None})
        classes = np.array(labels, object if _is_mixed(labels) else None)
    if background is not None and background not in labels:
        raise ValueError(f"background={background!r} is not among the classes in y, {labels}.")
    return Targets(items, classes, None if background is None else labels.index(background))


def check_detection_targets(y: Any, n_recordings: int, background: Label = None) -> Targets:
    """Check a ``y`` that must have both events and background."""
    targets = check_targets(y, n_recordings, background)
    labels = targets.classes.tolist()
    hint = "If this is a fold of cross-validation on clips that are sorted by class, pass cv=StratifiedKFold(...)."
    if targets.background is None:
        raise ValueError(
            f'y has no background, only {labels}. Add recordings without events, labelled "background", '
            "or name the class that is the background with background=. For an EventDetector, "
            f'background="background" says that all the labels are sounds to find. {hint}'
        )
    if len(labels) < 2:
        raise ValueError(
            "y has only one class, the background. Add clips or annotations of the sound to find; "
            f"without any, use OneClassGMMVerifier. {hint}"
        )
    return targets


def _is_mixed(labels: list[Label]) -> bool:
    return len({isinstance(label, str) for label in labels}) > 1
