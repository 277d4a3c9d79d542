import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import audioverify as av
from audioverify.decoding._frame_classifier import with_context

CODES = np.repeat([0, 1, 0, 2, 0], 20)
VALUES = np.random.default_rng(0).normal(size=(100, 3)) + 8 * np.eye(3)[CODES]
FRAMES = av.Frames.from_hop(VALUES, 0.1)
EVENTS = [(2, 4, "owl"), (6, 8, "ant")]


def test_scores_are_the_classifiers_log_probabilities():
    weighted = LogisticRegression(class_weight={"owl": 3})
    (scores,) = av.FrameClassifier(weighted).fit([FRAMES], [EVENTS]).transform([FRAMES])
    expected = weighted.fit(VALUES, np.array(["background", "owl", "ant"])[CODES]).predict_log_proba(VALUES)
    assert (scores.columns, scores.background) == (("ant", "background", "owl"), 1)
    np.testing.assert_allclose(scores.values, expected, atol=1e-6)


@pytest.mark.parametrize("classifier", [GaussianNB(), RidgeClassifier(), SVC(decision_function_shape="ovo")])
@pytest.mark.parametrize("events", [EVENTS, [(2, 4, 10), (6, 8, 9)], [(2, 4, "owl")]])
def test_any_classifier_finds_the_events(classifier, events):
    model = av.FrameClassifier(classifier).fit([FRAMES], [events])
    assert [event[:3] for event in model.predict([FRAMES])[0]] == events
    np.testing.assert_allclose(np.exp(model.transform([FRAMES])[0]).sum(axis=1), 1, atol=1e-5)


def test_unknown_time_and_silence_teach_nothing():
    frames = av.Frames.from_hop(VALUES, 0.1, silent=np.arange(100) // 5 == 4)
    model = av.FrameClassifier(GaussianNB()).fit([frames], [av.Annotation(EVENTS[:1], reviewed=[(0, 5)])])
    assert model.estimator_.class_count_.tolist() == [30, 15]
    assert model.predict([frames])[0][0][:3] == (2.5, 4, "owl")


def test_context_against_a_loop():
    silent = np.random.default_rng(1).random(100) < 0.4
    widened = with_context(av.Frames.from_hop(VALUES, 0.1, silent=silent), 3).values
    for row in range(100):
        sides = [
            [i for i in side if 0 <= i < 100 and not silent[i]]
            for side in (range(row - 3, row), range(row + 1, row + 4))
        ]
        np.testing.assert_allclose(widened[row], np.hstack([VALUES[rows or [row]].mean(0) for rows in [[], *sides]]))


def test_a_pipeline_as_classifier_under_scikit_learns_settings():
    with config_context(transform_output="pandas", enable_metadata_routing=True):
        model = av.FrameClassifier(make_pipeline(StandardScaler(), LogisticRegression()), context=0.2)
        assert make_pipeline(model, av.HangoverSmoother()).fit([FRAMES], [EVENTS]).score([FRAMES], [EVENTS]) == 1


@pytest.mark.parametrize(
    ("model", "features", "message"),
    [
        (av.FrameClassifier(StandardScaler()), FRAMES, "must be a classifier"),
        (av.FrameClassifier(LinearRegression()), FRAMES, "must be a classifier"),
        (av.FrameClassifier(GaussianNB(), context=-1), FRAMES, "context"),
        (av.FrameClassifier(GaussianNB(), context=1), VALUES, "from_hop"),
    ],
)
def test_bad_settings(model, features, message):
    with pytest.raises(ValueError, match=message):
        model.fit([features, features], ["owl", "background"])
