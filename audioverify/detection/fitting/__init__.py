"""How ``EventDetector`` gets from recordings and labels of any form to trained networks and an operating point."""

from ._hearing import common_rate, inaudible_classes, rate_for_low_calls, warn_without_background
from ._held_out import N_NETWORKS, hold_out, measure
from ._lessons import Lesson, heard_again, make_lessons, revise, settled
from ._memory import Memento, remember
from ._operating import OperatingPoint, alarm_rates, calibrate, cost_within, operating_points, point_at, thresholds_for
from ._reading import TrainingAudio
from ._scale import hop_for, mel_transformer, slowness
from ._search import locate
from ._warnings import warn

__all__ = [
    "N_NETWORKS",
    "Lesson",
    "Memento",
    "OperatingPoint",
    "TrainingAudio",
    "alarm_rates",
    "calibrate",
    "common_rate",
    "cost_within",
    "heard_again",
    "hold_out",
    "hop_for",
    "inaudible_classes",
    "locate",
    "make_lessons",
    "measure",
    "mel_transformer",
    "operating_points",
    "point_at",
    "rate_for_low_calls",
    "remember",
    "revise",
    "settled",
    "slowness",
    "thresholds_for",
    "warn",
    "warn_without_background",
]
