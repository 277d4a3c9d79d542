import pickle

import numpy as np
import pytest
import soundfile
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from audioverify import HangoverSmoother, OneClassGMMVerifier
from audioverify.core import Frames
from audioverify.metrics import EventScoreMixin, event_f_scorer, make_event_f_scorer

CLIP = (np.zeros(16000), 8000)


class Constant(EventScoreMixin, BaseEstimator):
    """Finds the same event in every recording."""

    def __init__(self, event=(0.0, 2.0, "dog"), background=None, input_rate=None):
        self.event, self.background, self.input_rate = event, background, input_rate

    def fit(self, X, y):
        self.background_, self.classes_ = self.background, [self.background, self.event[2]]
        return self

    def predict(self, X):
        return [[self.event] for _ in X]


def test_a_grid_search_finds_the_right_event():
    grid = {"event": [(0.0, 0.5, "dog"), (0.0, 2.0, "dog"), (1.0, 2.0, "dog")]}
    search = GridSearchCV(Constant(), grid, scoring=event_f_scorer, cv=2).fit([CLIP] * 4, [[(0, 2, "dog")]] * 4)
    assert search.cv_results_["mean_test_score"].tolist() == [0, 1, 0]


def test_the_options_survive_pickling():
    scorer = pickle.loads(pickle.dumps(make_event_f_scorer(collar=0.5, offsets=False)))
    y = [[(0.4, 0.6, "dog")]]
    assert scorer(Constant(), [CLIP], y) == 1
    assert make_event_f_scorer(collar=0.5)(Constant(), [CLIP], y) == 0
    assert make_event_f_scorer(offsets=False)(Constant(), [CLIP], y) == 0
    assert make_event_f_scorer(iou=0.1)(Constant(), [CLIP], y) == 1


def test_every_kind_of_recording_gives_its_duration(tmp_path):
    soundfile.write(tmp_path / "a.wav", *CLIP)
    X = [tmp_path / "a.wav", CLIP, CLIP[0], Frames.from_hop(np.zeros((200, 1)), 0.01)]
    classifier = Constant(input_rate=8000)
    classifier.predict = lambda X: ["dog"] * len(X)
    assert event_f_scorer(classifier, X, [[(0, 2, "dog")]] * 4) == 1
    assert event_f_scorer(classifier, X, [[(0, 0.9, "dog")]] * 4) == 0


def test_the_fitted_background_is_no_event():
    X, y = [CLIP] * 2, [1, 5]
    model = Constant((0.0, 2.0, 1), background=5)
    pipe = make_pipeline(FunctionTransformer(), model)
    search = GridSearchCV(pipe, {}, scoring=event_f_scorer, cv=2)
    for estimator in (model, pipe, search):
        assert event_f_scorer(estimator.fit(X, y), X, y) == pytest.approx(2 / 3)


@pytest.mark.parametrize(("other", "expected"), [(0, 2 / 3), ("Background", 2 / 3), ("cat", 0.5)])
def test_y_may_have_its_own_name_for_the_background(other, expected):
    model = Constant(background="background").fit([], [])
    assert model.score([CLIP] * 2, [[(0, 2, "dog")], other]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("normal", "fault"),
    [(1, -1), (0, 1), ("background", "anomaly"), ("background", {"crack", "leak"}), ([], [(0, 1, "leak")])],
)
def test_every_fault_is_an_anomaly_to_a_one_class_detector(normal, fault):
    values = np.random.default_rng(0).normal(size=(4, 100, 2))
    X = [Frames.from_hop(own, 0.01) for own in values]
    model = make_pipeline(OneClassGMMVerifier(n_components=1), HangoverSmoother()).fit(X)
    X = [Frames.from_hop(np.full((100, 2), level), 0.01) for level in (0, 9, 9)]
    assert model.score(X, [normal, fault, fault]) == event_f_scorer(model, X, [normal, fault, fault]) == 1
    assert model.score(X, [normal, fault, normal]) == pytest.approx(2 / 3)


def test_a_weight_counts_a_recording_that_many_times():
    y = ["dog", [], [(5, 6, "dog")]]
    repeated = Constant().score([CLIP] * 4, [y[0], y[0], y[0], y[1]])
    assert Constant().score([CLIP] * 3, y, sample_weight=[3, 1, 0]) == pytest.approx(repeated) == 6 / 7


@pytest.mark.parametrize("scoring", [None, event_f_scorer, {"f": event_f_scorer}])
def test_scoring_works_with_metadata_routing(scoring):
    X, y = [CLIP] * 4, ["dog", "background"] * 2
    with config_context(enable_metadata_routing=True):
        pipe = make_pipeline(FunctionTransformer(), Constant().set_score_request(sample_weight=True))
        refit = "f" if isinstance(scoring, dict) else True
        search = GridSearchCV(pipe, {}, scoring=scoring, refit=refit, cv=2, error_score="raise").fit(X, y)
        assert search.best_score_ == search.score(X, y) == pytest.approx(2 / 3)
        assert pipe.fit(X, y).score(X, y, sample_weight=[1, 0, 1, 0]) == 1


def test_bad_arguments_get_a_message():
    with pytest.raises(ValueError, match="collar"):
        make_event_f_scorer(collar=-1)
    with pytest.raises(ValueError, match="each of the 1 recordings, got 2"):
        event_f_scorer(Constant(), [CLIP], ["dog", "dog"])
    with pytest.raises(ValueError, match="sample_weight must be 1 finite"):
        Constant().score([CLIP], ["dog"], sample_weight=[1, 2])
