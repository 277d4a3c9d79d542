"""The two published systems: their estimators, beside mixtures, EM and HMMs."""

from ._bakis import BakisHMMClassifier
from ._em import Training, feature_variances, fit_mixture, maximise, refine
from ._hierarchical import HierarchicalAED
from ._hmm import BakisHMM, fit_hmm
from ._mixtures import Mixtures
from ._one_class import OneClassGMMVerifier
from ._tree import Node
from ._two_class import TwoClassGMMVerifier

__all__ = [
    "BakisHMM",
    "BakisHMMClassifier",
    "HierarchicalAED",
    "Mixtures",
    "Node",
    "OneClassGMMVerifier",
    "Training",
    "TwoClassGMMVerifier",
    "feature_variances",
    "fit_hmm",
    "fit_mixture",
    "maximise",
    "refine",
]
