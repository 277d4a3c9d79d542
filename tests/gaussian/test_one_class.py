import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from audioverify import (
    Annotation,
    DurationDecoder,
    EventStream,
    Frames,
    HangoverSmoother,
    MFCCTransformer,
    OneClassGMMVerifier,
)

RATE = 16_000


def frames(mean, seed, n_frames=200):
    return Frames.from_hop(np.random.default_rng(seed).normal(mean, 1, (n_frames, 4)), 0.01)


def hiss(seconds, seed):
    return np.random.default_rng(seed).normal(0, 0.01, round(seconds * RATE))


NORMAL, FAULTY = [frames(0, seed) for seed in range(12)], [frames(3, seed) for seed in range(12, 18)]


@pytest.mark.parametrize(
    ("labels", "background"),
    [([1, -1], None), ([0, 1], None), ([False, True], None), (["Background", "x"], None), (["normal", "x"], "normal")],
)
def test_only_recordings_marked_as_normal_are_learnt(labels, background):
    model = OneClassGMMVerifier(n_components=2, background=background)
    assert model.fit_predict(NORMAL + FAULTY, [labels[0]] * 12 + [labels[1]] * 6).tolist() == [1] * 12 + [-1] * 6
    assert model.background_ == labels[0]
    assert model.threshold_ == OneClassGMMVerifier(n_components=2).fit(NORMAL).threshold_


@pytest.mark.parametrize(("y", "message"), [(["normal", "fault"], "background="), ([-1, -1], "not among")])
def test_labels_that_mark_nothing_as_normal_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        OneClassGMMVerifier().fit(NORMAL[:2], y)


def test_marked_faults_and_unreviewed_time_are_not_learnt():
    recording = Frames.from_hop(np.vstack([NORMAL[0], FAULTY[0], NORMAL[1], FAULTY[1]]), 0.01)
    model = OneClassGMMVerifier(n_components=1).fit([recording], [Annotation([(2, 4, "rattle")], [(0, 6)])])
    np.testing.assert_allclose(model.mixtures_.means[0], np.vstack(NORMAL[:2]).mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("budget", [None, 1000])
@pytest.mark.parametrize("is_joined", [False, True], ids=["clips", "one recording"])
def test_an_odd_clip_does_not_deafen_the_model(budget, is_joined):
    X = [*NORMAL, frames(30, 99)]
    X = [Frames.from_hop(np.vstack(X), 0.01)] if is_joined else X
    pipe = make_pipeline(OneClassGMMVerifier(n_components=2, false_alarms_per_hour=budget), DurationDecoder())
    with pytest.warns(UserWarning, match=rf"in X\[{len(X) - 1}\] is far from all other normal sound"):
        pipe.fit(X)
    assert all(pipe.predict(FAULTY))
    assert pipe[0].predict([frames(0, 50), *FAULTY, frames(30, 51)]).tolist() == [1] + [-1] * 7


@pytest.mark.filterwarnings("error")
def test_a_sound_that_recurs_is_learnt_as_normal():
    model = OneClassGMMVerifier(n_components=2).fit(NORMAL + [frames(30, seed) for seed in range(90, 94)])
    assert model.predict([frames(30, 51), frames(-30, 52)]).tolist() == [1, -1]


@pytest.mark.filterwarnings("ignore:.*cannot confirm")
@pytest.mark.parametrize(("minutes", "budget"), [(20, 120), (2, 30)])
def test_the_budget_is_spent_on_unseen_normal_sound(minutes, budget):
    def machine(seed, minutes):  # its level wanders, as a real one's does
        values = np.random.default_rng(seed).normal(size=(minutes * 1200, 4))
        return Frames.from_hop(sosfilt(butter(1, 0.1, output="sos"), values, axis=0), 0.05)

    pipe = make_pipeline(OneClassGMMVerifier(n_components=1, false_alarms_per_hour=budget), DurationDecoder())
    counts = [len(pipe.fit([machine(seed, minutes)]).predict([machine(10 + seed, 60)])[0]) for seed in range(8)]
    assert budget / 2 < np.mean(counts) < 1.5 * budget


def test_a_budget_says_what_it_lacks():
    with pytest.warns(UserWarning, match=r"0\.4 minutes .* cannot confirm 2 false alarms per hour, which takes 90"):
        OneClassGMMVerifier(false_alarms_per_hour=2).fit(NORMAL)
    for X, budget, message in [
        (NORMAL, 0, "false_alarms_per_hour must be"),
        ([own.values for own in NORMAL], 2, "false_alarms_per_hour needs features with times"),
        ([frames(0, 0, 100)], 2, "false_alarms_per_hour cannot be set on"),
    ]:
        with pytest.raises(ValueError, match=message):
            OneClassGMMVerifier(n_components=1, false_alarms_per_hour=budget).fit(X)


def test_a_brief_fault_is_not_averaged_away_and_length_alone_is_none():
    model = OneClassGMMVerifier(n_components=1).fit(NORMAL)
    long = [frames(0, seed, 20_000) for seed in range(20, 40)]
    assert (model.predict(long) == 1).all()
    for recording in long:
        recording.values[500:520] += 2
    assert (model.predict(long) == -1).all()


@pytest.mark.parametrize("front_end", [MFCCTransformer(), MFCCTransformer(n_mfcc=None, deltas=0)], ids=["mfcc", "mel"])
def test_matched_filters_find_a_thump_that_the_likelihood_misses(front_end):
    clips = [hiss(2, seed) for seed in range(60)]
    thump = sosfilt(butter(2, (500, 1200), "bandpass", fs=RATE, output="sos"), hiss(0.06, 99))
    for clip in clips[40:]:
        clip[9000:9960] += 3 * thump * np.exp(-np.arange(960) / 400)
    named = list(front_end.fit_transform([(clip, RATE) for clip in clips]))
    unnamed = [Frames.from_hop(own.values, 0.01, silent=own.silent) for own in named]
    with_filters, without = (
        roc_auc_score([1] * 20 + [0] * 20, OneClassGMMVerifier(n_components=1).fit(X[:20]).score_samples(X[20:]))
        for X in (named, unnamed)
    )
    assert with_filters > max(0.9, without + 0.1)


@pytest.mark.parametrize("last", [HangoverSmoother(), DurationDecoder(min_duration=0.5)], ids=repr)
def test_a_dead_microphone_is_an_anomaly(last):
    pipe = make_pipeline(MFCCTransformer(), OneClassGMMVerifier(n_components=1), last).fit([(hiss(20, 0), RATE)])
    dropout = hiss(6, 1)
    dropout[2 * RATE : 4 * RATE] = 0
    assert pipe[:2].predict([(np.zeros(RATE), RATE), (dropout, RATE), (hiss(2, 2), RATE)]).tolist() == [-1, -1, 1]
    found = pipe.predict([(dropout, RATE)])[0]
    assert any(event.onset < 2.15 and event.offset > 3.95 for event in found)
    stream = EventStream(pipe, RATE)
    live = [event for block in np.split(dropout, 120) for event in stream.push(block)] + stream.close()
    assert [event[:3] for event in live] == [event[:3] for event in found]


def test_silence_that_normal_recordings_have_is_normal():
    def padded(seed, n_silent):
        return Frames.from_hop(frames(0, seed, 200 + n_silent).values, 0.01, silent=np.arange(200 + n_silent) >= 200)

    model = OneClassGMMVerifier(n_components=1).fit([padded(seed, 100) for seed in range(12)])
    assert model.predict([padded(0, 150), padded(0, 300)]).tolist() == [1, -1]


@pytest.mark.parametrize("n_copies", [3, 4, 6])
def test_copies_of_a_clip_teach_what_the_clip_does(n_copies):
    model = OneClassGMMVerifier().fit(NORMAL[:1] * n_copies)
    assert model.threshold_ == OneClassGMMVerifier().fit(NORMAL[:1]).threshold_
    assert model.predict([*NORMAL[:2], FAULTY[0]]).tolist() == [1, 1, -1]


@pytest.mark.parametrize("seed", range(4))
def test_near_copies_of_a_clip_are_normal(seed):
    copies = [NORMAL[seed].with_values(NORMAL[seed].values + 1e-6 * index) for index in range(4)]
    assert OneClassGMMVerifier().fit(copies).predict([*copies, FAULTY[0]]).tolist() == [1, 1, 1, 1, -1]
