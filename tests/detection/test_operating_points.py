"""Budgets, scores and intervals, on trials whose scores come from known distributions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from audioverify.detection.fitting import alarm_rates, calibrate, cost_within, operating_points, point_at
from audioverify.detection.fitting._held_out import Trial
from audioverify.detection.fitting._operating import COSTS

HITS, ALARMS = stats.norm(3, 2), stats.expon(-4, 0.9)
ALARMS_PER_HOUR, EVENTS_PER_HOUR = 1000, 60
THRESHOLDS = np.linspace(-3, 9, len(COSTS))


def trial(minutes, n_examples=20, seed=0, scores=ALARMS):
    rng = np.random.default_rng(seed)
    alarms = scores.rvs(rng.poisson(ALARMS_PER_HOUR * minutes / 60), rng)
    return Trial(HITS.rvs(n_examples, rng), np.empty(0), alarms, minutes / 60, n_examples, EVENTS_PER_HOUR)


@pytest.mark.filterwarnings("ignore:There is too little background")
@pytest.mark.parametrize(("minutes", "budget"), [(600, 10), (10, 10), (10, 1), (2, 10)])
@pytest.mark.parametrize(("scale", "factor"), [(1.0, 1.5), (1.2, 3)], ids=["usual tail", "heavy tail"])
def test_a_budget_is_spent_even_where_the_background_is_too_short_to_count_it(minutes, budget, scale, factor):
    scores = stats.expon(-4, scale)

    def spent(seed):
        rates = alarm_rates(trial(minutes, seed=seed, scores=scores), THRESHOLDS)
        return ALARMS_PER_HOUR * scores.sf(
            np.interp(cost_within(budget, COSTS, rates, minutes / 60), COSTS, THRESHOLDS)
        )

    assert budget / factor < np.mean([spent(seed) for seed in range(100)]) < budget * factor


def test_a_budget_that_nothing_keeps_gives_the_strictest_cost_and_a_warning():
    with pytest.warns(UserWarning, match="No operating point keeps"):
        assert cost_within(0.1, COSTS, 4 / COSTS, hours=99) == COSTS[-1]


def test_a_score_is_the_share_of_such_detections_that_are_right():
    slope, intercept = calibrate(trial(6000, n_examples=2000))
    logits = np.arange(-2, 7)
    right, wrong = EVENTS_PER_HOUR * HITS.pdf(logits), ALARMS_PER_HOUR * ALARMS.pdf(logits)
    np.testing.assert_allclose(expit(slope * logits + intercept), right / (right + wrong), atol=0.1)


def test_the_intervals_are_those_of_scipy():
    held_out = trial(60)
    point, threshold = operating_points(held_out, THRESHOLDS)[3], THRESHOLDS[3]
    n_found, n_alarms = np.sum(held_out.hits >= threshold), np.sum(held_out.alarms >= threshold)
    assert point.recall == n_found / 20
    assert point.recall_interval == pytest.approx(tuple(stats.binomtest(n_found, 20).proportion_ci(0.9)))
    assert point.false_alarms_per_hour == pytest.approx(n_alarms, rel=0.01)
    poisson = stats.chi2.ppf([0.05, 0.95], [2 * n_alarms, 2 * n_alarms + 2]) / 2
    assert point.false_alarms_interval == pytest.approx(poisson, rel=0.01)


def test_what_was_not_measured_is_not_stated():
    no_examples, no_background = (operating_points(each, THRESHOLDS)[3] for each in (trial(9, 0), trial(0)))
    assert np.isnan([no_examples.recall, no_examples.f_score, *no_examples.recall_interval]).all()
    assert np.isnan([no_background.false_alarms_per_hour, no_background.precision, no_background.f_score]).all()
    assert np.isfinite([no_examples.false_alarms_per_hour, no_background.recall]).all()
    assert np.isnan(point_at(operating_points(trial(9), THRESHOLDS), 50).recall)
