"""A small convolutional network that gives each frame's probability of each state.

Filters slide over frequency and are pooled, which tolerates shifts of pitch. Residual layers then reach ever further
over time.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._layers import PATCH_BANDS, PATCH_HOP, PATCH_SIZE, POOL, convolve, convolve_gradient, patches, pool, pool_gradient

N_BANDS = 48
_N_FILTERS, _WIDTH = 32, 64
_N_PLACES = (N_BANDS - PATCH_BANDS) // PATCH_HOP + 1
_N_POOLED = -(-_N_PLACES // POOL)
_SHIFTS = np.array([(-1, 0, 1), (-2, 0, 2), (-4, 0, 4), (-8, 0, 8), (-12, 0, 12), (-48, -24, 0)])  # of each layer
FRAMES_BEFORE, FRAMES_AFTER = 1 - int(_SHIFTS[:, 0].sum()), 1 + int(_SHIFTS[:, -1].sum())
_LEAST_LOGIT = -30.0


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The weights. Inputs have shape (n_frames, 2, N_BANDS): the rise above the noise floor, and the log power."""

    filters: np.ndarray
    projection: np.ndarray
    layers: np.ndarray
    biases: np.ndarray  # of the projection, then of each layer
    output: np.ndarray
    output_bias: np.ndarray

    @classmethod
    def random(cls, n_states: int, rng: np.random.Generator) -> Network:
        def normal(gain: float, *shape: int) -> np.ndarray:
            return rng.normal(0, gain / np.sqrt(shape[-2]), shape).astype(np.float32)

        return cls(
            normal(1.0, PATCH_SIZE, _N_FILTERS),
            normal(0.7, _N_POOLED * _N_FILTERS, _WIDTH),
            normal(0.35, len(_SHIFTS), _WIDTH, 3 * _WIDTH),
            np.zeros((1 + len(_SHIFTS), _WIDTH), np.float32),
            normal(0.1, _WIDTH, n_states),
            np.zeros(n_states, np.float32),
        )

    def __repr__(self) -> str:
        return f"<Network of {sum(array.size for array in vars(self).values()):,} weights>"

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """Of shape (n_states, n_frames)."""
        return self._forward(inputs, 1)[0]

    def gradient(self, inputs: np.ndarray, states: np.ndarray) -> Network:
        """The gradient of the summed cross-entropy, for true ``states`` of shape (n_frames, n_crops)."""
        stride = states.shape[1]
        errors, patch_rows, responses, pooled, hidden, added = self._forward(inputs.reshape(-1, 2, N_BANDS), stride)
        errors[states.ravel(), np.arange(states.size)] -= 1
        of_layers, of_biases = np.empty_like(self.layers), np.zeros_like(self.biases)
        gradient = errors.T @ self.output.T
        for index in reversed(range(len(_SHIFTS))):
            of_taps = np.zeros((states.size, 3 * _WIDTH), gradient.dtype)
            shifts = _SHIFTS[index] * stride
            convolve_gradient(added[index], shifts, gradient, of_taps.reshape(-1, 3, _WIDTH), of_biases[index + 1])
            np.matmul(hidden[index].T, of_taps, out=of_layers[index])
            gradient += of_taps @ self.layers[index].T
        gradient *= hidden[0] > 0
        of_biases[0] = gradient.sum(axis=0)
        pool_gradient(responses, pooled, (gradient @ self.projection.T).reshape(pooled.shape))
        of_filters = patch_rows.T @ responses.reshape(-1, _N_FILTERS)
        of_projection = pooled.reshape(states.size, -1).T @ gradient
        return Network(of_filters, of_projection, of_layers, of_biases, (errors @ hidden[-1]).T, errors.sum(axis=1))

    def _forward(self, inputs: np.ndarray, stride: int) -> tuple[Any, ...]:
        """The probabilities, then all that the gradient needs."""
        n_rows = len(inputs)
        patch_rows = np.empty((n_rows * _N_PLACES, PATCH_SIZE), inputs.dtype)
        patches(inputs, stride, patch_rows.reshape(n_rows, _N_PLACES, PATCH_SIZE))
        responses = (patch_rows @ self.filters).reshape(n_rows, _N_PLACES, _N_FILTERS)
        pooled = np.zeros((n_rows, _N_POOLED, _N_FILTERS), inputs.dtype)
        pool(responses, pooled)
        hidden, added = [np.maximum(pooled.reshape(n_rows, -1) @ self.projection + self.biases[0], 0)], []
        for weights, bias, shifts in zip(self.layers, self.biases[1:], _SHIFTS * stride, strict=True):
            added.append(np.empty_like(hidden[0]))
            convolve((hidden[-1] @ weights).reshape(n_rows, 3, _WIDTH), shifts, bias, added[-1])
            hidden.append(hidden[-1] + added[-1])
        logits = self.output.T @ hidden[-1].T + self.output_bias[:, None]
        odds = np.exp(np.maximum(logits - logits.max(axis=0), _LEAST_LOGIT))
        return odds / odds.sum(axis=0), patch_rows, responses, pooled, hidden, added
