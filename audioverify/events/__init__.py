"""Last steps that turn a score per frame into events."""

from ._durations import DurationDecoder
from ._hangover import HangoverSmoother

__all__ = ["DurationDecoder", "HangoverSmoother"]
