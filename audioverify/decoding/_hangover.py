"""The hangover rule, from a decision per frame to events: join, then drop."""

import math
from dataclasses import dataclass

import numpy as np

from ..core import Event, Frames, Label, Processor, check_number, count_hops, timed
from ._base import EventFinder

_GAP_HOPS, _DURATION_HOPS = 3, 5


class HangoverSmoother(EventFinder):
    """Turn decisions per frame into events: join those of a class that are close, then drop the short ones.

    Zero for both parameters merges neighbouring frames and no more.

    Parameters
    ----------
    min_gap : float, optional
        Detections of a class that are less than this many seconds apart are joined. The default is 3 hops, and does
        not join what a decoder found as two events.
    min_duration : float, optional
        Events shorter than this many seconds are dropped. The default is 5 hops.

    Examples
    --------
    >>> from audioverify import Frames
    >>> rows = [[0, 1]] * 4 + [[0, -1]] * 2 + [[0, 3]] * 4 + [[0, -1]] * 5 + [[0, 9]]
    >>> scores = Frames.from_hop(rows, 0.1, columns=["background", "glass"], background="background")
    >>> HangoverSmoother().predict([scores])[0]
    [Event(onset=0.0, offset=1.0, label='glass', score=2.0)]
    """

    def __init__(self, *, min_gap: float | None = None, min_duration: float | None = None) -> None:
        self.min_gap = min_gap
        self.min_duration = min_duration

    def _check_parameters(self) -> None:
        check_number(self.min_gap, "min_gap", at_least=0, optional=True)
        check_number(self.min_duration, "min_duration", at_least=0, optional=True)

    def event_processor(self, hop_length: float | None) -> Processor:
        hop = timed(hop_length)
        min_gap = _GAP_HOPS * hop if self.min_gap is None else self.min_gap
        min_duration = _DURATION_HOPS * hop if self.min_duration is None else self.min_duration
        return Joiner(hop, min_gap, min_duration, respect_starts=not self.min_gap)


@dataclass(slots=True)
class _Run:
    """Frames decided as one class, counted from the start of the recording."""

    label: Label
    first: int
    onset: float
    stop: int = 0
    offset: float = 0.0
    margin: float = 0.0
    n_decided: int = 0

    def as_event(self) -> Event:
        return Event(self.onset, self.offset, self.label, self.margin / self.n_decided)


class Joiner:
    """A processor from score frames to events in order of onset: it joins close runs, then drops short ones."""

    def __init__(
        self, hop_length: float, min_gap: float = 0.0, min_duration: float = 0.0, respect_starts: bool = True
    ) -> None:
        self._min_gap, self._min_length = count_hops(min_gap, hop_length), count_hops(min_duration, hop_length)
        self._respect_starts = respect_starts
        self.delay = (self._min_length + (self._min_gap - 1 if self._min_length > 1 else 0)) * hop_length
        self.linger = max(0.0, self._min_gap * hop_length - self.delay)  # how much longer an end can take to show
        self._position = 0
        self._runs: list[_Run] = []  # those not yet handed on
        self._open: dict[int, _Run] = {}  # per class, the run that may still grow

    @property
    def ongoing(self) -> list[Event]:
        """The events that are certain to be reported, as far as they have come."""
        return [run.as_event() for run in self._runs if run.stop - run.first >= self._min_length]

    def push(self, block: Frames, last: bool) -> list[Event]:
        if len(block):
            self._extend(block)
        self._open = {
            column: run for column, run in self._open.items() if not last and self._position - run.stop < self._min_gap
        }
        growing = min((run.first for run in self._open.values()), default=math.inf)
        ended = [run for run in self._runs if run.first < growing]
        del self._runs[: len(ended)]
        return [run.as_event() for run in ended if run.stop - run.first >= self._min_length]

    def _extend(self, block: Frames) -> None:
        values, edges, background = block.values, block.edges, block.background_column()
        decisions = values.argmax(axis=1)
        decisions[block.silent] = background
        starts = block.starts if self._respect_starts and block.starts is not None else np.zeros(len(block), bool)
        changes = (decisions[1:] != decisions[:-1]) | starts[1:]
        bounds = np.concatenate([[0], changes.nonzero()[0] + 1, [len(block)]])
        margins = values[np.arange(len(block)), decisions] - values[:, background]
        totals = np.add.reduceat(margins, bounds[:-1], dtype=np.float64).tolist()
        frames, times = (bounds + self._position).tolist(), edges[bounds].tolist()
        for index, (column, is_start) in enumerate(
            zip(decisions[bounds[:-1]].tolist(), starts[bounds[:-1]].tolist(), strict=True)
        ):
            if column == background:
                continue
            run = self._open.get(column)
            if run is None or is_start or frames[index] - run.stop >= self._min_gap:
                run = self._open[column] = _Run(block.columns[column], frames[index], times[index])
                self._runs.append(run)
            run.stop, run.offset = frames[index + 1], times[index + 1]
            run.margin += totals[index]
            run.n_decided += frames[index + 1] - frames[index]
        self._position += len(block)
