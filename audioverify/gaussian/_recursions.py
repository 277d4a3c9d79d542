"""The recursions of left-right HMMs. They see only a matrix of log emissions, and work in logarithms.

A chain starts in its first state, and at each frame stays or moves one on; ``log_stay`` and ``log_move`` have an item
per state. A ``complete`` path ends in the last state, or as far on as a short sequence gets; others end anywhere.
"""

import math

import numpy as np

from ..core import kernel

_NEGLIGIBLE = 35.0  # nats by which one path may trail another and still add to it
_LARGEST_FACTOR = 150.0  # 5 nats


@kernel
def forward(
    emissions: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    log_stay: np.ndarray,
    log_move: np.ndarray,
    complete: bool,
    moved: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihood of each stretch of frames, and the probability that it ends in each state.

    Unless ``moved`` is empty it receives, per frame and state, the probability of having just moved there.

    A state's forward probability is ``factor * exp(alpha)``. Adding two paths then needs no logarithm, and since each
    state has its own ``alpha``, none underflows however far it trails the others.
    """
    n_states = len(log_stay)
    totals, endings = np.zeros(len(starts)), np.zeros((len(starts), n_states))
    alpha, factor = np.empty(n_states), np.empty(n_states)
    for item in range(len(starts)):
        start, length = starts[item], stops[item] - starts[item]
        if length == 0:
            continue
        alpha[:], factor[:] = -np.inf, 1.0
        alpha[0] = emissions[start, 0]
        for frame in range(start + 1, start + length):
            for state in range(min(n_states - 1, frame - start), 0, -1):
                stay, move = alpha[state] + log_stay[state], alpha[state - 1] + log_move[state - 1]
                odds = math.exp(-abs(stay - move)) if abs(stay - move) < _NEGLIGIBLE else 0.0
                arriving = factor[state - 1] * (1.0 if move > stay else odds)
                factor[state] = factor[state] * (odds if move > stay else 1.0) + arriving
                alpha[state] = max(stay, move) + emissions[frame, state]
                if len(moved):
                    moved[frame, state] = arriving / factor[state]
                if factor[state] > _LARGEST_FACTOR:
                    alpha[state] += math.log(factor[state])
                    factor[state] = 1.0
            alpha[0] += log_stay[0] + emissions[frame, 0]
        for state in range(n_states):
            alpha[state] += math.log(factor[state])
        reached = min(n_states, length)
        first, peak, total = reached - 1 if complete else 0, -np.inf, 0.0
        for state in range(first, reached):
            peak = max(peak, alpha[state])
        for state in range(first, reached):
            endings[item, state] = math.exp(alpha[state] - peak)
            total += endings[item, state]
        for state in range(first, reached):
            endings[item, state] /= total
        totals[item] = peak + math.log(total)
    return totals, endings


@kernel
def backward(moved: np.ndarray, starts: np.ndarray, stops: np.ndarray, endings: np.ndarray) -> np.ndarray:
    """Turn ``moved`` into the probability of each state at each frame. Returns the expected stays and moves.

    Walking back along the forward pass's own choices needs no second pass over the emissions, and cannot underflow.
    """
    n_states = moved.shape[1]
    counts = np.zeros((2, n_states))
    for item in range(len(starts)):
        posterior = endings[item].copy()
        for frame in range(stops[item] - 1, starts[item] - 1, -1):
            for state in range(n_states):
                share = posterior[state] if posterior[state] > 1e-12 else 0.0
                arrived = share * moved[frame, state]
                moved[frame, state], posterior[state] = share, share - arrived
                if frame > starts[item]:
                    counts[0, state] += share - arrived
                    if state:
                        posterior[state - 1] += arrived
                        counts[1, state - 1] += arrived
    return counts


@kernel
def viterbi(emissions: np.ndarray, log_stay: np.ndarray, log_move: np.ndarray, complete: bool) -> np.ndarray:
    """The likeliest state of each frame of one sequence."""
    n_frames, n_states = emissions.shape
    moved, path = np.zeros((n_frames, n_states), np.bool_), np.zeros(n_frames, np.int64)
    best = np.full(n_states, -np.inf)
    best[0] = 0.0
    for frame in range(1, n_frames):
        for state in range(n_states - 1, -1, -1):
            stay, move = best[state] + log_stay[state], best[state - 1] + log_move[state - 1] if state else -np.inf
            moved[frame, state] = move > stay
            best[state] = max(stay, move) + emissions[frame, state]
    state = min(n_states, n_frames) - 1 if complete else int(best.argmax())
    for frame in range(n_frames - 1, -1, -1):
        path[frame] = state
        state -= moved[frame, state]
    return path
