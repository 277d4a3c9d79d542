"""Left-right (Bakis) hidden Markov models with Gaussian mixture states."""

from dataclasses import dataclass

import numpy as np

from ..core import Sequences, spans, thread_map
from ._em import Fit, Training, converge, fit_mixture, initial_mixture, maximise
from ._mixtures import Mixtures
from ._recursions import backward, forward, viterbi

_LEAST_PROBABILITY = 1e-4  # of a transition that the topology allows
_TASK_VALUES = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class BakisHMM:
    """A chain of states: it starts in the first, a state stays or moves to the next, and the last stays.

    Attributes
    ----------
    states : Mixtures
        A mixture per state. ``states[i].weights``, ``.means`` and ``.covariances`` are those of state ``i``.
    stay : ndarray of shape (n_states,)
        The probability that each state stays.
    dwell : ndarray of shape (n_states,)
        The mean number of frames that a training sequence spent in each state.
    complete : bool
        Whether a sequence must end in the last state that it can reach.
    """

    states: Mixtures
    stay: np.ndarray
    dwell: np.ndarray
    complete: bool

    def __len__(self) -> int:
        return len(self.stay)

    def __repr__(self) -> str:
        return f"<BakisHMM of {len(self)} states: {repr(self.states)[1:]}"

    @property
    def transitions(self) -> np.ndarray:
        """The transition matrix, of shape (n_states, n_states)."""
        return np.diag(self.stay) + np.diag(1 - self.stay[:-1], k=1)

    def pooled(self) -> Mixtures:
        """The density of a frame whose state is unknown."""
        return self.states.pooled(self.dwell + _LEAST_PROBABILITY)

    def log_likelihoods(self, emissions: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The log-likelihood of each stretch of the states' log densities. Stretches may overlap."""
        emissions, unrecorded = np.ascontiguousarray(emissions), np.empty((0, len(self)), emissions.dtype)

        def score(task: slice) -> np.ndarray:
            return forward(emissions, starts[task], stops[task], *self._log_transitions, self.complete, unrecorded)[0]

        return np.concatenate([np.empty(0), *thread_map(score, self._tasks(starts, stops))])

    def posteriors(self, emissions: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Each state's probability at each frame, its expected stays and moves, and the total log-likelihood."""
        occupancy, starts, stops = np.zeros_like(emissions), bounds[:-1], bounds[1:]

        def smooth(task: slice) -> tuple[np.ndarray, float]:
            stretches = starts[task], stops[task]
            totals, endings = forward(emissions, *stretches, *self._log_transitions, self.complete, occupancy)
            return backward(occupancy, *stretches, endings), totals.sum()

        counts, totals = zip(*thread_map(smooth, self._tasks(starts, stops)), strict=True)
        return occupancy, np.sum(counts, axis=0), float(sum(totals))

    def align(self, values: np.ndarray) -> np.ndarray:
        """The likeliest state of each frame of one sequence."""
        return viterbi(self.states.log_densities(values), *self._log_transitions, self.complete)

    def reestimated(
        self, sequences: Sequences, floor: np.ndarray, noise_densities: np.ndarray | None = None
    ) -> tuple[BakisHMM, float]:
        """One step of Baum-Welch, and the log-likelihood per frame before it.

        ``noise_densities`` is each frame's log density under a fixed model of the background. It is added to the
        density of every state, so the states do not learn the frames that it explains better.
        """
        values = sequences.values
        own = self.states.log_densities(values)
        emissions = own if noise_densities is None else np.logaddexp(own, noise_densities)
        occupancy, (stays, moves), total = self.posteriors(emissions, sequences.bounds)
        dwell = (stays + np.append(len(sequences), moves[:-1])) / len(sequences)
        observed, _ = self.states.expect(
            values, occupancy if noise_densities is None else occupancy * np.exp(own - emissions)
        )
        states = maximise(observed, self.states, floor)
        return BakisHMM(states, _stay_probabilities(stays, moves), dwell, self.complete), total / len(values)

    @property
    def _log_transitions(self) -> tuple[np.ndarray, np.ndarray]:
        return np.log(self.stay), np.log(np.maximum(1 - self.stay, _LEAST_PROBABILITY))

    def _tasks(self, starts: np.ndarray, stops: np.ndarray) -> list[slice]:
        work = int((stops - starts).sum()) * len(self)
        return spans(0, len(starts), max(1, len(starts) // min(16, 1 + work // _TASK_VALUES)))


def fit_hmm(
    sequences: Sequences,
    n_states: int,
    n_components: int,
    training: Training,
    seed: int,
    complete: bool = True,
    noise: Mixtures | None = None,
) -> Fit[BakisHMM]:
    """Train by Baum-Welch [1]_, from a flat start that divides each sequence evenly among the states.

    Given a mixture of the ``noise``, the states learn the sound and not the noise in its gaps.

    References
    ----------
    .. [1] L. R. Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
       Proceedings of the IEEE 77(2), 257-286, 1989. doi:10.1109/5.18626
    """
    values, lengths = sequences.values, sequences.lengths
    if n_states == 1:
        fit = fit_mixture(values, n_components, training, seed)
        model = BakisHMM(fit.model, np.ones(1), lengths.mean(keepdims=True), complete)
        return Fit(model, fit.log_likelihood, fit.n_iter, fit.converged)

    rng = np.random.default_rng(seed)
    positions = np.arange(len(values)) - np.repeat(sequences.bounds[:-1], lengths)
    assigned = positions * np.repeat(np.minimum(lengths, n_states), lengths) // np.repeat(lengths, lengths)
    parts = [values[assigned == state] for state in range(n_states)]
    states = [initial_mixture(part if len(part) else values, n_components, training, rng) for part in parts]
    dwell = np.array([len(part) for part in parts]) / len(sequences)
    stay = _stay_probabilities(np.maximum(dwell - 1, 1), np.ones(n_states))
    start = BakisHMM(Mixtures.stack(states), stay, dwell, complete)
    noise_densities = None if noise is None else noise.log_densities(values)
    return converge(lambda model: model.reestimated(sequences, training.floor, noise_densities), start, training)


def _stay_probabilities(stays: np.ndarray, moves: np.ndarray) -> np.ndarray:
    stay = np.clip((stays + 1e-10) / (stays + moves + 2e-10), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    stay[-1] = 1.0
    return stay
