"""The upper tail of the evidence on held-out normal sound: what does not belong to it, and where a threshold goes."""

import warnings
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks
from scipy.special import stdtrit

from ..core import count_hops
from ..decoding import DurationDecoder

_LEAST_PIECES = 12
_ODD_RATIO = 2.5  # to the highest piece that cannot be odd
_TAIL_PEAKS = 20
_CONFIRMING_ALARMS = 3  # a budget that allows fewer in all the audio is mostly extrapolated
_EVENT_LENGTHS = 2 ** np.arange(0, 5.5, 0.5)  # that are tried, as multiples of the shortest


def piece_bounds(bounds: np.ndarray) -> np.ndarray:
    """The bounds of sequences, with more between them so that no piece is a large part of the whole."""
    size = bounds[-1] / max(_LEAST_PIECES, len(bounds) - 1)
    cuts = (np.linspace(start, stop, max(1, round((stop - start) / size)) + 1) for start, stop in pairwise(bounds))
    return np.unique(np.concatenate(list(cuts)).astype(np.int64))


def are_odd(heights: np.ndarray) -> np.ndarray:
    """Marks the few rows of ``heights``, of shape (n_pieces, n_measures), that tower over the others in any measure.

    In each, three pieces may be odd, or one in twenty if that is more. What happens more often is normal sound.
    """
    most = max(min(3, len(heights) // 4), len(heights) // 20)
    usual = np.sort(heights, axis=0)[-1 - most]
    return ((heights > _ODD_RATIO * usual) & (usual > 0)).any(axis=1)


def upper_bound(values: np.ndarray, share: float) -> float:
    """The level that a ``share`` of new values will exceed.

    Where the values are too few to show that quantile, it is the prediction bound of a normal distribution.
    """
    quantile, count = float(np.quantile(values, 1 - share)), len(values)
    if count * share >= 1 or count < 2:
        return quantile
    return max(quantile, float(values.mean() - stdtrit(count - 1, share) * values.std(ddof=1) * np.sqrt(1 + 1 / count)))


def event_bound(evidence: np.ndarray, hop_length: float, per_hour: float) -> float:
    """The threshold on new ``evidence`` at which a default ``DurationDecoder`` finds ``per_hour`` events an hour.

    A stretch is an event while the threshold is below its level: its mean evidence, less the cost of an event divided
    by its duration. So the peaks of that level are the events of all thresholds at once. Where the budget allows fewer
    than ``k`` of them, the excess of the ``k`` highest over the next is taken to be exponential. With the sum ``s`` of
    those excesses, and the scale unknown, a new peak's exceeds ``x`` with probability ``(1 + x / s) ** -k``.
    """
    decoder, hours = DurationDecoder(), len(evidence) * hop_length / 3600
    levels = np.full(len(evidence), -np.inf)
    for length in np.round(count_hops(decoder.min_duration, hop_length) * _EVENT_LENGTHS).astype(int):
        means = uniform_filter1d(evidence, length, output=float)
        levels = np.maximum(levels, means - decoder.event_cost / (length * hop_length))
    apart = count_hops(decoder.min_duration + decoder.min_gap, hop_length)
    peaks = np.sort(levels[find_peaks(np.pad(levels, 1, constant_values=-np.inf), distance=apart)[0] - 1])[::-1]
    allowed, k = per_hour * hours, min(_TAIL_PEAKS, len(peaks) // 2)
    if k < 2:
        raise ValueError(f"false_alarms_per_hour cannot be set on {3600 * hours:.1f} s of normal sound. Add more.")
    if allowed < _CONFIRMING_ALARMS:
        warnings.warn(
            f"{60 * hours:.1f} minutes of normal sound cannot confirm {per_hour:g} false alarms per hour, which takes "
            f"{60 * _CONFIRMING_ALARMS / per_hour:,.1f}. The threshold is extrapolated from the highest scores.",
            stacklevel=5,
        )
    if allowed >= k:
        return float(peaks[min(int(allowed), len(peaks) - 1)])
    return float(peaks[k] + (peaks[:k] - peaks[k]).sum() * ((k / allowed) ** (1 / k) - 1))
