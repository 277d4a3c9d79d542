"""Operating points: how a model does on held-out material at each cost per event, and which to choose."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...models import USUAL_COST
from ._held_out import Trial
from ._warnings import warn

COSTS = USUAL_COST * 2 ** np.arange(-4, 4.1, 0.5)
_VOUCHING_ALARMS = 3  # none seen where 3 were allowed puts the rate within the budget with 95% confidence
_CAUTION = 0.3  # with less background, the cost is multiplied by (hours needed / hours held out) ** _CAUTION
_DOUBT = 0.1, 3.0  # a cost twice or half the usual one must gain a + b / n_examples in F-score


class OperatingPoint(NamedTuple):
    """A cost per event, and how it did on held-out examples and background.

    F-score, precision and recall are NaN if no example could be held out, and false alarms if no background could.
    """

    event_cost: float
    f_score: float
    precision: float
    recall: float
    false_alarms_per_hour: float


def operating_points(trial: Trial, calibration: tuple[float, float], hours: float) -> list[OperatingPoint]:
    """The results of a trial at each cost, whose background lasted so many hours."""
    points, counts = [], trial.counts(-np.expm1(-COSTS), calibration)
    for cost, (hits, true, found, alarms) in zip(COSTS.tolist(), counts.tolist(), strict=True):
        f_score, precision, recall = (
            (2 * hits / (true + found), hits / max(found, 1), hits / true) if true else (math.nan,) * 3
        )
        points.append(OperatingPoint(cost, f_score, precision, recall, alarms / hours if hours else math.nan))
    return points


def best_point(points: Sequence[OperatingPoint], n_examples: int) -> OperatingPoint:
    """The best F-score. The fewer the examples that showed it, the more a cost must gain over the usual one."""
    doublings = np.log2([point.event_cost / USUAL_COST for point in points])
    doubts = (_DOUBT[0] + _DOUBT[1] / max(n_examples, 1)) * np.abs(doublings)
    return points[int(np.argmax(np.nan_to_num([point.f_score for point in points]) - doubts))]


def point_within(points: Sequence[OperatingPoint], budget: float, hours: float, n_examples: int) -> OperatingPoint:
    """The point of most recall from which on false alarms stay within a budget per hour."""
    rates = np.maximum.accumulate(np.nan_to_num([point.false_alarms_per_hour for point in points])[::-1])[::-1]
    within = [point for point, rate in zip(points, rates, strict=True) if rate <= budget]
    if not within:
        warn(
            f"No operating point kept to false_alarms_per_hour={budget:g}; the strictest gave {rates[-1]:.3g} on "
            "held-out background. Check that the background is free of the sounds to find."
        )
        return points[-1]
    if budget * hours >= _VOUCHING_ALARMS:
        return max(reversed(within), key=lambda point: point.recall) if n_examples else within[0]
    warn(
        f"There is too little background to vouch for false_alarms_per_hour={budget:g}: {60 * hours:.3g} minutes were "
        f"held out, and it takes {60 * _VOUCHING_ALARMS / budget:.3g}. The operating point is a cautious guess."
    )
    least = max(within[0].event_cost, best_point(points, n_examples).event_cost)
    wanted = least * (_VOUCHING_ALARMS / max(budget * hours, 1e-9)) ** _CAUTION
    return next((point for point in within if point.event_cost >= wanted), points[-1])
