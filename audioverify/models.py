"""The fitted parts of the Gaussian estimators."""

from .gaussian import BakisHMM, Mixtures

__all__ = ["BakisHMM", "Mixtures"]
