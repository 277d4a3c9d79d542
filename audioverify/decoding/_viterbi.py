"""Viterbi decoding of an endless stream over a loop of background and event models, and with it least durations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core import Chain, Frames, Label, Processor, check_number, count_hops, kernel, timed
from ._base import EventFinder
from ._hangover import Joiner

_LOOK_AHEAD = 0.75  # seconds beyond the longer constraint
_IMPOSSIBLE = -1e8  # nats; finite, so that some path always remains
_WIDEST_MARGIN = 1e4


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


@dataclass(frozen=True, eq=False)
class StateChain:
    """One class in the loop: its states in order, each with its column of emissions and its transitions."""

    columns: np.ndarray
    log_stay: np.ndarray
    log_move: np.ndarray  # the last state moves out of the class
    cost: float = 0.0  # of entering

    @classmethod
    def free(cls, columns: Sequence[int] | np.ndarray, cost: float = 0.0) -> StateChain:
        """States that each last a frame or more, with no length preferred."""
        return cls(np.array(columns, np.int64), np.zeros(len(columns)), np.zeros(len(columns)), cost)


class LoopDecoder:
    """A processor from log emissions, whatever model made them, to a score per class.

    A class's score at a frame is the margin of the best path through that class over the best through the background,
    so the largest score follows the Viterbi path. Frames are decided in fixed steps once ``lag`` more have been seen:
    delay and memory are bounded, and the sizes of the blocks do not matter. An event goes on through digital silence
    of less than ``dropout`` seconds.
    """

    def __init__(
        self,
        chains: Sequence[StateChain],
        classes: tuple[Label, ...],
        background: int,
        hop_length: float,
        delay: float,
        dropout: float = 0.05,
    ) -> None:
        self._classes, self._background = classes, background
        n_frames = max(2, int(delay / hop_length + 1e-6))
        self._step = max(1, n_frames // 5)
        self._lag = n_frames - self._step
        self.delay = n_frames * hop_length
        self._bounds = np.cumsum([0, *(len(chain.columns) for chain in chains)])
        self._columns = np.concatenate([chain.columns for chain in chains])
        self._log_stay = np.concatenate([chain.log_stay for chain in chains])
        self._log_move = np.concatenate([chain.log_move for chain in chains])
        self._costs = np.array([chain.cost for chain in chains], float)
        tolls = np.where(np.arange(len(chains)) == background, 0, self._costs + 1e-3) * min(1, hop_length / dropout)
        self._hushed = -np.repeat(tolls, np.diff(self._bounds))  # each state's emission in digital silence
        self._alpha = np.full(len(self._columns), -np.inf)  # the best path to each state at the last decided frame
        self._alpha[self._bounds[background + 1] - 1] = 0.0
        self._held: list[Frames] = []

    def push(self, block: Frames, last: bool) -> Frames:
        held = Frames.join([*self._held, block])
        # One frame is kept back, so that a step is decided alike whether or not the end is known yet.
        ready = len(held) if last else max(0, len(held) - self._lag - 1) // self._step * self._step
        scores, starts = np.empty((ready, len(self._classes)), np.float32), np.zeros(ready, bool)
        if ready:
            loop = (
                self._bounds,
                self._columns,
                self._log_stay,
                self._log_move,
                self._costs,
                self._hushed,
                self._background,
            )
            emissions = np.ascontiguousarray(held.values, np.float32)
            _decode(
                emissions, np.ascontiguousarray(held.silent), *loop, self._step, self._lag, self._alpha, scores, starts
            )
        self._held = [held[ready:]]
        silent = held.silent[:ready].copy()
        silent[silent] = scores[silent].argmax(axis=1) == self._background  # a dropout within an event is part of it
        return Frames(scores, held[:ready].grid, self._classes, silent, self._background, starts)


@kernel
def _decode(
    emissions: np.ndarray,
    silent: np.ndarray,
    bounds: np.ndarray,
    columns: np.ndarray,
    log_stay: np.ndarray,
    log_move: np.ndarray,
    costs: np.ndarray,
    hushed: np.ndarray,
    background: int,
    step: int,
    lag: int,
    alpha: np.ndarray,
    scores: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Per step, a backward pass from the end of the lag meets the forward pass, which carries ``alpha`` on."""
    n_states, n_classes = len(columns), len(costs)
    ending = np.full(n_states, _IMPOSSIBLE)
    for state in range(bounds[background], bounds[background + 1]):
        ending[state] = 0.0
    for chain in range(n_classes):
        ending[bounds[chain + 1] - 1] = 0.0
    betas, ahead, best = np.empty((step + 1, n_states)), np.zeros(n_states + 1), np.empty(n_classes)

    for first in range(0, len(scores), step):
        horizon = min(first + step + lag, len(emissions))
        beta = betas[min(step, horizon - 1 - first)]
        for state in range(n_states):
            beta[state] = ending[state] if first + step + lag >= len(emissions) else 0.0
        for frame in range(horizon - 1, first, -1):
            for state in range(n_states):
                ahead[state] = beta[state] + (hushed[state] if silent[frame] else emissions[frame, columns[state]])
            beta, entering = betas[min(step, frame - 1 - first)], -np.inf
            for state in range(n_states):
                beta[state] = max(ahead[state] + log_stay[state], ahead[state + 1] + log_move[state])
            for chain in range(n_classes):
                entering = max(entering, ahead[bounds[chain]] - costs[chain])
            for chain in range(n_classes):
                state = bounds[chain + 1] - 1
                beta[state] = max(ahead[state] + log_stay[state], entering + log_move[state])

        winner, winning_state = background, 0
        for frame in range(first, min(first + step, len(scores))):
            beta, leaving, top = betas[frame - first], -np.inf, -np.inf
            for chain in range(n_classes):
                leaving = max(leaving, alpha[bounds[chain + 1] - 1] + log_move[bounds[chain + 1] - 1])
            for chain in range(n_classes):
                best[chain] = -np.inf
                for state in range(bounds[chain + 1] - 1, bounds[chain] - 1, -1):
                    is_first = state == bounds[chain]
                    stay = alpha[state] + log_stay[state]
                    move = leaving - costs[chain] if is_first else alpha[state - 1] + log_move[state - 1]
                    alpha[state] = max(stay, move) + (
                        hushed[state] if silent[frame] else emissions[frame, columns[state]]
                    )
                    best[chain] = max(best[chain], alpha[state] + beta[state])
                    if best[chain] > top:
                        top, winner, winning_state = best[chain], chain, state
                        starts[frame] = is_first and move > stay + 1e-6 and chain != background
            for chain in range(n_classes):
                scores[frame, chain] = max(best[chain], top - _WIDEST_MARGIN) - max(
                    best[background], top - _WIDEST_MARGIN
                )

        # An event that was reported stands. After background all paths live on: a faint event may yet prove itself.
        reference = alpha[winning_state]
        for state in range(n_states):
            is_alive = winner == background or bounds[winner] <= state < bounds[winner + 1]
            alpha[state] = alpha[state] - reference if is_alive else -np.inf
