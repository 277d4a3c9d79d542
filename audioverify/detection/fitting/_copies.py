"""Which examples are copies of one another, so that a model is not measured on what it was trained on."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.fft

from ...core import Event

_COMPARED_SECONDS, _N_COMPARED = 2.0, 6
_LEAST_CORRELATION = 0.6
_CHANCE = 15.0  # over the root of the number of samples: very short sounds are alike without being copies


def originals(examples: Sequence[tuple[int, Event]], read: Callable[[int, Event, float], np.ndarray]) -> np.ndarray:
    """For each example, the first one with the same waveform, whatever its gain, its noise or its exact cut.

    ``read(recording, event, seconds)`` gives the start of one. Each is compared with a few of about its length, by the
    peak of their normalised cross-correlation.
    """
    result, lengths = np.arange(len(examples)), np.array([event.offset - event.onset for _, event in examples])
    kept: list[tuple[int, np.ndarray]] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        recording, event = examples[index]
        wave = np.diff(read(recording, event, min(lengths[index], _COMPARED_SECONDS)), append=0)  # without hum
        near = [(other, theirs) for other, theirs in kept if lengths[index] <= 1.25 * lengths[other] + 0.02]
        result[index] = next((other for other, theirs in near if _is_copy(wave, theirs)), index)
        kept = [*near, (index, wave)][-_N_COMPARED:] if result[index] == index else near
    return result


def _is_copy(first: np.ndarray, second: np.ndarray) -> bool:
    size = scipy.fft.next_fast_len(max(len(first), len(second), 1), real=True)
    correlations = scipy.fft.irfft(scipy.fft.rfft(first, size) * scipy.fft.rfft(second, size).conj(), size)
    reach = abs(len(first) - len(second)) + size // 20  # further apart, a sweep would match one of another pitch
    least = max(_LEAST_CORRELATION, _CHANCE / np.sqrt(size)) * np.linalg.norm(first) * np.linalg.norm(second)
    return bool(np.roll(correlations, reach)[: 2 * reach + 1].max() > least)
