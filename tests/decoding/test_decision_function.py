"""The score per recording of whatever predicts events, and what eer_scorer makes of it."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline

import audioverify as av
from audioverify.decoding import peak_margins

pytestmark = pytest.mark.filterwarnings("ignore:Few held-out examples")

CLIPS, LABELS = av.datasets.make_clips(["alarm"], n_clips=6)
NAMINGS = [("alarm", "background"), ("glass", "background"), (1, 0)]


def scores(values, silent=None):
    columns = ["alarm", "background", "glass"][: np.shape(values)[1]]
    return av.Frames.from_hop(values, 0.1, columns=columns, background="background", silent=silent)


def pipe(*steps):
    return make_pipeline(av.MFCCTransformer(n_mfcc=6, deltas=0), *steps)


@pytest.mark.parametrize("decoder", [av.HangoverSmoother(), av.DurationDecoder(), av.ProbabilityDecoder()], ids=repr)
def test_the_score_is_the_highest_mean_margin_in_any_blocks(decoder):
    rng = np.random.default_rng(0)
    frames = scores(rng.random((60, 3)), rng.random(60) < 0.2)
    rows = frames.values[~frames.silent].tolist()
    margins = [[row[own] - max(row[:own] + row[own + 1 :]) for row in rows] for own in (0, 2)]
    expected = [max(sum(own[start : start + 8]) / 8 for start in range(len(own) - 7)) for own in margins]
    np.testing.assert_allclose(decoder.decision_function([frames]), [expected])
    np.testing.assert_allclose(peak_margins(frames[start : start + 3] for start in range(0, 60, 3)), expected)


def test_recordings_without_events_are_ranked_and_silence_comes_last():
    X = [scores([[-1.0, 0]] * 20), scores([[-2.0, 0]] * 3), scores([[-1.0, 0]] * 20, np.ones(20, bool))]
    assert not any(av.HangoverSmoother().predict(X))
    assert av.HangoverSmoother().decision_function(X).tolist() == [-1, -2, -10_000]


def test_several_sounds_give_the_mean_rate_and_unknown_time_is_no_absence():
    X = [scores([[alarm, 0.0, glass]] * 10) for alarm, glass in [(4, -9), (-3, -9), (-2, -9), (-9, 5)]]
    y = [{"alarm"}, [(0, 1, "alarm")], [], {"glass"}]
    assert av.eer_scorer(av.HangoverSmoother(), X, y) == -(0.5 + 0) / 2
    y[2] = av.Annotation([], reviewed=[(0, 0.5)])
    assert av.eer_scorer(av.HangoverSmoother(), X, y) == 0
    with pytest.raises(ValueError, match=r"one of the model's sounds, \['alarm', 'glass'\]"):
        av.eer_scorer(av.HangoverSmoother(), X, ["background"] * 4)


@pytest.mark.parametrize(("sound", "background"), NAMINGS)
@pytest.mark.parametrize(
    "model",
    [
        pipe(av.HierarchicalAED(n_components=1)),
        pipe(av.FrameClassifier(GaussianNB())),
        pipe(av.OneClassGMMVerifier(n_components=1), av.DurationDecoder()),
        av.PerSite(pipe(av.OneClassGMMVerifier(n_components=1), av.HangoverSmoother()), site_of=lambda _: "hall"),
    ],
    ids=["tree", "frames", "anomaly", "sites"],
)
def test_the_score_is_high_for_the_sound_whatever_its_label(model, sound, background):
    is_sound = np.equal(LABELS, "alarm")
    y = [sound if own else background for own in is_sound]
    values = model.fit(CLIPS[::2], y[::2]).decision_function(CLIPS)
    assert values[is_sound].min() > values[~is_sound].max()
    assert av.eer_scorer(model, CLIPS, y) == 0
    assert av.eer_scorer(model, CLIPS, [background if own else sound for own in is_sound]) == -1


def test_a_site_has_the_columns_of_the_global_model():
    clips, labels = av.datasets.make_clips(["alarm", "knock"], n_clips=3)
    sites = {
        len(clip[0]): {"alarm": "hall", "knock": "yard"}.get(label) for clip, label in zip(clips, labels, strict=True)
    }
    model = av.PerSite(pipe(av.HierarchicalAED(n_components=1)), site_of=lambda clip: sites[len(clip[0])])
    knock = clips[list(labels).index("knock")]
    own = model.fit(clips, labels).estimators_["yard"].decision_function([knock])[0]
    assert model.decision_function([knock]).tolist() == [[-10_000, own]]


@pytest.mark.parametrize(("sound", "background"), NAMINGS)
def test_one_search_compares_the_detector_and_the_papers(sound, background):
    systems = [av.EventDetector(n_steps=40), av.presets.two_class_verifier(), av.presets.ait_detector()]
    options = {"scoring": av.eer_scorer, "cv": StratifiedKFold(2), "error_score": "raise", "refit": False}
    search = GridSearchCV(Pipeline([("system", systems[0])]), {"system": systems}, **options)
    search.fit(CLIPS, [sound if label == "alarm" else background for label in LABELS])
    assert (search.cv_results_["mean_test_score"] > -0.2).all()


def test_the_detector_scores_a_long_file_in_flat_memory(tmp_path):
    detector, peaks = av.EventDetector(n_steps=4, n_jobs=1).fit(CLIPS, LABELS), []
    for minutes in (1, 10, 30):  # the first run compiles, and the second fills whole blocks
        soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.01, minutes * 960_000), 16_000)
        tracemalloc.start()
        value = detector.decision_function([tmp_path / "a.wav"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
    np.testing.assert_allclose(value, detector.pipeline_.decision_function([tmp_path / "a.wav"]), atol=1e-5)
