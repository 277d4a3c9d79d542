"""The network detector of model format 1, which can predict but no longer be trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ..core import Chain, Frames, Label, Processor, Sliding, check_number, timed
from ..decoding import EventScorer, LoopDecoder, StateChain, setting_for
from ._estimator import NetworkAED
from ._inputs import NoiseFloor
from ._trunk import run_networks


@dataclass(frozen=True)
class StateHead:
    """One softmax over the background and the states of all classes."""

    states_per_class: int
    frames_per_state: int  # at least
    longest_cost: int  # frames; a longer class pays no more to enter
    least_logit: float  # below the largest

    def __call__(self, logits: list[np.ndarray]) -> np.ndarray:
        bounded = (np.maximum(each - each.max(axis=1, keepdims=True), self.least_logit) for each in logits)
        return np.log(sum(softmax(each, axis=1) for each in bounded) / np.float32(len(logits)))


class Format1Network(NetworkAED):
    """A :class:`NetworkAED` as release 0.1 trained it.

    The log probabilities of its states are the emissions of a Viterbi decoder, whose margins are the scores. Entering a
    class costs ``event_cost`` nats for each frame of its usual duration. A clone is a ``NetworkAED`` of today.
    """

    head_: StateHead

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        """Refuse to train."""
        raise ValueError("A network from a model file of format 1 only predicts. Fit a clone of it.")

    def set_params(self, **params: Any) -> Self:
        """Set parameters."""
        if isinstance(params.get("event_cost"), Mapping):
            raise ValueError("A detector from a model file of format 1 takes one event_cost for all its classes.")
        return super().set_params(**params)

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from log mel bands, ``hop_length`` seconds apart, to a margin per class."""
        emissions = Sliding(self._log_probabilities, hop_length, *self.networks_[0].architecture.context)
        return Chain([NoiseFloor(self.scaling_), emissions, self._viterbi(timed(hop_length))])

    event_processor = EventScorer.event_processor

    def _log_probabilities(self, inputs: Frames) -> Frames:
        return inputs.with_values(run_networks(self.networks_, inputs.values, self.head_), ())

    def _viterbi(self, hop_length: float) -> LoopDecoder:
        check_number(self.event_cost, "For a model of format 1, event_cost", at_least=0)
        head, cost = self.head_, setting_for(None, self.event_cost, None)
        classes: list[Label] = self.classes_.tolist()
        states = np.arange(head.states_per_class).repeat(head.frames_per_state)
        chains = [
            StateChain.free(
                1 + head.states_per_class * code + states, cost * min(seconds / hop_length, head.longest_cost)
            )
            for code, seconds in enumerate(self.durations_.values())
        ]
        background = classes.index(self.background_)
        chains.insert(background, StateChain.free([0]))
        return LoopDecoder(chains, tuple(classes), background, hop_length, self.max_delay)

    def __sklearn_clone__(self) -> NetworkAED:
        return NetworkAED(**self.get_params())
