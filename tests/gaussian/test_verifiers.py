import joblib
import numpy as np
import pytest
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline

from audioverify import (
    DurationDecoder,
    Frames,
    HangoverSmoother,
    MFCCTransformer,
    OneClassGMMVerifier,
    TwoClassGMMVerifier,
    datasets,
    metrics,
)


def noisy(means, seed=0, n_frames=100, n_features=2):
    rng = np.random.default_rng(seed)
    return [Frames.from_hop(rng.normal(mean, 1, (n_frames, n_features)), 0.01) for mean in means]


X, Y = noisy([0] * 6 + [1] * 6), ["background"] * 6 + ["alarm"] * 6


def test_scores_are_the_mean_log_likelihood_ratio_and_follow_scikit_learns_signs():
    model = TwoClassGMMVerifier(n_components=1).fit(X, Y)
    quiet, alarm = np.vstack(X[:6]), np.vstack(X[6:])
    ratios = [
        (norm(alarm.mean(0), alarm.std(0)).logpdf(x) - norm(quiet.mean(0), quiet.std(0)).logpdf(x)).sum(1) for x in X
    ]
    np.testing.assert_allclose(model.score_samples(X), np.mean(ratios, axis=1), atol=1e-6)
    assert model.predict(X).tolist() == Y
    assert (model.decision_function(X)[:6] > 0).all()  # classes_[1] is "background"

    scores = model.set_params(window=0.2, step=0.2).transform(X)[0]
    assert scores.columns[scores.background] == "background"
    np.testing.assert_allclose(scores[:, 0], np.repeat(ratios[0].reshape(5, 20).mean(axis=1), 20), atol=1e-6)
    sliding = model.set_params(window=0.05, step=None).transform(X)[0]
    np.testing.assert_allclose(sliding[2:-2, 0], np.convolve(ratios[0], np.ones(5) / 5, "valid"), atol=1e-6)


@pytest.mark.parametrize("labels", [["background", "alarm"], [0, 1], [False, True]])
@pytest.mark.parametrize("threshold", [-5, 5])
def test_a_number_is_both_thresholds_and_a_tie_is_target(labels, threshold):
    model = TwoClassGMMVerifier(threshold=threshold, window=9, step=9).fit(X, np.repeat(labels, 6))
    assert (model.threshold_, model.window_threshold_, model.eer_) == (threshold, threshold, None)
    score = model.score_samples(X[:1])[0]
    assert score != round(score)
    model.threshold_, model.window_threshold_ = (
        score,
        model.transform(X[:1])[0][0, model.classes_.tolist().index(labels[1])],
    )
    assert model.predict(X[:1])[0] == HangoverSmoother().predict(model.transform(X[:1]))[0][0].label == labels[1]


def test_the_eer_comes_from_held_out_recordings():
    alike = noisy([0] * 60, n_frames=10, n_features=20)
    model = TwoClassGMMVerifier(n_components=16).fit(alike, [0, 1] * 30)
    assert metrics.equal_error_rate([0, 1] * 30, model.score_samples(alike)) < 0.05
    assert model.eer_ > 0.3


def test_windows_have_their_own_threshold_and_eer():
    model = TwoClassGMMVerifier(n_components=1, window=0.01).fit(X, Y)
    assert model.eer_ == 0
    assert model.window_eer_ == pytest.approx(norm.cdf(-np.sqrt(2) / 2), abs=0.03)


def test_a_predefined_split_is_a_separate_set():
    model = TwoClassGMMVerifier(cv=PredefinedSplit([-1, -1, -1, 0, 0, 0] * 2)).fit(X, Y)
    alone = TwoClassGMMVerifier(threshold=0).fit(X[:3] + X[6:9], Y[:3] + Y[6:9])
    np.testing.assert_array_equal(model.score_samples(X), alone.score_samples(X))
    assert model.threshold_ == pytest.approx(
        metrics.eer_threshold([0] * 3 + [1] * 3, alone.score_samples(X[3:6] + X[9:]))
    )
    with pytest.raises(ValueError, match="every class"):
        TwoClassGMMVerifier(cv=PredefinedSplit([0] * 6 + [-1] * 6)).fit(X, Y)


def test_one_example_fits_with_a_warning():
    with pytest.warns(UserWarning, match="threshold comes from training data"):
        assert TwoClassGMMVerifier(n_components=1).fit(X[:7], Y[:7]).predict(X).tolist() == Y


def test_mixture_counts_per_class_and_convergence():
    model = TwoClassGMMVerifier(n_components={"alarm": 2, "background": 5}).fit(X, Y)
    assert (model.mixtures_.sizes.tolist(), model.converged_) == ([5, 2], True)
    with pytest.warns(ConvergenceWarning):
        assert not model.set_params(max_iter=1).fit(X, Y).converged_
    with pytest.raises(ValueError, match="no entry for the class 'background'"):
        TwoClassGMMVerifier(n_components={"alarm": 2}).fit(X, Y)


def test_events_from_two_unnamed_strings_ask_for_the_background():
    y = ["quiet"] * 6 + ["alarm"] * 6
    pipe = make_pipeline(TwoClassGMMVerifier(), HangoverSmoother()).fit(X, y)
    assert pipe[0].predict(X).tolist() == y
    with pytest.raises(ValueError, match="background="):
        pipe.predict(X)
    assert pipe.set_params(twoclassgmmverifier__background="quiet").fit(X, y).predict(X)[-1][0].label == "alarm"


def test_other_features_than_in_fit_are_refused_with_both_values():
    model = TwoClassGMMVerifier().fit(X, Y)
    with pytest.raises(ValueError, match=r"hop of 0\.02 s, but the features in fit had 0\.01 s"):
        model.predict([Frames.from_hop(np.zeros((5, 2)), 0.02)])
    with pytest.raises(ValueError, match="3 features, but TwoClassGMMVerifier is expecting 2"):
        model.predict([np.zeros((5, 3))])
    with pytest.raises(ValueError, match="got audio"):
        model.predict(["night.wav"])
    assert model.predict([frames.values for frames in X]).tolist() == Y


@pytest.mark.parametrize("last", [HangoverSmoother(), DurationDecoder()], ids=repr)
def test_clips_and_one_annotated_recording_teach_events(glass_clips, last):
    (annotated, events), (unseen, truth) = (datasets.make_soundscape(["glass"], random_state=seed) for seed in (1, 2))
    pipe = make_pipeline(MFCCTransformer(), TwoClassGMMVerifier(), last)
    for X, y in [glass_clips, ([annotated], [events]), ([annotated, glass_clips[0][0]], [events, "glass"])]:
        assert pipe.fit(X, y).score([unseen], [truth]) == 1


def test_digital_silence_neither_wins_nor_changes_a_label(glass_clips):
    clips, labels = glass_clips
    padded = [(np.pad(samples, 40_000), rate) for samples, rate in clips]
    pipe = make_pipeline(MFCCTransformer(), TwoClassGMMVerifier()).fit(padded[:6] + clips[6:], labels)
    assert pipe.predict(clips).tolist() == pipe.predict(padded).tolist() == labels
    odd = [(np.zeros(9000), 16_000), (clips[0][0][:9], 16_000)]
    assert pipe.predict(odd)[0] == "background"
    assert np.isfinite([*pipe.score_samples(odd), *np.vstack(pipe.transform(odd)).ravel()]).all()


def test_the_end_of_a_recording_is_no_event():
    pipe = make_pipeline(MFCCTransformer(), TwoClassGMMVerifier(step=0.2), HangoverSmoother(min_duration=0))
    samples, rate = datasets.make_background(2, random_state=5)
    pipe.fit(*datasets.make_clips(["alarm"], n_clips=4))
    assert not any(pipe.predict([(samples[:n], rate) for n in range(16_000, 16_800, 20)]))


def test_map_adaptation_moves_from_the_background_as_far_as_relevance_lets_it():
    fits = [TwoClassGMMVerifier(n_components=1, relevance=r).fit(X, Y).mixtures_.means for r in (1e-6, 600, 1e9)]
    np.testing.assert_allclose([means[1] - means[0] for means in fits], [[1, 1], [0.5, 0.5], [0, 0]], atol=0.1)


@pytest.mark.parametrize("kind", [TwoClassGMMVerifier, OneClassGMMVerifier])
def test_an_adapting_background_follows_a_drift_but_not_a_long_event(kind):
    quiet, loud = noisy([0] * 12, n_features=4), noisy([(6, 6, 0, 0)] * 6, n_features=4)
    X, y = (quiet + loud, [0] * 12 + [1] * 6) if kind is TwoClassGMMVerifier else (quiet, None)
    means = np.zeros((60_000, 4))
    means[:, 0] = np.minimum(np.arange(60_000) / 5000, 7)  # six minutes of drift
    means[40_000:58_000, 1] = 6
    stream = [Frames.from_hop(np.random.default_rng(1).normal(means), 0.01)]
    fixed, adapting = (
        make_pipeline(kind(n_components=1, adaptation_time=time), HangoverSmoother(min_duration=2)).fit(X, y)
        for time in (None, 5)
    )
    before = joblib.hash(adapting)
    assert fixed.predict(stream)[0][0].onset < 350
    np.testing.assert_allclose([event[:2] for event in adapting.predict(stream)[0]], [(400, 580)], atol=0.5)
    assert joblib.hash(adapting) == before


def test_one_class_keeps_its_false_alarm_rate_on_unseen_normal_data():
    model = OneClassGMMVerifier(n_components=1, false_alarm_rate=0.1).fit(noisy([0] * 300))
    unseen = noisy([0] * 300, seed=1)
    assert np.mean(model.predict(unseen) == -1) == pytest.approx(0.1, abs=0.05)
    assert np.vstack(model.transform(unseen)).argmax(axis=1).mean() == pytest.approx(0.1, abs=0.03)
    assert (model.predict(noisy([2] * 5)) == -1).all()


def test_one_class_finds_events_after_one_normal_recording():
    pipe = make_pipeline(MFCCTransformer(), OneClassGMMVerifier(), DurationDecoder()).fit(
        [datasets.make_background(60)]
    )
    recording, truth = datasets.make_soundscape(["rattle", "cough"], n_events=3, random_state=1)
    assert pipe.score([recording], [[(onset, offset, "anomaly") for onset, offset, *_ in truth]]) == 1


def test_one_class_keeps_its_rate_with_few_recordings():
    unseen = noisy([0] * 300, seed=99)
    models = [OneClassGMMVerifier(n_components=1).fit(noisy([0] * 8, seed)) for seed in range(10)]
    assert np.mean([model.predict(unseen) == -1 for model in models]) < 0.03


def test_one_long_background_is_held_out_in_pieces():
    model = TwoClassGMMVerifier(n_components=1).fit(noisy([0], n_frames=1200) + X[6:], Y[5:])
    assert (model.eer_, model.predict(X).tolist()) == (0, Y)


@pytest.mark.parametrize(("labels", "background"), [([0, 1], None), ([False, True], None), (["hum", "alarm"], "hum")])
def test_a_pipelines_score_knows_the_background(labels, background):
    y, verifier = np.repeat(labels, 6), TwoClassGMMVerifier(n_components=1, window=0.5, background=background)
    assert make_pipeline(verifier, HangoverSmoother()).set_output(transform="default").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("labels", "background"), [([0, -1], 0), ([0, 2], 0), ([1, -1], None), ([2, 1], None)])
def test_the_background_is_never_reported_as_events(labels, background):
    pipe = make_pipeline(TwoClassGMMVerifier(n_components=1, window=0.5), HangoverSmoother())
    y = np.repeat(labels, 6)
    if background is None:
        with pytest.raises(ValueError, match="background="):
            pipe.fit(X, y).predict(X)
        pipe.set_params(twoclassgmmverifier__background=labels[0])
    assert [{event.label for event in events} for events in pipe.fit(X, y).predict(X)] == [set()] * 6 + [
        {labels[1]}
    ] * 6


@pytest.mark.parametrize("labels", [["noise", "cough"], ["normal", "fault"], [1, -1], [2, 1]])
def test_score_samples_does_not_guess_the_target(labels):
    y = np.repeat(labels, 6)
    model = TwoClassGMMVerifier(n_components=1).fit(X, y)
    assert (model.predict(X) == y).all()
    assert ((model.decision_function(X) > 0) == (y == model.classes_[1])).all()
    with pytest.raises(ValueError, match="could be the background"):
        model.score_samples(X)
    with pytest.raises(ValueError, match="could be the background"):
        TwoClassGMMVerifier(relevance=16).fit(X, y)
    scores = model.set_params(background=labels[0]).fit(X, y).score_samples(X)
    assert scores[:6].max() < scores[6:].min()


def test_groups_keep_a_speaker_out_of_the_models_that_score_them():
    speakers = np.repeat(np.arange(12), 4)
    voices = noisy(np.random.default_rng(0).normal(0, 2, (12, 20))[speakers], n_frames=20, n_features=20)
    y, model = speakers % 2, TwoClassGMMVerifier(n_components=6, variance_floor=0.1)
    assert model.fit(voices, y).eer_ == 0
    assert model.fit(voices, y, groups=[f"speaker {speaker}" for speaker in speakers]).eer_ > 0.25
    with pytest.warns(UserWarning, match="does not respect them"):
        model.fit(voices, y, groups=y)
    with pytest.raises(ValueError, match="each of the 48 recordings, got 2"):
        model.fit(voices, y, groups=[0, 1])
