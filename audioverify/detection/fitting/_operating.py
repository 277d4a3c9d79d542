"""From scores on held-out material to probabilities, and to what a detector does at each cost per event."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, gammaincinv, logit, ndtr
from sklearn.linear_model import LogisticRegression

from ...core import warn
from ...decoding import USUAL_COST
from ._held_out import Trial

COSTS = USUAL_COST * 2 ** np.arange(-4, 4.1, 0.5)
_BOUNDS = np.array([0.05, 0.95])  # of each interval of confidence
_UNKNOWN = math.nan, math.nan

# Scores are logits here. The usual values are those of the sites in benchmarks/.
_TAIL_ALARMS = 12  # the highest false alarms, whose excess over the next is taken to be exponential
_LOWEST_LOGIT = -5.0
# The usual mean of that excess, and the false alarms that it counts as. Held-out audio shows about 0.9, but later
# audio brings sounds that are new.
_USUAL_SCALE, _SCALE_WEIGHT = 1.0, 20
_UNHEARD_PER_HOUR, _UNHEARD_HOURS = 20.0, 0.03  # false alarms above 0 from sounds not yet met, and how fast they fade
_USUAL_HITS, _HITS_WEIGHT = (2.0, 3.0), 5  # the usual mean and deviation of true events, and the examples they count as
_USUAL_SLOPE, _USUAL_THRESHOLD, _UNIFORMITY = 0.9, 0.15, 0.3  # the threshold rises by this share of the median hit
_ENOUGH_EVENTS = 6  # a background that is long enough for so many events weighs as much as the usual scaling
_LOGITS = np.arange(-4, 8, 0.25)


class OperatingPoint(NamedTuple):
    """A cost per event, and what held-out examples and background say of it.

    What could not be measured is NaN. The two intervals have a confidence of 90%.
    """

    event_cost: float
    f_score: float = math.nan
    precision: float = math.nan
    recall: float = math.nan
    false_alarms_per_hour: float = math.nan
    recall_interval: tuple[float, float] = _UNKNOWN
    false_alarms_interval: tuple[float, float] = _UNKNOWN


def alarm_rates(trial: Trial, thresholds: np.ndarray) -> np.ndarray:
    """The false alarms per hour to expect above each threshold on the logit.

    Up to the twelfth highest false alarm this is the held-out rate. Beyond it the scores have an exponential tail,
    whose scale is shrunk towards a usual one. To that is added a rate for the sounds that a short background lacked.
    """
    alarms = np.sort(trial.alarms[trial.alarms > _LOWEST_LOGIT])
    start = alarms[-_TAIL_ALARMS - 1] if len(alarms) > _TAIL_ALARMS else _LOWEST_LOGIT
    excesses = alarms[-_TAIL_ALARMS:] - start
    scale = (excesses.sum() + _SCALE_WEIGHT * _USUAL_SCALE) / (len(excesses) + _SCALE_WEIGHT)
    counts = np.where(
        thresholds > start, len(excesses) * np.exp((start - thresholds) / scale), _n_above(alarms, thresholds)
    )
    unheard = _UNHEARD_PER_HOUR * np.exp(-trial.hours / _UNHEARD_HOURS - thresholds / _USUAL_SCALE)
    return counts / max(trial.hours, 1e-9) + unheard


def calibrate(trial: Trial) -> tuple[float, float]:
    """The slope and the intercept of the Platt scaling that turns a logit into the probability of being right.

    A short background says little of how many detections are wrong, so the fitted scaling is shrunk towards a usual
    one. In that, the higher the held-out examples score, the more a middling score points to another sound.
    """
    scores = trial.hits[np.isfinite(trial.hits)]  # a lower threshold would not bring back one without any score
    median = np.clip(np.median(scores), _LOGITS[0], _LOGITS[-1]) if len(scores) else _USUAL_HITS[0]
    threshold = _USUAL_THRESHOLD + _UNIFORMITY * (median - _USUAL_HITS[0])
    usual = np.array([_USUAL_SLOPE, logit(-np.expm1(-USUAL_COST)) - _USUAL_SLOPE * threshold])
    n_events = trial.hours * trial.events_per_hour
    slope, intercept = usual + (_fitted_scaling(trial) - usual) * n_events**2 / (n_events**2 + _ENOUGH_EVENTS**2)
    return float(slope), float(intercept)


def thresholds_for(calibration: tuple[float, float]) -> np.ndarray:
    """The logit that each of ``COSTS`` asks for."""
    slope, intercept = calibration
    return (logit(-np.expm1(-COSTS)) - intercept) / slope


def operating_points(trial: Trial, thresholds: np.ndarray) -> list[OperatingPoint]:
    """The estimates at each of ``COSTS``, whose thresholds on the logit are given."""
    points = []
    for cost, threshold, rate in zip(COSTS.tolist(), thresholds, alarm_rates(trial, thresholds).tolist(), strict=True):
        point = OperatingPoint(cost)
        if trial.hours:  # the interval is Poisson's, for the count that the rate stands for
            counts = gammaincinv(rate * trial.hours + np.array([1e-9, 1]), _BOUNDS)
            low, high = (counts / trial.hours).round(6).tolist()
            point = point._replace(false_alarms_per_hour=rate, false_alarms_interval=(low, high))
        if len(trial.hits):  # the interval is Clopper and Pearson's, and counts each example once
            recall, wrong = (int(np.sum(each >= threshold)) / len(trial.hits) for each in (trial.hits, trial.misplaced))
            found, missed = trial.n_examples * np.array([recall, 1 - recall])
            low, high = betaincinv(found + np.array([1e-9, 1]), missed + np.array([1, 1e-9]), _BOUNDS).tolist()
            detected = recall + wrong + rate / trial.events_per_hour
            point = point._replace(recall=recall, recall_interval=(low, high))
            if trial.hours:
                point = point._replace(f_score=2 * recall / (1 + detected), precision=recall / detected)
        points.append(point)
    return points


def point_at(points: Sequence[OperatingPoint], cost: float) -> OperatingPoint:
    """The estimates at any cost, interpolated between those at its neighbours. Outside their range there are none."""
    costs = np.log([point.event_cost for point in points])
    if not points[0].event_cost <= cost <= points[-1].event_cost:
        return OperatingPoint(cost)
    columns = np.array([[*point[1:5], *point.recall_interval, *point.false_alarms_interval] for point in points]).T
    *figures, a, b, c, d = (float(np.interp(math.log(cost), costs, column)) for column in columns)
    return OperatingPoint._make([cost, *figures, (a, b), (c, d)])


def cost_within(budget: float, costs: Sequence[float], rates: np.ndarray, hours: float) -> float:
    """The cost at which false alarms are expected to just spend a budget, given their ``rates`` at some ``costs``."""
    if rates[-1] > budget:
        warn(
            f"No operating point keeps to false_alarms_per_hour={budget:g}; the strictest is expected to give "
            f"{rates[-1]:.3g}. Check that the background is free of the sounds to find."
        )
    elif budget * hours < 1:
        warn(
            f"There is too little background to vouch for false_alarms_per_hour={budget:g}: {60 * hours:.3g} minutes "
            f"were held out, and it takes {60 / budget:.3g}. The threshold is extrapolated from the highest scores."
        )
    return float(np.interp(-math.log(budget), -np.log(rates + 1e-12), costs))


def _fitted_scaling(trial: Trial) -> np.ndarray:
    """Logistic regression on the right and the wrong detections that an hour is expected to bring at each logit."""
    usual = ndtr((_USUAL_HITS[0] - _LOGITS) / _USUAL_HITS[1])
    hits, misplaced = (  # the share above each logit, smoothed
        ndtr(scores[:, None] - _LOGITS).sum(axis=0) / max(len(trial.hits), 1)
        for scores in (trial.hits, trial.misplaced)
    )
    weight = trial.n_examples / (trial.n_examples + _HITS_WEIGHT)
    right = trial.events_per_hour * (weight * hits + (1 - weight) * usual)
    wrong = trial.events_per_hour * weight * misplaced + alarm_rates(trial, _LOGITS)
    middles, weights = (_LOGITS[1:] + _LOGITS[:-1]) / 2, -np.diff([wrong, right]).ravel()
    platt = LogisticRegression(alpha=1e-6).fit(
        np.tile(middles, 2)[:, None], np.repeat([0, 1], len(middles)), sample_weight=weights / weights.sum()
    )
    return np.array([max(platt.coef_[0, 0], 0.1), platt.intercept_[0]])


def _n_above(ordered: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return len(ordered) - ordered.searchsorted(thresholds, "right")
