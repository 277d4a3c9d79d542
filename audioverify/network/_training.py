"""Training a network in a few hundred steps: the loss, then Muon for the hidden matrices and Adam for the rest."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from ..labels import PRESENT, UNKNOWN
from ._trunk import HIDDEN_MATRICES, Network

LEARNING_RATE = 0.025
_ADAM_SHARE = 0.02  # of the learning rate
_MOMENTUM, _WEIGHT_DECAY = 0.9, 0.05
_WARM_UP = 15  # steps over which the learning rate rises
_COOL_DOWN = 0.7  # the share of all steps over which it falls to zero
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # the quintic's coefficients
FOREGROUND_WEIGHT = 0.3  # with more, the foreground takes so much of a small network that the classes lose


def train(
    start: Network,
    batches: Callable[[Network, int], Iterable[tuple[np.ndarray, np.ndarray]]],
    n_steps: int,
    learning_rate: float = LEARNING_RATE,
    on_step: Callable[[], Any] | None = None,
) -> Network:
    """A copy of a network after so many steps. ``batches(network, n_steps)`` gives inputs and true tracks for each."""
    network = Network(start.architecture, {name: array.copy() for name, array in start.weights.items()})
    momenta, squares = ({name: np.zeros_like(array) for name, array in start.weights.items()} for _ in range(2))
    for step, (inputs, tracks) in enumerate(batches(network, n_steps)):
        rate = learning_rate * min(1, (step + 1) / _WARM_UP, (1 - step / n_steps) / _COOL_DOWN)
        for name, gradient in network.gradient(inputs, partial(cross_entropy_gradient, tracks)).items():
            weights = network.weights[name]
            momentum = momenta[name] = _MOMENTUM * momenta[name] + gradient
            if name in HIDDEN_MATRICES:
                weights -= rate * (_orthogonalised(gradient + _MOMENTUM * momentum) + _WEIGHT_DECAY * weights)
            else:
                squares[name] += max(0.01, 1 / (step + 1)) * (gradient**2 - squares[name])
                weights -= _ADAM_SHARE * rate * momentum / (np.sqrt(squares[name]) + 1e-6)
        if on_step is not None:
            on_step()
    return network


def _orthogonalised(matrices: np.ndarray) -> np.ndarray:
    """Newton-Schulz steps push all singular values towards 1, so that rare directions learn as fast as common ones."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return _orthogonalised(matrices.swapaxes(-1, -2)).swapaxes(-1, -2)
    first, third, fifth = _NEWTON_SCHULZ
    matrices = matrices / (np.linalg.norm(matrices, axis=(-2, -1), keepdims=True) + 1e-12)
    for _ in range(4):
        gram = matrices @ matrices.swapaxes(-1, -2)
        matrices = first * matrices + (fifth * (gram @ gram) + third * gram) @ matrices
    return matrices


def cross_entropy_gradient(tracks: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The derivatives of the binary cross-entropy, summed over the frames and tracks that are not unknown.

    The last track is the foreground, which weighs less than a class.
    """
    tracks = tracks.reshape(logits.shape)
    gradient = (expit(logits) - (tracks == PRESENT)) * (tracks != UNKNOWN)
    gradient[:, -1] *= FOREGROUND_WEIGHT
    return gradient
