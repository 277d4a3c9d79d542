"""Matched filters for brief noises in a steady sound.

A knock or a click raises a few neighbouring bands for a few frames. Summed over all features, as in a likelihood, that
is lost in their ordinary spread. A matched filter looks along one such pattern alone: for a template ``s`` in noise of
covariance ``C`` it is ``w = inv(C) s``, and ``w @ x / sqrt(w @ C @ w)`` is in standard deviations of the normal sound.
"""

import re
from collections.abc import Sequence

import numpy as np

from ..core import Label, Sequences

_ENVELOPE = np.array([0, 0, 0, 0.4, *np.exp(-np.arange(9) / 2)])  # by frame: a lead-in, a sharp attack and a decay
_WIDTHS = (0.08, 0.2)  # of the raised bands, as standard deviations on a mel axis from 0 to 1
_N_CEPSTRA = 16
_SHRINKAGE = 0.01  # of the covariance towards its diagonal
_LEAST_PATCHES, _MOST_PATCHES = 400, 20_000  # from which the covariance is estimated


def fit_burst_filters(values: np.ndarray, columns: Sequence[Label]) -> np.ndarray | None:
    """Filters of shape (n_lags, n_features, n_templates) for bursts in the normal sound ``values``.

    There are none unless the columns are named as MFCCs or mel bands, and the sound is long enough to measure.
    """
    to_cepstra, n_patches = _cepstral_basis(columns), len(values) - len(_ENVELOPE) + 1
    if to_cepstra is None or n_patches < _LEAST_PATCHES:
        return None
    starts = np.arange(0, n_patches, -(-n_patches // _MOST_PATCHES))
    patches = np.stack([values[starts + lag] @ to_cepstra for lag in range(len(_ENVELOPE))], axis=1)
    covariance = np.cov(patches.reshape(len(patches), -1), rowvar=False)
    covariance += np.diag(_SHRINKAGE * covariance.diagonal() + 1e-10)

    # The jitter of each coefficient gives its scale, whatever the lifter was.
    orders, mels = np.arange(to_cepstra.shape[1]), _band_centres(64)
    cosines = np.cos(np.pi * np.outer(mels, orders)) * (patches[:, 1] - patches[:, 0]).std(axis=0)
    cosines[:, 0] *= "energy" not in columns  # a faint burst leaves the total energy as it is
    bumps = [np.exp(-0.5 * ((mels - centre) / width) ** 2) for width in _WIDTHS for centre in np.arange(0, 1, width)]
    templates = np.kron(_ENVELOPE[:, None], (bumps @ cosines).T)
    filters = np.linalg.solve(covariance, templates)
    filters /= np.sqrt((filters * templates).sum(axis=0) + 1e-30)
    return to_cepstra @ filters.reshape(len(_ENVELOPE), len(orders), -1)


def strongest_bursts(filters: np.ndarray | None, sequences: Sequences) -> np.ndarray:
    """For each sequence, the furthest that any filter's output rises above its mean. It is 0 where none can run."""
    result = np.zeros(len(sequences))
    if filters is None:
        return result
    filters = filters.astype(sequences.values.dtype)
    for index in np.flatnonzero(sequences.lengths >= len(filters)):
        values = sequences.values[sequences.bounds[index] : sequences.bounds[index + 1]]
        n_patches = len(values) - len(filters) + 1
        outputs = np.zeros((filters.shape[2], n_patches), values.dtype)
        for lag, weights in enumerate(filters):
            outputs += weights.T @ values[lag : lag + n_patches].T
        result[index] = (outputs.max(axis=1) - outputs.mean(axis=1)).max()
    return result


def _cepstral_basis(columns: Sequence[Label]) -> np.ndarray | None:
    """The matrix that takes features to their first cepstral coefficients, if their names tell how."""
    names = list(map(str, columns))
    if len(cepstra := [index for index, name in enumerate(names) if re.fullmatch(r"energy|mfcc\d+", name)]) > 1:
        return np.eye(len(names))[:, cepstra[:_N_CEPSTRA]]
    if len(bands := [index for index, name in enumerate(names) if re.fullmatch(r"mel\d+", name)]) > 1:
        orders = np.arange(min(_N_CEPSTRA, len(bands)))
        return np.eye(len(names))[:, bands] @ np.cos(np.pi * np.outer(_band_centres(len(bands)), orders))
    return None


def _band_centres(n_bands: int) -> np.ndarray:
    return (np.arange(n_bands) + 0.5) / n_bands
