import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import GridSearchCV, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB

from audioverify import OneClassGMMVerifier
from audioverify.metrics import eer_scorer, eer_threshold, eer_threshold_scorer, equal_error_rate, error_rates

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=30)


@given(negatives=scores, positives=scores)
def test_the_eer_is_the_most_balanced_point_of_the_roc_curve(negatives, positives):
    y, values = [0] * len(negatives) + [1] * len(positives), negatives + positives
    false_alarms, hits, _ = roc_curve(y, values, drop_intermediate=False)
    best = min(zip(np.abs(false_alarms + hits - 1).round(9), (false_alarms + 1 - hits) / 2, strict=True))[1]
    assert equal_error_rate(y, values) == pytest.approx(best)
    assert np.mean(error_rates(y, values, eer_threshold(y, values))) == pytest.approx(best)


def test_ties_and_perfect_separation_give_finite_thresholds():
    assert (equal_error_rate([0, 1], [3, 3]), eer_threshold([0, 1], [3, 3])) == (0.5, 3)
    assert (equal_error_rate([0, 0, 1], [1, 2, 10]), eer_threshold([0, 0, 1], [1, 2, 10])) == (0, 6)


def test_a_background_that_sorts_last_is_not_guessed_to_be_positive():
    with pytest.raises(ValueError, match="pos_label='alarm' for score_samples"):
        equal_error_rate(["alarm", "background"], [5, 1])
    assert equal_error_rate(["alarm", "background"], [5, 1], pos_label="alarm") == 0
    with pytest.raises(ValueError, match="pos_label=-1 for score_samples"):
        equal_error_rate([-1, 0], [5, 1])


@pytest.mark.parametrize(("y", "values", "message"), [([1, 1], [0, 1], "two classes"), ([0, 1], [0, np.nan], "NaN")])
def test_bad_input(y, values, message):
    with pytest.raises(ValueError, match=message):
        equal_error_rate(y, values)


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], ["background", "alarm"]])
@pytest.mark.parametrize("routing", [False, True])
def test_the_scorers(labels, routing):
    codes = np.repeat([0, 1], [900, 100])
    X, y = np.random.default_rng(0).normal(2 * codes)[:, None], np.array(labels)[codes]
    eer = equal_error_rate(codes, X[:, 0])
    model = LogisticRegression().fit(X, y)
    with config_context(enable_metadata_routing=routing):
        for classifier in (model, GaussianNB()):
            search = GridSearchCV(classifier, {}, scoring=eer_scorer, cv=2, error_score="raise").fit(X, y)
            assert search.score(X, y) == pytest.approx(-eer)
        tuned = TunedThresholdClassifierCV(model, scoring=eer_threshold_scorer, cv="prefit", refit=False).fit(X, y)
        assert eer_threshold_scorer(tuned, X, y) == pytest.approx(-eer, abs=0.015)
        with pytest.raises(AttributeError, match="use eer_threshold_scorer"):
            TunedThresholdClassifierCV(LogisticRegression(), scoring=eer_scorer).fit(X, y)


def test_the_scorers_refuse_labels_that_the_model_does_not_know():
    X = [[0.0], [1.0]]
    model = LogisticRegression().fit(X, ["a", "b"])
    with pytest.raises(ValueError, match="the same two classes"):
        eer_scorer(model, X, ["c", "d"])
    with pytest.raises(ValueError, match="but y has the labels"):
        eer_threshold_scorer(LogisticRegression().fit(X, [-1, 1]), X, [0, 1])


def machine_recordings():
    """Features of eight normal recordings, and of four with a fault."""
    rng = np.random.default_rng(0)
    return [rng.normal(shift, size=(40, 2)) for shift in [0] * 8 + [5] * 4]


@pytest.mark.parametrize(
    ("normal", "faults", "background"),
    [
        (1, [-1], None),
        (0, [1], None),
        (False, [True], None),
        (0, [-1], None),
        ("background", ["alarm", "crack"], None),
        ("normal", ["fault"], "normal"),
        ("fine", ["worn"], "fine"),
        (2, [1], 2),
    ],
)
@pytest.mark.parametrize("fit_with_y", [True, False])
def test_a_perfect_one_class_verifier_has_no_error_under_any_labels(normal, faults, background, fit_with_y):
    X, y = machine_recordings(), [normal] * 8 + (faults * 4)[:4]
    model = OneClassGMMVerifier(n_components=1, background=background)
    assert eer_scorer(model.fit(X, y) if fit_with_y else model.fit(X[:8]), X, y) == 0


def test_a_search_of_one_class_verifiers_scores_them_the_right_way_round():
    X, y = machine_recordings(), [0] * 8 + [1] * 4
    search = GridSearchCV(OneClassGMMVerifier(), {"n_components": [1, 2]}, scoring=eer_scorer, cv=StratifiedKFold(2))
    assert search.fit(X, y).cv_results_["mean_test_score"].tolist() == [0, 0]
    assert search.score(X, y) == eer_scorer(search, X, y) == 0


def test_the_normal_label_is_not_guessed():
    X = machine_recordings()
    with pytest.raises(ValueError, match="is the normal sound"):
        eer_scorer(OneClassGMMVerifier(n_components=1).fit(X[:8]), X, ["normal"] * 8 + ["fault"] * 4)
