"""Labels as people leave them: without times, and unfinished."""

import numpy as np
import pytest
import soundfile

from audioverify import Annotation, EventDetector, datasets, load_folder, metrics, read_audio, write_events

RATE = 16_000


def f_score(detector, kinds, others=()):
    recording, truth = datasets.make_soundscape([*kinds, *others], random_state=99)
    wanted = [event for event in truth if event.label in kinds]
    return metrics.event_scores([wanted], detector.predict([recording]), iou=0.3).f_score


@pytest.fixture(scope="module")
def office(data):
    """The twenty real sounds of a class."""
    return lambda kind: [
        read_audio(path, sample_rate=RATE) for path in sorted(data.glob(f"corpus/office/{kind}/*.flac"))
    ]


@pytest.fixture(scope="module")
def over_rain(data):
    """Sounds one after another at 10 dB, with the truth."""
    rain = [read_audio(path, sample_rate=RATE)[0] for path in sorted(data.glob("corpus/esc10/rain/1-*.ogg"))]
    noise = np.concatenate([wave / wave.std() for wave in rain]) / 200

    def scene(sounds, labels, seed=0, gap=(2, 4), noise=noise):
        rng, parts, truth, at = np.random.default_rng(seed), [], [], 0
        for (wave, _), label in zip(sounds, labels, strict=True):
            at += (pause := round(rng.uniform(*gap) * RATE))
            parts += [np.zeros(pause), wave / wave.std() / 200 * 10**0.5]
            truth.append((at / RATE, (at := at + len(wave)) / RATE, label))
        wave = np.concatenate([*parts, np.zeros(round(gap[1] * RATE))])
        return (wave + np.resize(np.roll(noise, rng.integers(len(noise))), len(wave)), RATE), truth

    return scene


def test_laughs_after_the_marked_coughs_are_neither_examples_nor_detected(office, over_rain):
    coughs, laughs = office("cough"), office("laughter")
    recording, truth = over_rain(coughs[:10] + 3 * laughs[:13], ["cough"] * 10 + ["laugh"] * 39)
    detector = EventDetector(n_steps=200).fit([recording], [truth[:10]])
    assert [event[:3] for event in detector.annotations_[0]] == truth[:10]
    assert len(detector.predict([over_rain(laughs[13:], ["laugh"] * 7, seed=1)[0]])[0]) <= 2


def test_coughs_before_the_marked_ones_are_unknown_and_no_examples(office, over_rain):
    coughs = office("cough")
    recording, truth = over_rain(4 * coughs[:12], ["cough"] * 48)
    with pytest.warns(UserWarning, match=r"marking of 'cough' seems incomplete, above all in X\[0\]"):
        detector = EventDetector(n_steps=160).fit([recording], [truth[-8:]])
    assert [event[:3] for event in detector.annotations_[0]] == truth[-8:]
    later, wanted = over_rain(4 * coughs[12:], ["cough"] * 32, seed=1)
    assert metrics.event_scores([wanted], detector.predict([later]), iou=0.3).recall >= 30 / 32


@pytest.mark.filterwarnings("ignore:Few held-out")
@pytest.mark.parametrize("marked", [slice(5), slice(None, None, 5)], ids=["the first", "every fifth"])
def test_unmarked_events_are_unknown_wherever_they_lie(marked):
    recording, truth = datasets.make_soundscape(["cough"], n_events=30)
    with pytest.warns(UserWarning, match="seems incomplete"):
        [learnt] = EventDetector(n_steps=50).fit([recording], [truth[marked]]).annotations_
    assert learnt.events == truth[marked]
    for onset, offset, *_ in set(truth) - set(truth[marked]):
        assert any(start < (onset + offset) / 2 < end for start, end in learnt.unreviewed())


def test_reviewed_spans_are_exact_and_need_no_warning():
    recording, truth = datasets.make_soundscape(["cough"], n_events=25)
    detector = EventDetector(n_steps=90).fit([recording], [Annotation(truth[:5], reviewed=[(0, truth[5].onset)])])
    assert metrics.event_scores([truth], detector.predict([recording]), iou=0.3).f_score > 0.95


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_recordings_without_an_annotation_file_are_unknown_time(tmp_path):
    for night in range(3):
        recording, truth = datasets.make_soundscape(["cough"], random_state=night)
        soundfile.write(tmp_path / f"{night}.wav", *recording)
    write_events(truth, tmp_path / "2.txt")
    with pytest.warns(UserWarning, match="2 of 3 recordings have no annotations, so they count as unknown time"):
        X, y = load_folder(tmp_path)
    learnt = EventDetector(n_steps=1).fit(X, y).annotations_
    assert [(len(own), bool(own.reviewed)) for own in learnt] == [(0, False), (0, False), (len(truth), True)]


def test_the_sound_is_found_among_others_in_clips_with_a_label_or_a_set():
    contents = [
        ("cough", "rattle"),
        ("cough", "glass"),
        ("knock", "rattle"),
        ("knock", "glass"),
        ("cough", "knock"),
    ] * 2
    X, truth = zip(
        *(datasets.make_soundscape(kinds, n_events=1, random_state=k) for k, kinds in enumerate(contents)), strict=True
    )
    tags = [set(kinds) & {"cough", "knock"} for kinds in contents]
    others = datasets.make_soundscape(["rattle", "glass"], n_events=3)[0]
    y = [own if len(own) > 1 else min(own) for own in tags]
    detector = EventDetector(n_steps=160).fit([*X, others], [*y, "background"])
    wanted = [[event for event in events if event.label in own] for events, own in zip(truth, tags, strict=True)]
    assert metrics.event_scores(wanted, [own.events for own in detector.annotations_[:-1]], iou=0.3).f_score > 0.9
    assert detector.pipeline_[1].sustained_ == []
    assert f_score(detector, ["cough", "knock"], ["rattle", "glass"]) >= 0.9


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_most_coughs_are_found_in_minutes_of_other_sounds(office, over_rain):
    """The search takes another sound for a cough at times, so this bounds the errors and does not rule them out."""
    kinds = ["doorslam", "drawer", "keyboard", "keys", "knock", "laughter", "pageturn", "phone", "speech"]
    others, rng, X, truth = [sound for kind in kinds for sound in office(kind)], np.random.default_rng(0), [], []
    for seed, cough in enumerate([*office("cough"), *[None] * 10]):
        sounds, labels = [others[index] for index in rng.choice(len(others), 12, replace=False)], ["other"] * 12
        if cough:
            sounds[seed % 12], labels[seed % 12] = cough, "cough"
        recording, events = over_rain(sounds, labels, seed)
        X, truth = [*X, recording], [*truth, [event for event in events if event[2] == "cough"]]
    found = EventDetector(n_steps=100).fit(X, ["cough"] * 20 + ["background"] * 10).annotations_[:20]
    scores = metrics.event_scores(truth[:20], [own.events for own in found], iou=0.5)
    assert scores.recall >= 0.65
    assert scores.n_detected <= 30


@pytest.mark.filterwarnings("ignore:Few held-out")
@pytest.mark.parametrize("seconds", [3.1, 3.3])
@pytest.mark.parametrize("site", ["esc10/rain/1-17367-A.ogg", "babble/a.flac"], ids=["rain", "babble"])
def test_the_length_of_a_cough_does_not_depend_on_that_of_its_clip(data, office, site, seconds):
    noise = read_audio(data / "corpus" / site, sample_rate=RATE)[0]
    noise, coughs = noise / noise.std() / 200, [cough for cough in office("cough") if len(cough[0]) < 1.5 * RATE]
    X, rng = [], np.random.default_rng(0)
    for wave, _ in coughs:
        clip = np.roll(noise, rng.integers(len(noise)))[: round(seconds * RATE)]
        clip[RATE : RATE + len(wave)] += wave / wave.std() / 200 * 10**0.5
        X.append((clip, RATE))
    detector = EventDetector(n_steps=1).fit([*X, (noise, RATE)], ["cough"] * len(X) + ["background"])
    true_length = np.median([len(wave) for wave, _ in coughs]) / RATE
    assert detector.pipeline_[1].durations_["cough"] == pytest.approx(
        true_length, rel=0.4
    )  # the tail sinks into babble


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_wind_in_tagged_recordings_does_not_lower_the_rate():
    X = [datasets.make_soundscape(["alarm"], n_events=1, snr=0, random_state=seed)[0][0] for seed in range(4)]
    X = [(wave + np.sin(np.arange(len(wave)) / 200), RATE) for wave in X]
    detector = EventDetector(n_steps=1).fit([*X, datasets.make_background(9)], ["alarm"] * 4 + ["background"])
    assert detector.pipeline_[0].sample_rate_ == RATE


@pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")
def test_a_bat_call_is_found_in_a_clip_of_a_tenth_of_a_second():
    rate, rng, times = 384_000, np.random.default_rng(0), np.arange(1536) / 384_000
    onsets, clips = rng.uniform(0.02, 0.08, 6), rng.normal(0, 0.01, (6, rate // 10))
    for clip, onset, pitch in zip(clips, onsets, rng.uniform(60e3, 66e3, 6), strict=True):
        clip[int(onset * rate) :][:1536] += 0.2 * np.hanning(1536) * np.sin(2 * np.pi * (pitch - 2.5e6 * times) * times)
    X = [(samples, rate) for samples in [*clips, rng.normal(0, 0.01, rate)]]
    places = EventDetector(n_steps=1).fit(X, ["bat"] * 6 + ["background"]).annotations_[:6]
    np.testing.assert_allclose([own[0][:2] for own in places], onsets[:, None] + (0, 0.004), atol=0.002)
