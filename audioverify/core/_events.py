"""Events, and the forms in which users give them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

BACKGROUND = "background"

Label = Any  # a string, a number or a bool
Band = tuple[float, float]  # the lowest and the highest frequency, in Hz


class _EventFields(NamedTuple):
    onset: float
    offset: float
    label: Label
    score: float | None = None


class Event(_EventFields):
    """A labelled stretch of a recording.

    An event unpacks to ``(onset, offset, label, score)`` and compares like that tuple, whatever its band. Plain
    ``(onset, offset, label)`` tuples are accepted wherever events are.

    Parameters
    ----------
    onset, offset : float
        The start and the end, in seconds.
    label : str, number or bool
        The class.
    score : float, optional
        How sure a detection is. :class:`EventDetector` gives the probability that it is right, and the Gaussian
        models give the mean margin by which its class beat the background.
    band : (float, float), optional
        The lowest and the highest frequency of the sound, in Hz.

    Examples
    --------
    >>> Event(3.2, 4.0, "glass")
    Event(onset=3.2, offset=4.0, label='glass', score=None)
    >>> Event(3.2, 4.0, "owl", band=(300, 900)).band
    (300.0, 900.0)
    """

    _band: Band | None = None

    def __new__(
        cls, onset: float, offset: float, label: Label, score: float | None = None, *, band: Band | None = None
    ) -> Self:
        event = tuple.__new__(cls, (onset, offset, label, score))
        if band is not None:
            event._band = _checked_band(band)
        return event

    if TYPE_CHECKING:

        def __init__(
            self, onset: float, offset: float, label: Label, score: float | None = None, *, band: Band | None = None
        ) -> None: ...

    @property
    def band(self) -> Band | None:
        """The lowest and the highest frequency in Hz, or None if they are not known."""
        return self._band

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | ({"band": self.band} if self.band else {})

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)

    __replace__ = _replace

    def __repr__(self) -> str:
        return f"Event({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


def _checked_band(band: Any) -> Band:
    try:
        low, high = map(float, band)
    except TypeError, ValueError:
        low = high = math.nan
    if not 0 <= low < high < math.inf:
        raise ValueError(f"its band must be (low, high) in Hz, with 0 <= low < high, got {band!r}.")
    return low, high


def is_background(label: Label, background: Label = None) -> bool:
    """Whether ``label`` is the class named by ``background``: by default "background" in any letter case."""
    if background is None:
        return isinstance(label, str) and label.lower() == BACKGROUND
    return bool(label == background)


def is_label(item: object) -> bool:
    """Whether an item of ``y`` labels a whole recording, as opposed to listing its events."""
    return isinstance(item, (str, bytes, int, float, np.generic))


def is_event(item: object) -> bool:
    """Whether an item of a list is one event, as opposed to a list of them."""
    return isinstance(item, (tuple, list, np.ndarray)) and len(item) > 0 and is_label(item[0])


def plain_label(label: Label) -> Label:
    """A label as a Python value, where it is one of NumPy's."""
    return label.item() if isinstance(label, np.generic) else label


def sorted_labels(labels: Iterable[Label]) -> list[Label]:
    """Each label once, as a plain Python value: numbers in order, then strings."""
    return sorted(set(map(plain_label, labels)), key=lambda label: (isinstance(label, str), label))


def as_event(row: Any) -> Event:
    """One checked event. The caller adds to a message where the row came from."""
    if type(row) in (Event, tuple) and 3 <= len(row) <= 4:  # plain values, which are usual, need no conversion
        onset, offset, label, score = row[0], row[1], row[2], row[3] if len(row) == 4 else None
        is_plain = type(onset) is type(offset) is float and type(label) is str
        if is_plain and (score is None or type(score) is float) and 0 <= onset <= offset < math.inf:
            return row if type(row) is Event else tuple.__new__(Event, (onset, offset, label, score))
    try:
        fields: Any = row if len(row) == 4 else (*row, None)
        onset, offset, label, score = fields
        band = getattr(row, "band", None)
        event = Event(float(onset), float(offset), label, None if score is None else float(score), band=band)
    except TypeError, ValueError:
        event = None
    if event is None or is_label(row):
        raise ValueError(f"expected (onset, offset, label) with times in seconds, got {row!r}.")
    if not 0 <= event.onset <= event.offset < math.inf:
        backwards = event.offset < event.onset
        cause = "its offset is before its onset" if backwards else "times must be finite and not negative"
        raise ValueError(f"{cause} (onset {event.onset}, offset {event.offset}).")
    if not is_label(label) or label != label:
        raise ValueError(f"its label must be a string or a number, got {label!r}.")
    return event
