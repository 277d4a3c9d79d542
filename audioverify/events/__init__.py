"""Last steps that turn a score per frame into events."""

from ._durations import DurationDecoder
from ._hangover import HangoverSmoother
from ._probabilities import ProbabilityDecoder

__all__ = ["DurationDecoder", "HangoverSmoother", "ProbabilityDecoder"]
