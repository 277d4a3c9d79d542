"""The polyphonic sound detection score."""

from typing import Any

import numpy as np

from ..core import Label, check_number
from ._comparison import compare
from ._timeline import Timeline, count_at_least, disjoint, intersections, touches

_DECIMALS = 6  # seconds are compared to the microsecond, as in sed_scores_eval


def psds(
    y_true: Any,
    y_pred: Any,
    *,
    durations: Any,
    dtc_threshold: float = 0.7,
    gtc_threshold: float = 0.7,
    cttc_threshold: float = 0.3,
    alpha_ct: float = 0.0,
    alpha_st: float = 1.0,
    max_efpr: float = 100.0,
    background: Label = None,
) -> float:
    """The polyphonic sound detection score (PSDS): mean recall over a range of false alarms per hour [1]_.

    The defaults are those of scenario 1 in task 4 of the DCASE challenges. Scenario 2, which asks less of the timing
    and more of the class, is ``dtc_threshold=0.1, gtc_threshold=0.1, alpha_ct=0.5``.

    Parameters
    ----------
    y_true, y_pred, durations, background
        As for :func:`event_scores`. Every detection needs a score.
    dtc_threshold : float, default=0.7
        Detection tolerance: a detection is right if true events of its class cover this fraction of it, and
        else a false alarm.
    gtc_threshold : float, default=0.7
        Ground truth tolerance: a true event is found if right detections cover this fraction of it.
    cttc_threshold : float, default=0.3
        Cross-trigger tolerance: a false alarm is a cross-trigger on another class if that covers this fraction of it.
    alpha_ct : float, default=0
        The weight with which cross-triggers per hour of the other class are added to the false alarms per hour.
    alpha_st : float, default=1
        The weight with which the standard deviation of recall across classes is taken from its mean.
    max_efpr : float, default=100
        The false alarms per hour, for each class, up to which the mean is taken.

    Returns
    -------
    float
        Between 0 and 1, over the classes that have true events. Without any it is 1 if nothing was detected either,
        and else 0.

    See Also
    --------
    average_precision : The area under precision against recall.

    Notes
    -----
    Each score is tried as a threshold, so the curve is exact [2]_. A threshold keeps or drops whole detections, and
    never moves their ends, as one on the scores of frames would.

    References
    ----------
    .. [1] C. Bilen, G. Ferroni, F. Tuveri, J. Azcarreta and S. Krstulovic, "A Framework for the Robust Evaluation of
       Sound Event Detection", ICASSP, 2020.
    .. [2] J. Ebbers, R. Serizel and R. Haeb-Umbach, "Threshold-Independent Evaluation of Sound Event Detection
       Scores", ICASSP, 2022.

    Examples
    --------
    Recall is 0.5 without a false alarm, and 1 from 20 false alarms per hour on:

    >>> true = [(10, 11, "owl"), (50, 51, "owl")]
    >>> found = [(10, 11, "owl", 0.9), (30, 31, "owl", 0.6), (50, 51, "owl", 0.4)]
    >>> psds([true], [found], durations=180)
    0.9
    """
    for name, fraction in {"dtc": dtc_threshold, "gtc": gtc_threshold, "cttc": cttc_threshold}.items():
        check_number(fraction, f"{name}_threshold", above=0, at_most=1)
    check_number(alpha_ct, "alpha_ct", at_least=0)
    check_number(alpha_st, "alpha_st", at_least=0)
    check_number(max_efpr, "max_efpr", above=0)
    comparison = compare(y_true, y_pred, durations, background, scored=True)
    true, detected = comparison.true, comparison.detected
    false_alarm_cost = comparison.per_hour(1)
    if not true.size:
        return float(not comparison.is_judged.any())

    codes, true_time = np.unique(true.label), disjoint(true)
    is_right = _is_covered(detected, true_time, dtc_threshold)
    found_at = _score_when_covered(true, detected.where(is_right), gtc_threshold)
    false = detected.where(~is_right & comparison.is_judged)
    costs = np.full(false.size, false_alarm_cost)
    if alpha_ct and len(codes) > 1:
        costs += alpha_ct * _cross_trigger_rates(false, true_time, cttc_threshold) / (len(codes) - 1)

    # For each true event, the false alarms per hour at the highest threshold that still finds it.
    found_from = []
    for code in codes:
        scores, own = found_at[true.label == code], false.label == code
        rates = np.append(0, costs[own][np.argsort(-false.score[own])].cumsum())
        found_from.append(np.sort(np.where(scores > -np.inf, rates[count_at_least(false.score[own], scores)], np.inf)))
    steps = np.unique(np.concatenate([[0, max_efpr], *found_from]).clip(max=max_efpr))
    recall = np.array([rates.searchsorted(steps[:-1], "right") / len(rates) for rates in found_from])
    return float(np.maximum(recall.mean(axis=0) - alpha_st * recall.std(axis=0), 0) @ np.diff(steps) / max_efpr)


def _is_covered(events: Timeline, cover: Timeline, fraction: float) -> np.ndarray:
    """Whether the disjoint pieces of ``cover`` on its track take up that fraction of each event."""
    i, _, shared = intersections(events, cover, "track")
    seconds = np.bincount(i, shared.length, events.size)
    return _reaches(seconds, fraction * events.length) & touches(events, cover, "track")


def _score_when_covered(true: Timeline, detected: Timeline, fraction: float) -> np.ndarray:
    """The highest threshold at which detections cover that fraction of each true event, or minus infinity."""
    cover = disjoint(detected)
    i, j, shared = intersections(true, cover, "track")
    order = np.lexsort((-cover.score[j], i))
    i, scores, total = i[order], cover.score[j[order]], np.append(0, shared.length[order].cumsum())
    is_enough = _reaches(total[1:] - total[i.searchsorted(i)], fraction * true.length[i])
    best = np.full(true.size, -np.inf)
    np.maximum.at(best, i[is_enough], scores[is_enough])
    return best


def _cross_trigger_rates(false: Timeline, true_time: Timeline, fraction: float) -> np.ndarray:
    """For each false alarm, the sum of 1 / hours over the other classes that it is a cross-trigger on."""
    rates = np.zeros(false.size)
    for code in np.unique(true_time.label[true_time.length > 0]):
        other = true_time.where(true_time.label == code)
        is_trigger = _is_covered(false._replace(label=np.full(false.size, code)), other, fraction)
        rates += (is_trigger & (false.label != code)) * 3600 / other.length.sum()
    return rates


def _reaches(seconds: np.ndarray, least: np.ndarray) -> np.ndarray:
    return np.round(seconds, _DECIMALS) >= np.round(least, _DECIMALS)
