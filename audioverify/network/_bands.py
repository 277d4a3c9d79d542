"""Where mel bands lie, and how fine ones are gathered into the fewer that the network hears."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter1d

from ..core import Band

DECIBEL = float(np.log(10) / 10)  # in units of natural log power
CODEC_LIMIT = 15_000.0  # Hz; lossy codecs keep what lies below, and at low bit rates little more
_LEAST_SPAN = 24  # of the features' bands
_FOCUS_SHARE = 0.65  # of the network's bands go where the sounds lie; the rest show what else is going on
_FOCUS_MARGIN = 0.14  # on either side of a sound's band, on the scale of to_mels: a fifth of an octave


def to_mels(frequencies: ArrayLike) -> np.ndarray:
    """The mel scale without its constant factor: ``log(1 + f / 700 Hz)``."""
    return np.log1p(np.asarray(frequencies) / 700)


def to_hertz(mels: ArrayLike) -> np.ndarray:
    return 700 * np.expm1(mels)


def band_centres(band: Band, n_bands: int) -> np.ndarray:
    """The centres, in Hz, of a mel filter bank over a band."""
    return to_hertz(np.linspace(to_mels(band[0]), to_mels(band[1]), n_bands + 2))[1:-1]


def focused_centres(centres: np.ndarray, heard: Band, bands: Collection[Band], n_bands: int) -> np.ndarray:
    """Centres that span the band that the site has ``heard``, and lie closest together within the sounds' ``bands``.

    What codecs drop is left out, unless a sound reaches far into it.
    """
    needs_top = any(low > 0.7 * CODEC_LIMIT or high > 1.5 * CODEC_LIMIT for low, high in bands)
    first, last = centres.searchsorted([min(heard[0], np.min(list(bands))), max(heard[1], np.max(list(bands)))])
    centres = centres[max(0, min(first, last - _LEAST_SPAN)) : max(last, _LEAST_SPAN) + 1]
    mels = to_mels(centres if needs_top or centres[1] > CODEC_LIMIT else centres[centres <= CODEC_LIMIT])
    density = np.full(len(mels), (1 - _FOCUS_SHARE) / len(mels))
    for low, high in to_mels(list(bands)):
        focus = uniform_filter1d(1.0 * ((mels >= low - _FOCUS_MARGIN) & (mels <= high + _FOCUS_MARGIN)), 5) + 1e-9
        density += _FOCUS_SHARE / len(bands) * focus / focus.sum()
    shares = np.cumsum(density)
    return to_hertz(np.interp(np.linspace(shares[0], shares[-1], n_bands), shares, mels))


def gathering_weights(centres: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Triangles of shape (len(centres), len(wanted)) that average the power of bands into those at other centres."""
    positions = np.interp(wanted, centres, np.arange(len(centres)))
    half_widths = np.maximum(0.75 * np.gradient(positions), 1)
    weights = np.maximum(0, 1 - np.abs(np.arange(len(centres))[:, None] - positions) / half_widths)
    return (weights / weights.sum(axis=0)).astype(np.float32)
