"""The neural detector: its inputs, layers, training scenes and estimator."""

from ._bands import DECIBEL, band_centres
from ._estimator import SUSTAINED_SECONDS, NetworkAED, sustained_classes, usual_steps
from ._heads import StateHead, calibration_for
from ._material import Material, usual_durations

__all__ = [
    "DECIBEL",
    "SUSTAINED_SECONDS",
    "Material",
    "NetworkAED",
    "StateHead",
    "band_centres",
    "calibration_for",
    "sustained_classes",
    "usual_durations",
    "usual_steps",
]
