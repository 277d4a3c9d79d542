"""The fused loops between a network's matrix products, each beside its gradient.

Rows are frames. In training several crops are interleaved, so the next frame is ``stride`` rows on.
"""

import numpy as np

from ..core import kernel


@kernel
def patches(
    inputs: np.ndarray, bands: tuple[int, ...], hop: int, shifts: np.ndarray, centring: float, result: np.ndarray
) -> None:
    """For each frame and place in frequency: the rise at each shift, the centred level, and a 1 for the bias.

    ``bands`` counts the bands of a patch. As a tuple its length is known to the compiler, which unrolls the loops.
    """
    n_rows, n_places, size = result.shape
    width = len(bands)
    for row in range(n_rows):
        for tap in range(len(shifts)):
            rise = inputs[row + shifts[tap] if 0 <= row + shifts[tap] < n_rows else row, 0]
            for place in range(n_places):
                for band in range(width):
                    result[row, place, np.uint64(tap * width + band)] = rise[np.uint64(place * hop + band)]
        level = inputs[row, 1]
        for place in range(n_places):
            mean = np.float32(0)
            for band in range(width):
                mean += level[np.uint64(place * hop + band)] * np.float32(centring / width)
            for band in range(width):
                result[row, place, np.uint64(size - 1 - width + band)] = level[np.uint64(place * hop + band)] - mean
            result[row, place, size - 1] = 1


@kernel
def pool(responses: np.ndarray, size: int, result: np.ndarray) -> None:
    """Raise ``result``, which starts at zero, to the largest response among ``size`` neighbouring places."""
    groups = np.arange(responses.shape[1]) // size
    for row in range(len(responses)):
        for place in range(responses.shape[1]):
            best, response = result[row, groups[place]], responses[row, place]
            for channel in range(len(response)):
                best[channel] = response[channel] if response[channel] > best[channel] else best[channel]


@kernel
def pool_gradient(responses: np.ndarray, size: int, pooled: np.ndarray, gradient: np.ndarray) -> None:
    """Overwrite the responses with their gradient."""
    groups = np.arange(responses.shape[1]) // size
    for row in range(len(responses)):
        for place in range(responses.shape[1]):
            best, above, response = pooled[row, groups[place]], gradient[row, groups[place]], responses[row, place]
            for channel in range(len(response)):
                response[channel] = above[channel] * np.float32(response[channel] == best[channel])


@kernel
def convolve(taps: np.ndarray, shifts: np.ndarray, bias: np.ndarray, result: np.ndarray) -> None:
    """The rectified sum of the bias and of three taps, each taken ``shifts`` rows away."""
    n_rows, width = result.shape
    nothing = np.zeros(width, result.dtype)
    for row in range(n_rows):
        first, second, third = row + shifts[0], row + shifts[1], row + shifts[2]
        a = taps[first, 0] if 0 <= first < n_rows else nothing
        b = taps[second, 1] if 0 <= second < n_rows else nothing
        c = taps[third, 2] if 0 <= third < n_rows else nothing
        for channel in range(width):
            total = a[channel] + b[channel] + c[channel] + bias[channel]
            result[row, channel] = total if total > 0 else np.float32(0)


@kernel
def convolve_gradient(
    output: np.ndarray, shifts: np.ndarray, gradient: np.ndarray, of_taps: np.ndarray, of_bias: np.ndarray
) -> None:
    """Fill the gradients of the taps and of the bias, which start at zero."""
    n_rows, width = output.shape
    passed = np.empty(width, gradient.dtype)
    for row in range(n_rows):
        for channel in range(width):
            passed[channel] = gradient[row, channel] * np.float32(output[row, channel] > 0)
            of_bias[channel] += passed[channel]
        for tap in range(3):
            if 0 <= row + shifts[tap] < n_rows:
                target = of_taps[row + shifts[tap], tap]
                for channel in range(width):
                    target[channel] = passed[channel]
