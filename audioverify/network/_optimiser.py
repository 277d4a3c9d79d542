"""Training a network in a few hundred steps: Muon for the hidden matrices, and Adam for the rest."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ._trunk import Network

_HIDDEN = ("filters", "projection", "layers")
_RATE, _ADAM_SHARE, _MOMENTUM, _DECAY = 0.02, 0.02, 0.9, 0.02
_WARM_UP, _COOL_DOWN = 15, 0.7  # steps, and a share of all steps


def train(start: Network, batches: Iterable[tuple[np.ndarray, np.ndarray]], n_steps: int) -> Network:
    """A copy of a network after a step on each of so many batches of inputs and true states."""
    network = Network(**{name: array.copy() for name, array in vars(start).items()})
    momenta, squares = ({name: np.zeros_like(array) for name, array in vars(start).items()} for _ in range(2))
    for step, batch in zip(range(n_steps), batches, strict=False):
        rate = _RATE * min(1, (step + 1) / _WARM_UP, (1 - step / n_steps) / _COOL_DOWN)
        for name, gradient in vars(network.gradient(*batch)).items():
            weights = getattr(network, name)
            momentum = momenta[name] = _MOMENTUM * momenta[name] + gradient
            if name in _HIDDEN:
                weights -= rate * (_orthogonalised(gradient + _MOMENTUM * momentum) + _DECAY * weights)
            else:
                squares[name] += max(0.01, 1 / (step + 1)) * (gradient**2 - squares[name])
                weights -= _ADAM_SHARE * rate * momentum / (np.sqrt(squares[name]) + 1e-6)
    return network


def _orthogonalised(matrices: np.ndarray) -> np.ndarray:
    """Newton-Schulz steps push all singular values towards 1, so that rare directions learn as fast as common ones."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return _orthogonalised(matrices.swapaxes(-1, -2)).swapaxes(-1, -2)
    matrices = matrices / (np.linalg.norm(matrices, axis=(-2, -1), keepdims=True) + 1e-12)
    for _ in range(4):
        gram = matrices @ matrices.swapaxes(-1, -2)
        matrices = 3.4445 * matrices + (2.0315 * (gram @ gram) - 4.775 * gram) @ matrices
    return matrices
