"""Gaussians, mixtures and HMMs: arrays in, arrays out."""

from ._decoder import LoopDecoder, StateChain
from ._em import Fit, Training, feature_variances, fit_mixture, maximise, refine
from ._gaussians import Mixtures
from ._hmm import BakisHMM, fit_hmm

__all__ = [
    "BakisHMM",
    "Fit",
    "LoopDecoder",
    "Mixtures",
    "StateChain",
    "Training",
    "feature_variances",
    "fit_hmm",
    "fit_mixture",
    "maximise",
    "refine",
]
