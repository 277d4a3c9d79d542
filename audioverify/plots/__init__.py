"""Pictures of what a model found, in the style of scikit-learn's displays. Drawing needs the ``plot`` extra."""

from ._error_curve import ErrorCurveDisplay
from ._histogram import ScoreHistogramDisplay
from ._recall_curve import RecallCurveDisplay
from ._strip import StripDisplay

__all__ = ["ErrorCurveDisplay", "RecallCurveDisplay", "ScoreHistogramDisplay", "StripDisplay"]
