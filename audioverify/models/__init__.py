"""Gaussians, mixtures and HMMs: arrays in, arrays out."""

from ._decoder import LoopDecoder, StateChain
from ._descent import train
from ._em import Fit, Training, feature_variances, fit_mixture, maximise, refine
from ._gaussians import Mixtures
from ._hmm import BakisHMM, fit_hmm
from ._network import FRAMES_AFTER, FRAMES_BEFORE, N_BANDS, Network

__all__ = [
    "FRAMES_AFTER",
    "FRAMES_BEFORE",
    "N_BANDS",
    "BakisHMM",
    "Fit",
    "LoopDecoder",
    "Mixtures",
    "Network",
    "StateChain",
    "Training",
    "feature_variances",
    "fit_hmm",
    "fit_mixture",
    "maximise",
    "refine",
    "train",
]
