"""How ``EventDetector`` gets from recordings and labels of any form to trained networks and an operating point."""

from ._lessons import Lesson, make_lessons, settled
from ._memory import Memento, remember
from ._operating import OperatingPoint, best_point, operating_points, point_within
from ._reading import TrainingAudio
from ._scale import N_MELS, common_rate, hop_for, mel_transformer
from ._search import locate
from ._stages import N_FOLDS, early_steps, heard_again, revise, train_and_measure, warn_without_background
from ._warnings import warn

__all__ = [
    "N_FOLDS",
    "N_MELS",
    "Lesson",
    "Memento",
    "OperatingPoint",
    "TrainingAudio",
    "best_point",
    "common_rate",
    "early_steps",
    "heard_again",
    "hop_for",
    "locate",
    "make_lessons",
    "mel_transformer",
    "operating_points",
    "point_within",
    "remember",
    "revise",
    "settled",
    "train_and_measure",
    "warn",
    "warn_without_background",
]
