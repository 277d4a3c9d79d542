"""Labels as people leave them: without times, unfinished, and corrected later."""

import numpy as np
import pytest

from audioverify import Annotation, EventDetector, cut_event, datasets, load_model, metrics, save_model
from audioverify.detection.fitting import _reading, mel_transformer

RATE = 16_000
ROOMS = [datasets.make_background(8, random_state=seed) for seed in range(4)]


def f_score(detector, kinds, others=()):
    recording, truth = datasets.make_soundscape([*kinds, *others], random_state=99)
    wanted = [event for event in truth if event.label in kinds]
    return metrics.event_scores([wanted], detector.predict([recording]), iou=0.3).f_score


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


@pytest.fixture(scope="module")
def night():
    return datasets.make_soundscape(["cough"], n_events=25)


def test_marking_that_stopped_early_is_noticed(night):
    recording, truth = night
    with pytest.warns(UserWarning, match=r"marking of X\[0\] seems to have stopped early"):
        detector = EventDetector(n_steps=110).fit([recording], [truth[:5]])
    assert metrics.event_scores([truth], detector.predict([recording]), iou=0.3).f_score > 0.95
    assert metrics.event_scores([truth], [detector.annotations_[0].events], iou=0.3).f_score > 0.9


def test_reviewed_spans_are_exact_and_need_no_warning(night):
    recording, truth = night
    detector = EventDetector(n_steps=90).fit([recording], [Annotation(truth[:5], reviewed=[(0, truth[5].onset)])])
    assert metrics.event_scores([truth], detector.predict([recording]), iou=0.3).f_score > 0.95


def test_an_empty_rest_is_background_and_only_some_of_a_long_one_is_analysed(monkeypatch):
    monkeypatch.setattr(_reading, "_MOST_FRAMES", 2500)
    (head, _), truth = datasets.make_soundscape(["cough"])
    room = datasets.make_background(60)[0]
    shifted = [(onset + 60, offset + 60, label) for onset, offset, label, _ in truth]
    detector = EventDetector(n_steps=90).fit([(np.concatenate([room, head, *[room] * 5]), RATE)], [shifted])
    assert detector.annotations_[0].unreviewed(300) == []
    assert 15 < 3600 * detector.held_out_hours_ < 30
    assert f_score(detector, ["cough"]) == 1


def test_a_warm_start_learns_from_false_alarms_alone_and_forgets_nothing(tmp_path):
    def high_alarms(seed):
        """Alarms a little above the taught ones, which count as another sound."""
        sounds = [(datasets.make_sound("alarm", random_state=seed + k)[0], 18_000) for k in range(10)]
        return datasets.make_scenes(sounds, ["other"] * 10, ROOMS, snrs=[15], random_state=seed)[0][0]

    save_model(EventDetector(n_steps=300).fit(*datasets.make_clips(["alarm", "knock"])), tmp_path / "first.model")
    detector, heard, unheard = load_model(tmp_path / "first.model"), high_alarms(100), high_alarms(200)
    alarms, before = detector.predict([heard, unheard])
    clips = [cut_event(heard, event, margin=0.25) for event in alarms]
    detector.set_params(warm_start=True).fit(clips, ["background"] * len(clips))
    assert len(detector.predict([unheard])[0]) <= len(before) / 2 > 2
    assert f_score(detector, ["alarm", "knock"]) >= 0.9

    detector.fit(*datasets.make_clips(["glass"]))
    assert f_score(detector, ["alarm", "knock", "glass"]) >= 0.9


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_a_model_keeps_background_only_when_it_is_to_go_on(glass_clips):
    cold, warm = (EventDetector(n_steps=4, warm_start=flag).fit(*glass_clips) for flag in (False, True))
    assert [len(model.memory_) for model in (cold, warm)] == [6, 12]
    assert len(warm.fit(*glass_clips).memory_) == 12  # what is given again is not remembered twice


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_a_warm_start_knows_the_background_by_its_word_and_takes_new_settings(glass_clips):
    clips, labels = glass_clips
    detector = EventDetector(n_steps=1, warm_start=True).fit(clips, [int(label == "glass") for label in labels])
    detector.set_params(input_rate=RATE).fit([ROOMS[0][0]], ["Background"])
    assert (detector.classes_.tolist(), detector.background_) == ([0, 1], 0)
    assert detector.predict([np.zeros(RATE)])[0] == []
    with pytest.raises(ValueError, match="several names for the background"):
        detector.fit(clips[:2], [[(0, 0.1, "background")], 0])
    with pytest.raises(ValueError, match="class 2 has only digital silence"):
        detector.fit([np.zeros(RATE)], [2])


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_a_warm_start_may_add_a_sustained_class_and_correct_one_away():
    scene, truth = datasets.make_soundscape(["glass"])
    hums = [(np.sin(np.arange(6 * RATE) * pitch), RATE) for pitch in (0.10, 0.11)]
    detector = EventDetector(n_steps=1, warm_start=True).fit([scene], [truth]).fit(hums, ["hum"] * 2)
    assert detector.pipeline_[1].sustained_ == ["hum"]
    detector.fit(hums, ["background"] * 2)
    assert (list(detector.bands_), detector.pipeline_[1].sustained_) == (["glass"], [])


@pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")
def test_a_corrected_table_replaces_the_old_one_of_a_long_recording(monkeypatch):
    monkeypatch.setattr(_reading, "_MOST_FRAMES", 2000)
    room = np.random.default_rng(0).normal(size=(20 * RATE, 2)), RATE
    right, wrong = [(1, 1.03, "tick"), (19, 19.03, "tick")], [(8.5, 8.53, "tock")]
    detector = EventDetector(n_steps=1, warm_start=True, channels=1).fit([room], [right + wrong])
    assert detector.fit([room], [right]).classes_.tolist() == ["background", "tick"]


def test_of_very_many_events_a_sample_is_analysed_whole_and_in_true_time(monkeypatch):
    monkeypatch.setattr(_reading, "_MOST_FRAMES", 2000)
    audio = _reading.TrainingAudio([(np.random.default_rng(0).normal(size=60 * RATE), RATE)], RATE, None)
    marks = Annotation([(k / 3, k / 3 + 0.1, "tick") for k in range(180)] + [(40.5, 40.6, "rare")], [(0, 60)])
    (excerpt,) = audio.analyse(mel_transformer(RATE, 0.002, None).fit(ROOMS[:1]), [marks])
    kept = excerpt.inward(marks)
    assert excerpt.frames.duration < 30
    assert {event.label for event in kept} == {"tick", "rare"}
    assert [event.offset - event.onset for event in kept] == pytest.approx([0.1] * len(kept))
    spans = excerpt.outward_spans(kept.reviewed)
    inside = [event for event in marks if any(start <= event.onset < end for start, end in spans)]
    assert sorted(excerpt.outward(*event[:2])[0] for event in kept) == pytest.approx(sorted(e.onset for e in inside))


@pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")
def test_a_bat_call_is_found_in_a_clip_of_a_tenth_of_a_second():
    rate, rng, times = 384_000, np.random.default_rng(0), np.arange(1536) / 384_000
    onsets, clips = rng.uniform(0.02, 0.08, 6), rng.normal(0, 0.01, (6, rate // 10))
    for clip, onset, pitch in zip(clips, onsets, rng.uniform(60e3, 66e3, 6), strict=True):
        clip[int(onset * rate) :][:1536] += 0.2 * np.hanning(1536) * np.sin(2 * np.pi * (pitch - 2.5e6 * times) * times)
    X = [(samples, rate) for samples in [*clips, rng.normal(0, 0.01, rate)]]
    places = EventDetector(n_steps=1).fit(X, ["bat"] * 6 + ["background"]).annotations_[:6]
    np.testing.assert_allclose([own[0][:2] for own in places], onsets[:, None] + (0, 0.004), atol=0.002)
