"""Gaussians, mixtures and HMMs: arrays in, arrays out."""

from ._decoder import LoopDecoder, StateChain
from ._em import Fit, Training, feature_variances, fit_mixture, maximise, refine
from ._gaussians import Mixtures
from ._hmm import BakisHMM, fit_hmm
from ._peaks import USUAL_COST, EventRule, PeakDecoder, calibrated, check_by_class, onset_order, setting_for

__all__ = [
    "USUAL_COST",
    "BakisHMM",
    "EventRule",
    "Fit",
    "LoopDecoder",
    "Mixtures",
    "PeakDecoder",
    "StateChain",
    "Training",
    "calibrated",
    "check_by_class",
    "feature_variances",
    "fit_hmm",
    "fit_mixture",
    "maximise",
    "onset_order",
    "refine",
    "setting_for",
]
