"""The loss that the networks are trained on."""

import numpy as np
from scipy.special import expit

from ..labels import PRESENT, UNKNOWN

FOREGROUND_WEIGHT = 0.3  # with more, the foreground takes so much of a small network that the classes lose


def cross_entropy_gradient(tracks: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The derivatives of the binary cross-entropy, summed over the frames and tracks that are not unknown.

    The last track is the foreground, which weighs less than a class.
    """
    tracks = tracks.reshape(logits.shape)
    gradient = (expit(logits) - (tracks == PRESENT)) * (tracks != UNKNOWN)
    gradient[:, -1] *= FOREGROUND_WEIGHT
    return gradient
