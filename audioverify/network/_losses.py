"""The loss that the networks are trained on."""

import numpy as np
from scipy.special import expit

from ..labels import PRESENT, UNKNOWN


def cross_entropy_gradient(tracks: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The derivatives of the binary cross-entropy, summed over the frames and classes that are not unknown."""
    tracks = tracks.reshape(logits.shape)
    return (expit(logits) - (tracks == PRESENT)) * (tracks != UNKNOWN)
