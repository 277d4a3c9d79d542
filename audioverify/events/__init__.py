"""Last steps that turn a score per frame into events."""

from ._durations import DurationDecoder
from ._hangover import HangoverSmoother
from ._probabilities import ProbabilityDecoder
from ._recordings import NO_EVIDENCE, decision_values, peak_margins

__all__ = [
    "NO_EVIDENCE",
    "DurationDecoder",
    "HangoverSmoother",
    "ProbabilityDecoder",
    "decision_values",
    "peak_margins",
]
