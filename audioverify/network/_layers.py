"""The fused loops between a network's matrix products, each beside its gradient.

Rows are frames. In training several crops are interleaved, so the next frame is ``stride`` rows on.
"""

import numpy as np

from ..core import kernel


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
