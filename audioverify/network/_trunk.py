"""A small convolutional network that gives logits for each frame.

Filters slide over frequency and are pooled, which tolerates shifts of pitch. Residual layers of dilated convolutions
then reach ever further over time.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import spans, thread_map
from ._layers import convolve, convolve_gradient
lazy from ._filters import LANES, POOL, filter_and_pool, filter_gradient

Weights = dict[str, np.ndarray]
HIDDEN_MATRICES = ("filters", "projection", "layers")
_BLOCK_FRAMES = 1024


@dataclass(frozen=True)
class Architecture:
    """The shape of a network.

    Attributes
    ----------
    n_bands : int
        The bands of the input.
    patch_bands, patch_hop : int
        The bands that a filter covers, and those from one of its places to the next.
    patch_shifts : tuple of int
        The frames, counted from the current one, whose rise above the noise floor a filter sees.
    centring : float
        The share of a patch's mean level that is subtracted. With 1 a filter sees only the local shape.
    n_filters, pool : int
        The filters, and the neighbouring places of which the largest response is kept.
    width : int
        The channels of each layer over time.
    shifts : tuple of (int, int, int)
        For each such layer, the three frames that it combines.
    """

    n_bands: int = 48
    patch_bands: int = 6
    patch_hop: int = 2
    patch_shifts: tuple[int, ...] = (0, -1, 1)
    centring: float = 0.7
    n_filters: int = 32
    pool: int = 4
    width: int = 64
    shifts: tuple[tuple[int, int, int], ...] = ((-1, 0, 1), (-2, 0, 2), (-4, 0, 4), (-8, 0, 8))

    @property
    def n_places(self) -> int:
        return (self.n_bands - self.patch_bands) // self.patch_hop + 1

    @property
    def n_pooled(self) -> int:
        return -(-self.n_places // self.pool)

    @property
    def patch_size(self) -> int:
        return (len(self.patch_shifts) + 1) * self.patch_bands + 1

    @property
    def context(self) -> tuple[int, int]:
        """How many frames before and after a frame its logits depend on."""
        layers = (self.patch_shifts, *self.shifts)
        return -sum(map(min, layers)), sum(map(max, layers))

    @functools.cached_property
    def places(self) -> np.ndarray:
        """The first band of each place, with a row per pool. The last place fills up the last pool."""
        numbers = np.arange(self.n_pooled * self.pool).reshape(-1, self.pool)
        return np.minimum(numbers, self.n_places - 1) * self.patch_hop

    @functools.cached_property
    def taps(self) -> np.ndarray:
        """For each weight of a filter, the frame and the column of its input: rises at each shift, then levels."""
        sources = [*((shift, 0) for shift in self.patch_shifts), (0, self.n_bands)]
        return np.array([(shift, first + band) for shift, first in sources for band in range(self.patch_bands)])

    def centred(self, filters: np.ndarray) -> np.ndarray:
        """The filters that give on plain levels what these give on centred ones. Gradients go back the same way."""
        result, levels = filters.copy(), slice(-1 - self.patch_bands, -1)
        result[levels] -= self.centring * filters[levels].mean(axis=0)
        return result

    def shapes(self, n_outputs: int) -> dict[str, tuple[int, ...]]:
        """The shape of each array of weights. The biases are the projection's, then each layer's."""
        return {
            "filters": (self.patch_size, self.n_filters),
            "projection": (self.n_pooled * self.n_filters, self.width),
            "layers": (len(self.shifts), self.width, 3 * self.width),
            "biases": (1 + len(self.shifts), self.width),
            "output": (self.width, n_outputs),
            "output_bias": (n_outputs,),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """An architecture with its weights. Inputs have shape (n_frames, 2, n_bands)."""

    architecture: Architecture
    weights: Weights

    def __post_init__(self) -> None:
        shapes = {name: array.shape for name, array in self.weights.items()}
        if shapes != self.architecture.shapes(len(self.weights["output_bias"])):  # the kernels check no bounds
            raise ValueError(f"Weights of the shapes {shapes} do not fit {self.architecture}.")
        if self.architecture.pool != POOL or self.architecture.n_filters % LANES:
            raise ValueError(f"A network needs pools of {POOL} and a multiple of {LANES} filters: {self.architecture}.")

    @classmethod
    def random(cls, architecture: Architecture, n_outputs: int, rng: np.random.Generator) -> Network:
        """An untrained network, whose activations keep a variance of about 1."""
        gains = {"filters": 1.0, "projection": 0.7, "layers": 0.35, "output": 0.1}
        weights = {
            name: rng.normal(0, gains[name] / np.sqrt(shape[-2]), shape) if name in gains else np.zeros(shape)
            for name, shape in architecture.shapes(n_outputs).items()
        }
        weights["output_bias"] -= 1  # most frames are background
        return cls(architecture, {name: array.astype(np.float32) for name, array in weights.items()})

    def with_outputs(self, names: list[Any], new_names: list[Any]) -> Network:
        """The network with its outputs in another order. One that is new starts as the mean of the others."""
        names = names[: len(self.weights["output_bias"])]  # a stored network may lack the last, the foreground
        picks = np.array([[name == new for new in new_names] for name in names], np.float32)
        picks[:, ~picks.any(axis=0)] = 1 / len(names)
        outputs = {name: self.weights[name] @ picks for name in ("output", "output_bias")}
        return Network(self.architecture, self.weights | outputs)

    def __repr__(self) -> str:
        return f"<Network of {sum(array.size for array in self.weights.values()):,} weights>"

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        """Of shape (n_frames, n_outputs)."""
        return self._forward(inputs.reshape(len(inputs), 2 * self.architecture.n_bands), 1)[0]

    def gradient(self, inputs: np.ndarray, loss_gradient: Callable[[np.ndarray], np.ndarray]) -> Weights:
        """The gradient of a loss by backpropagation, for inputs of shape (n_frames, n_crops, 2, n_bands).

        ``loss_gradient`` maps logits of shape (n_frames * n_crops, n_outputs) to the loss's derivatives by them.
        """
        shape, weights, stride = self.architecture, self.weights, inputs.shape[1]
        inputs = inputs.reshape(-1, 2 * shape.n_bands)
        logits, pooled, won, hidden, added = self._forward(inputs, stride)
        errors = loss_gradient(logits)
        of_layers, of_biases = np.empty_like(weights["layers"]), np.zeros_like(weights["biases"])
        gradient = np.dot(errors, weights["output"].T)
        for index, shifts in reversed(list(enumerate(np.array(shape.shifts) * stride))):
            of_taps = np.zeros((len(logits), 3, shape.width), gradient.dtype)
            convolve_gradient(added[index], shifts, gradient, of_taps, of_biases[index + 1])
            np.matmul(hidden[index].T, of_taps.reshape(len(logits), -1), out=of_layers[index])
            gradient += of_taps.reshape(len(logits), -1) @ weights["layers"][index].T
        gradient *= hidden[0] > 0
        of_biases[0] = gradient.sum(axis=0)
        of_pooled, of_filters = gradient @ weights["projection"].T, np.zeros_like(weights["filters"])
        of_pooled *= pooled > 0
        filter_gradient(inputs, shape.taps * (stride, 1), shape.places, won, of_pooled, of_filters)
        return {
            "filters": shape.centred(of_filters),
            "projection": pooled.T @ gradient,
            "layers": of_layers,
            "biases": of_biases,
            "output": hidden[-1].T @ errors,
            "output_bias": errors.sum(axis=0),
        }

    def _forward(self, inputs: np.ndarray, stride: int) -> tuple[Any, ...]:
        """The logits, then all that the gradient needs."""
        shape, weights, n_rows = self.architecture, self.weights, len(inputs)
        pooled, won = np.empty((2, n_rows, len(weights["projection"])), np.float32)
        filter_and_pool(inputs, shape.taps * (stride, 1), shape.places, shape.centred(weights["filters"]), pooled, won)
        hidden = [np.maximum(pooled @ weights["projection"] + weights["biases"][0], 0)]
        added = []
        for layer, bias, shifts in zip(
            weights["layers"], weights["biases"][1:], np.array(shape.shifts) * stride, strict=True
        ):
            added.append(np.empty_like(hidden[0]))
            convolve((hidden[-1] @ layer).reshape(n_rows, 3, shape.width), shifts, bias, added[-1])
            hidden.append(hidden[-1] + added[-1])
        return hidden[-1] @ weights["output"] + weights["output_bias"], pooled, won, hidden, added


def run_networks(
    networks: list[Network], inputs: np.ndarray, combine: Callable[[list[np.ndarray]], np.ndarray]
) -> np.ndarray:
    """What ``combine`` makes of all the networks' logits for each row of inputs, in blocks that stay in the cache."""
    before, after = networks[0].architecture.context
    result = np.empty((len(inputs), len(networks[0].weights["output_bias"])), np.float32)

    def score(span: slice) -> None:
        first = max(0, span.start - before)
        logits = [network.logits(inputs[first : span.stop + after]) for network in networks]
        result[span] = combine(logits)[span.start - first : span.stop - first]

    thread_map(score, spans(0, len(inputs), _BLOCK_FRAMES))
    return result
