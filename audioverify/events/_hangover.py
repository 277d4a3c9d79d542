"""The hangover rule: join, then drop."""

from ..core import Joiner, Processor, check_number, timed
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
