"""From a score per frame and class to events: the three last steps, each beside its arithmetic."""

from ._base import NO_EVIDENCE, decision_values, peak_margins
from ._frame_classifier import FrameClassifier
from ._hangover import HangoverSmoother, Joiner
from ._peaks import USUAL_COST, ProbabilityDecoder, check_by_class, onset_order, setting_for
from ._scorers import EventScorer, FrameScorer, check_several_classes
from ._viterbi import DurationDecoder, LoopDecoder, StateChain

__all__ = [
    "NO_EVIDENCE",
    "USUAL_COST",
    "DurationDecoder",
    "EventScorer",
    "FrameClassifier",
    "FrameScorer",
    "HangoverSmoother",
    "Joiner",
    "LoopDecoder",
    "ProbabilityDecoder",
    "StateChain",
    "check_by_class",
    "check_several_classes",
    "decision_values",
    "onset_order",
    "peak_margins",
    "setting_for",
]
