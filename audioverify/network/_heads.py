"""What the networks' logits mean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from ..core import Label
from ..models import LoopDecoder, StateChain


@dataclass(frozen=True)
class SigmoidHead:
    """An independent probability for each class, from the networks' mean logit."""

    def __call__(self, logits: Sequence[np.ndarray]) -> np.ndarray:
        return expit(np.add.reduce(logits) / np.float32(len(logits)))


@dataclass(frozen=True)
class StateHead:
    """One softmax over the background and the states of all classes, as networks of model format 1 have it.

    Its log probabilities are the emissions of a Viterbi decoder, whose margins are the scores.
    """

    states_per_class: int
    frames_per_state: int  # at least
    longest_cost: int  # frames; a longer class pays no more to enter
    least_logit: float  # below the largest

    def __call__(self, logits: Sequence[np.ndarray]) -> np.ndarray:
        bounded = (np.maximum(each - each.max(axis=1, keepdims=True), self.least_logit) for each in logits)
        return np.log(sum(softmax(each, axis=1) for each in bounded) / np.float32(len(logits)))

    def decoder(
        self, classes: list[Label], durations: dict[Label, float], hop_length: float, cost: float, max_delay: float
    ) -> LoopDecoder:
        """The decoder, in which entering a class costs so many nats for each frame of its usual duration."""
        states = np.arange(self.states_per_class).repeat(self.frames_per_state)
        chains = [
            StateChain.free(
                1 + self.states_per_class * code + states, cost * min(seconds / hop_length, self.longest_cost)
            )
            for code, seconds in enumerate(durations.values())
        ]
        background = next(index for index, label in enumerate(classes) if label not in durations)
        chains.insert(background, StateChain.free([0]))
        return LoopDecoder(chains, tuple(classes), background, hop_length, max_delay)
