"""Duration constraints on scores, by Viterbi decoding."""

from ..core import Chain, Frames, Joiner, Processor, check_number, count_hops, timed
from ..models import LoopDecoder, StateChain
from ._base import EventFinder

_LOOK_AHEAD = 0.75  # seconds beyond the longer constraint


class DurationDecoder(EventFinder):
    """Turn scores per frame into the events that gather the most evidence, given how long they must be.

    Where :class:`HangoverSmoother` looks only at decisions, this weighs the scores: strong evidence bridges a weak
    stretch, and a faint blip does not pay its cost. An event is as long as its evidence lasts.

    Parameters
    ----------
    min_duration : float, default=0.2
        The shortest event, in seconds.
    min_gap : float, default=0.5
        The shortest background between two events, in seconds. One class may follow another at once.
    event_cost : float, default=0.2
        The evidence that an event must bring: its margin over the background, summed over time in seconds.

    Examples
    --------
    >>> from audioverify import Frames
    >>> rows = [[0, 5]] * 4 + [[0, -1]] * 2 + [[0, 5]] * 4 + [[0, -9]] * 10 + [[0, 1]] + [[0, -9]] * 5
    >>> scores = Frames.from_hop(rows, 0.1, columns=["background", "glass"], background="background")
    >>> [event[:3] for event in DurationDecoder().predict([scores])[0]]
    [(0.0, 1.0, 'glass')]
    """

    def __init__(self, *, min_duration: float = 0.2, min_gap: float = 0.5, event_cost: float = 0.2) -> None:
        self.min_duration = min_duration
        self.min_gap = min_gap
        self.event_cost = event_cost

    def _check_parameters(self) -> None:
        check_number(self.min_duration, "min_duration", at_least=0, at_most=60)
        check_number(self.min_gap, "min_gap", at_least=0, at_most=60)
        check_number(self.event_cost, "event_cost", at_least=0)

    def event_processor(self, hop_length: float | None) -> Processor:
        hop = timed(hop_length)
        decoder = _ScoreDecoder(hop, self.min_duration, self.min_gap, self.event_cost / hop)
        return Chain([decoder, Joiner(hop, min_duration=self.min_duration)])


class _ScoreDecoder:
    """The loop decoder over the classes of the first block: a least duration is a chain of that many like states."""

    def __init__(self, hop_length: float, min_duration: float, min_gap: float, cost: float) -> None:
        self._hop_length, self._min_duration, self._min_gap, self._cost = hop_length, min_duration, min_gap, cost
        self.delay = max(min_duration, min_gap) + _LOOK_AHEAD
        self._decoder: LoopDecoder | None = None

    def push(self, block: Frames, last: bool) -> Frames:
        if self._decoder is None:
            background = block.background_column()
            chains = [
                StateChain.free([column] * count_hops(self._min_gap, self._hop_length))
                if column == background
                else StateChain.free([column] * count_hops(self._min_duration, self._hop_length), self._cost)
                for column in range(len(block.columns))
            ]
            self._decoder = LoopDecoder(
                chains, block.columns, background, self._hop_length, self.delay, max(self._min_gap, self._hop_length)
            )
        return self._decoder.push(block, last)
