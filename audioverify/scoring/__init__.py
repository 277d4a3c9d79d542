"""Estimators that turn feature frames into a score per class."""

from ._bakis import BakisHMMClassifier
from ._hierarchical import HierarchicalAED
from ._network import USUAL_COST, NetworkAED, sustained_classes, usual_steps
from ._one_class import OneClassGMMVerifier
from ._tree import Node
from ._two_class import TwoClassGMMVerifier

__all__ = [
    "USUAL_COST",
    "BakisHMMClassifier",
    "HierarchicalAED",
    "NetworkAED",
    "Node",
    "OneClassGMMVerifier",
    "TwoClassGMMVerifier",
    "sustained_classes",
    "usual_steps",
]
