"""The neural detector: its inputs, layers, training scenes and estimator."""

from ._estimator import USUAL_COST, NetworkAED, sustained_classes, usual_steps

__all__ = ["USUAL_COST", "NetworkAED", "sustained_classes", "usual_steps"]
