"""Measures of how well a model finds sounds. Times are in seconds, and rates are fractions."""

from ._clear import ClearScores, clear_scores
from ._event_based import average_precision, event_scores
from ._false_alarms import RecallCurve, false_alarms_per_hour, recall_curve
from ._items import find_sounds as find_sounds
from ._items import reviewed_spans as reviewed_spans
from ._mixin import EventScoreMixin
from ._models import durations_of as durations_of
from ._models import end_of as end_of
from ._models import normal_label as normal_label
from ._models import sounds_of as sounds_of
from ._models import truth_for as truth_for
from ._psds import psds
from ._report import detection_report
from ._scorer import EERScorer, EventFScorer, eer_scorer, eer_threshold_scorer, event_f_scorer, make_event_f_scorer
from ._scores import Scores
from ._time_based import segment_scores
from ._verification import eer_threshold, equal_error_point, equal_error_rate, error_rates

# The names that are imported as themselves serve the plots and PerSite, and are not public.
__all__ = [
    "ClearScores",
    "EERScorer",
    "EventFScorer",
    "EventScoreMixin",
    "RecallCurve",
    "Scores",
    "average_precision",
    "clear_scores",
    "detection_report",
    "eer_scorer",
    "eer_threshold",
    "eer_threshold_scorer",
    "equal_error_point",
    "equal_error_rate",
    "error_rates",
    "event_f_scorer",
    "event_scores",
    "false_alarms_per_hour",
    "make_event_f_scorer",
    "psds",
    "recall_curve",
    "segment_scores",
]
