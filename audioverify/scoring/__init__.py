"""Estimators that turn feature frames into a score per class."""

from ._bakis import BakisHMMClassifier
from ._base import EventScorer
from ._frame_classifier import FrameClassifier
from ._hierarchical import HierarchicalAED
from ._one_class import OneClassGMMVerifier
from ._tree import Node
from ._two_class import TwoClassGMMVerifier

__all__ = [
    "BakisHMMClassifier",
    "EventScorer",
    "FrameClassifier",
    "HierarchicalAED",
    "Node",
    "OneClassGMMVerifier",
    "TwoClassGMMVerifier",
]
