import io
import subprocess
import sys
from statistics import NormalDist

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import datasets
from audioverify.plots import ErrorCurveDisplay, RecallCurveDisplay, ScoreHistogramDisplay

LABELS, SCORES = [0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 5, 4, 6, 7, 8]


def test_roc_passes_through_its_point_of_equal_error():
    display = ErrorCurveDisplay.from_predictions(LABELS, SCORES, name="glass")
    corners = {tuple(point) for point in display.line_.get_xydata().tolist()}
    assert corners - {(0, 0.25)} == {(0, 0), (0, 0.75), (0.25, 0.75), (0.25, 1), (1, 1)}
    assert display.point_.get_xydata().tolist() == [[0.25, 0.75]]
    assert [text.get_text() for text in display.ax_.get_legend().texts] == ["glass (EER 25.0%)"]


def test_det_is_in_normal_deviates():
    display = ErrorCurveDisplay.from_predictions(LABELS, SCORES, kind="det")
    point = [NormalDist().inv_cdf(0.25)] * 2
    np.testing.assert_allclose(display.point_.get_xydata(), [point])
    assert np.isclose(display.line_.get_xydata(), point).all(axis=1).any()


def test_a_perfect_det_curve_stays_in_view():
    display = ErrorCurveDisplay.from_predictions([0, 0, 1, 1], [1, 2, 3, 4], kind="det")
    points = [*display.line_.get_xydata(), *display.point_.get_xydata()]
    assert all(display.ax_.viewLim.contains(*point) for point in points)


def test_twelve_curves_look_different_and_keep_their_names():
    names, ax = ["_a", "$x_1", "$x_1$", *"bcdefghij"], plt.subplots()[1]
    lines = [ErrorCurveDisplay.from_predictions(LABELS, SCORES, name=name, ax=ax).line_ for name in names]
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 12
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.StringIO(), format="svg")
    assert all(f"{name} (EER 25.0%)</text>" in picture.getvalue() for name in names)


def test_each_histogram_is_a_share_of_its_own_class():
    labels = ["alarm", "alarm", *["background"] * 4]
    display = ScoreHistogramDisplay.from_predictions(labels, [5, 9, 0, 1, 2, 4], pos_label="alarm", n_bins=3)
    background, target = (histogram.get_data() for histogram in display.histograms_)
    assert (background.values.tolist(), target.values.tolist()) == ([0.75, 0.25, 0], [0, 0.5, 0.5])
    assert target.edges.tolist() == [0, 3, 6, 9]
    assert list(display.line_.get_xdata()) == [4.5, 4.5]
    assert display.histograms_[1].get_label() == "alarm (n = 2)"


def test_a_verifier_shows_its_own_scores_though_its_target_sorts_first(verifier):
    clips, labels = datasets.make_clips(["alarm"], n_clips=3, random_state=1)
    display = ScoreHistogramDisplay.from_estimator(verifier, clips, labels)
    np.testing.assert_allclose(display.target_scores, verifier[:-1].score_samples(clips[:3]))
    assert display.threshold == verifier[1].threshold_
    assert ErrorCurveDisplay.from_estimator(verifier, clips, labels).eer == 0


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB(), av.TwoClassGMMVerifier(n_components=1)])
@pytest.mark.parametrize(("pos_label", "positive"), [(None, "alarm"), ("background", "background")])
def test_the_threshold_parts_scores_as_predict_does(model, pos_label, positive):
    y = np.repeat(["alarm", "background"], 50)
    X = np.random.default_rng(0).normal(size=(100, 2)) + (y == "alarm")[:, None]
    display = ScoreHistogramDisplay.from_estimator(model.fit(X, y), X, y, pos_label=pos_label)
    np.testing.assert_array_equal(
        display.target_scores >= display.threshold, model.predict(X[y == positive]) == positive
    )


@pytest.mark.parametrize("y", [[-1, -1, 1, 1], [1, 1, 0, 0], ["crack", "leak", "background", "background"]])
def test_anomalies_are_the_target_of_a_one_class_verifier(y):
    model = make_pipeline(av.MFCCTransformer(), av.OneClassGMMVerifier(n_components=2))
    model.fit([datasets.make_background(10)])
    clips = datasets.make_clips(["glass"], n_clips=2)[0]
    display = ScoreHistogramDisplay.from_estimator(model, clips, y)
    np.testing.assert_allclose(display.target_scores, -model.score_samples(clips[:2]))
    assert display.target_scores.min() > max(display.threshold, display.background_scores.max())
    assert ErrorCurveDisplay.from_estimator(model, clips, y).eer == 0


@pytest.mark.parametrize("y_true", [[0, 2], [0, [(1, 2, 2)]], ["background", {2}]])
def test_perfect_detections_reach_full_recall_whatever_the_background_is_called(y_true):
    display = RecallCurveDisplay.from_predictions(y_true, [[], [(1, 2, 2, 0.9)]], durations=5)
    assert display.line_.get_xydata().tolist() == [[0, 0], [0, 1]]


def test_recall_curve_measures_the_recordings_and_takes_labels(verifier):
    alarm, room = datasets.make_clips(["alarm"], n_clips=1, random_state=1)[0]
    X, y = [alarm, room, alarm], ["alarm", "alarm", "background"]
    display = RecallCurveDisplay.from_estimator(verifier, X, y)
    hours = sum(len(samples) / rate for samples, rate in X) / 3600
    assert display.line_.get_xydata()[-1] == pytest.approx([1 / hours, 0.5])
    assert display.ax_.viewLim.contains(1 / hours, 0.5)


@pytest.mark.parametrize(
    ("y_true", "y_pred", "durations", "message"),
    [
        ([[(0, 1, "a")]], [[(0, 1, "a")]], 9, r"y_pred\[0\], event 0: its score"),
        ([[]], [[]], 9, "y_true has no events"),
        ([[(0, 1, "a")]], [[], []], 9, "one item per recording"),
        ([[(0, 1, "a")]], [[]], 0, "durations"),
    ],
)
def test_recall_curve_names_bad_input(y_true, y_pred, durations, message):
    with pytest.raises(ValueError, match=message):
        RecallCurveDisplay.from_predictions(y_true, y_pred, durations=durations)


def test_verification_displays_name_bad_input(verifier):
    with pytest.raises(ValueError, match="kind must be one of"):
        ErrorCurveDisplay.from_predictions(LABELS, SCORES, kind="pr")
    with pytest.raises(ValueError, match="n_bins"):
        ScoreHistogramDisplay.from_predictions(LABELS, SCORES, n_bins=0)
    with pytest.raises(ValueError, match="pos_label='dog'"):
        ErrorCurveDisplay.from_estimator(verifier, [], [], pos_label="dog")
    with pytest.raises(ValueError, match="use RecallCurveDisplay"):
        ErrorCurveDisplay.from_estimator(verifier[0], [], [])


def test_without_matplotlib_the_import_works_and_drawing_says_what_to_install():
    code = (
        "import sys; sys.modules['matplotlib'] = None; from audioverify import plots; print('imported');"
        "plots.StripDisplay.from_predictions([], [])"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "imported\n"
    assert "pip install '.[plot]'" in result.stderr
