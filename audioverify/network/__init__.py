"""The neural detector: its inputs, layers, training scenes and estimator."""

from ._augmentation import Augmentation
from ._bands import DECIBEL, band_centres
from ._channel import Channel, Site
from ._estimator import SUSTAINED_SECONDS, NetworkAED, sustained_classes, usual_steps
from ._sound_bank import usual_durations

__all__ = [
    "DECIBEL",
    "SUSTAINED_SECONDS",
    "Augmentation",
    "Channel",
    "NetworkAED",
    "Site",
    "band_centres",
    "sustained_classes",
    "usual_durations",
    "usual_steps",
]
