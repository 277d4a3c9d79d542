import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn
import soundfile
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

from audioverify import Event, EventDetector, EventStream, NetworkAED, datasets, load_model, metrics

RATE = 16_000
SCENE, TRUTH = datasets.make_soundscape(["glass"], snr=5, random_state=1)


@pytest.fixture(scope="module")
def detector(glass_clips):
    return EventDetector(n_steps=200).fit(*glass_clips)


def times(events):
    return [event[:3] for event in events]


def test_clips_teach_it_to_find_fainter_sounds_and_to_say_how_well(detector):
    assert metrics.event_scores([TRUTH], detector.predict([SCENE]), offsets=False).f_score == 1
    assert detector.operating_point_.f_score > 0.8
    assert (detector.n_held_out_, detector.held_out_hours_) == (6, pytest.approx(6 / 3600, rel=0.05))


def test_the_pipeline_a_stream_and_a_pickle_give_the_same(detector):
    expected, stream = times(detector.predict([SCENE])[0]), EventStream(detector, RATE)
    live = [event for block in np.array_split(SCENE[0], 97) for event in stream.push(block)] + stream.close()
    assert times(live) == times(detector.pipeline_.predict([SCENE])[0]) == expected
    assert times(pickle.loads(pickle.dumps(detector)).predict([SCENE])[0]) == expected
    assert times(detector.pipeline_[-1].predict(detector.score_samples([SCENE]))[0]) == expected
    assert stream.delay < 2


def test_long_recordings_are_scored_alike_in_any_blocks(detector):
    samples, stream = np.tile(SCENE[0], 12), EventStream(detector, RATE)
    live = [event for block in np.array_split(samples, 29) for event in stream.push(block)] + stream.close()
    assert times(live) == times(detector.predict([(samples, RATE)])[0])
    assert len(live) == 12 * len(TRUTH)


@pytest.mark.parametrize("gain", [2.0**-7, 2.0**12])
def test_level_does_not_decide(detector, gain):
    assert times(detector.predict([(SCENE[0] * gain, RATE)])[0]) == times(detector.predict([SCENE])[0])


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_neither_the_level_of_each_training_clip_nor_n_jobs_changes_the_model(glass_clips):
    clips, labels = glass_clips
    scaled = [(samples * 4.0 ** (index % 3), rate) for index, (samples, rate) in enumerate(clips)]
    model = EventDetector(n_steps=4, event_cost=0.4)
    plain, louder = (clone(model).fit(X, labels).pipeline_[1].networks_[0].weights["output"] for X in (clips, scaled))
    np.testing.assert_allclose(louder, plain, atol=1e-3)
    np.testing.assert_array_equal(
        model.set_params(n_jobs=1).fit(clips, labels).pipeline_[1].networks_[0].weights["output"], plain
    )


def test_isolated_clips_very_loud_sounds_and_silence(detector):
    loud, truth = datasets.make_soundscape(["glass"], n_events=2, snr=50, random_state=4)
    clip, rate = datasets.make_clips(["glass"], n_clips=1, random_state=4)[0][0]
    X = [loud, (clip, rate), (np.pad(clip, 30_000), rate), (np.zeros(30_000), rate), (clip[:9], rate)]
    assert [len(events) for events in detector.predict(X)] == [len(truth), 1, 1, 0, 0]


def test_the_operating_point_moves_without_training(detector):
    moved = pickle.loads(pickle.dumps(detector))
    assert moved.set_operating_point(event_cost=100).predict([SCENE])[0] == []
    with pytest.warns(UserWarning, match="too little background to vouch for false_alarms_per_hour=1: .* takes 60"):
        moved.set_operating_point(false_alarms_per_hour=1)
    assert moved.operating_point_.event_cost > detector.operating_point_.event_cost
    assert moved.set_operating_point().operating_point_ == detector.operating_point_


def test_the_cost_is_a_threshold_on_scores_that_it_does_not_change(detector):
    moved, (scene, truth) = pickle.loads(pickle.dumps(detector)), datasets.make_soundscape(["glass", "rattle"], snr=-8)
    found = {cost: moved.set_params(event_cost=cost).predict([scene])[0] for cost in (0.01, 0.4, 3, 9)}
    for cost, events in found.items():
        assert [event[1:] for event in events] == [e[1:] for e in found[0.01] if -np.log(1 - e.score) >= cost]
    assert metrics.event_scores([truth], [found[0.01]], iou=0.1).per_class["glass"].recall == 1
    assert len(found[0.01]) > len(found[3]) > len(found[9])
    assert clone(moved).event_cost == 9


def test_it_works_under_pandas_output_and_metadata_routing(scenes):
    with sklearn.config_context(transform_output="pandas", enable_metadata_routing=True):
        assert cross_val_score(EventDetector(n_steps=60), *scenes, cv=[next(KFold(4).split(range(4)))])[0] > 0.5


def test_annotated_files_of_many_classes(scenes, tmp_path):
    paths = [tmp_path / f"{index}.flac" for index in range(4)]
    for path, (samples, rate) in zip(paths, scenes[0], strict=True):
        soundfile.write(path, samples, rate)
    detector = EventDetector(n_steps=110).fit(paths[:3], scenes[1][:3])
    assert detector.score(paths[3:], scenes[1][3:]) == 1


def test_notes_of_50_ms_get_a_short_hop():
    def song(seed):
        notes = [(np.sin(np.arange(800) * pitch) * np.hanning(800) ** 0.2, RATE) for pitch in np.tile([0.5, 1.1], 15)]
        room = [datasets.make_background(5, random_state=seed)]
        return datasets.make_scenes(notes, ["low", "high"] * 15, room, snrs=[10], gap=(0.03, 0.2), random_state=seed)

    with pytest.warns(UserWarning, match="has only one example"):  # the notes are copies of two
        detector = EventDetector(n_steps=90).fit(*song(0))
    X, y = song(1)
    assert metrics.event_scores(y, detector.predict(X), collar=0.01).f_score == 1


def test_an_alarm_of_five_minutes_stays_one_event():
    def alarm(seconds, pitch):
        return (0.02 * np.sin(np.arange(seconds * RATE) * pitch + np.sin(np.arange(seconds * RATE) / 900) * 50), RATE)

    rooms = [datasets.make_background(20, random_state=seed) for seed in range(3)]
    detector = EventDetector(n_steps=90).fit([alarm(30, 0.40), alarm(30, 0.42), *rooms[:2]], [1, 1, 0, 0])
    X, y = datasets.make_scenes([alarm(300, 0.41)], [1], rooms[2:], snrs=[10], gap=(20, 20))
    assert metrics.event_scores(y, detector.predict(X), collar=0.5).f_score == 1
    assert detector.predict(X)[0][0].offset == pytest.approx(320, abs=1)


def test_the_quiet_ends_of_a_clip_are_not_its_sound():
    (first, _), (second, _), (room, _) = (
        *(datasets.make_sound("alarm", random_state=k) for k in (0, 1)),
        datasets.make_background(8),
    )
    padded = [np.pad(sound, (2 * RATE, len(room) - len(sound) - 2 * RATE)) for sound in (first, second)]
    X = [(padded[0], RATE), (padded[1] + room / 2, RATE), (room, RATE)]
    places = EventDetector(n_steps=60).fit(X, ["alarm", "alarm", "background"]).annotations_
    expected = [[(2, 2 + len(sound) / RATE)] for sound in (first, second)]
    np.testing.assert_allclose([[event[:2] for event in own] for own in places[:2]], expected, atol=0.08)


def test_one_example_works_with_a_warning(glass_clips):
    clips, labels = (items[5:] for items in glass_clips)
    with pytest.warns(UserWarning, match="has only one example"):
        detector = EventDetector(n_steps=100, input_rate=RATE).fit([samples for samples, _ in clips], labels)
    recording, truth = datasets.make_soundscape(["glass"], n_events=2, random_state=1)
    assert metrics.event_scores([truth], detector.predict([recording[0]]), offsets=False).recall == 1


@pytest.mark.parametrize(
    ("chosen", "options", "message"),
    [
        (slice(12), {"event_cost": {"dog": 1}}, "names the class 'dog'"),
        (slice(6, 12), {}, "Add clips or annotations of the sound to find"),
        (slice(12), {"false_alarms_per_hour": 1, "event_cost": 1}, "not both"),
        (slice(12), {"sustained": ["alarm"]}, "sustained must be"),
        (slice(12), {"hop_length": -1}, "hop_length"),
        (slice(12), {"snr_range": (9, 0)}, r"snr_range\[1\]"),
    ],
)
def test_it_says_what_is_missing_or_wrong(glass_clips, chosen, options, message):
    with pytest.raises(ValueError, match=message):
        EventDetector(**options).fit(*(items[chosen] for items in glass_clips))


def test_digital_silence_is_no_background_and_vouches_for_nothing(glass_clips):
    clips, (room, _) = glass_clips[0][:4], datasets.make_background(6)
    X, y = [*clips, (np.zeros(999), RATE), (np.pad(room, (0, 100 * RATE)), RATE)], ["glass"] * 5 + ["background"]
    assert EventDetector(n_steps=60).fit(X, y).held_out_hours_ == pytest.approx(1.5 / 3600, rel=0.05)
    amid_zeros = np.tile(np.pad(clips[0][0], RATE), 6), RATE
    length = len(clips[0][0]) / RATE
    events = [(1 + k * (2 + length), 1 + k * (2 + length) + length, "glass") for k in range(6)]
    with pytest.warns(UserWarning, match="no background, or only digital silence|only one example") as caught:
        EventDetector(n_steps=4).fit([amid_zeros], [events])
    assert "synthetic noise" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")
def test_overlapping_doubled_and_point_annotations():
    model = EventDetector(n_steps=4)
    events = [(1, 2, "a"), (1, 2.2, "b"), (1.1, 2.1, "b"), (4, 4.9, "b"), (6, 6, "b")]
    assert model.fit([SCENE], [events]).n_held_out_ == 3
    with pytest.raises(ValueError, match="'a' are points in time"):
        model.fit([SCENE], [[(1, 1, "a"), (3, 3, "a")]])


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_boxes_may_be_narrow_or_reach_above_the_rate():
    def band_for(box):
        return EventDetector(n_steps=1).fit([SCENE], [[Event(*e[:3], band=box) for e in TRUTH]]).bands_["glass"]

    assert band_for((3000, 3000.5)) == (3000, 3000.5)
    assert band_for((7000, 30_000)) == (7000, 8000)
    with pytest.warns(UserWarning, match=r"boxes of \['glass'\] lie above 8000 Hz"):
        assert band_for((9000, 12_000)) == band_for(None)


def test_warnings_point_at_the_call_once_each(glass_clips):
    with pytest.warns(UserWarning, match=r"background|example") as caught:
        EventDetector(n_steps=1, false_alarms_per_hour=1).fit(glass_clips[0][:1], ["glass"])
    assert [warning.filename for warning in caught] == [__file__] * 3


@pytest.mark.filterwarnings("error")
def test_a_call_that_fails_changes_nothing(detector):
    kept = pickle.loads(pickle.dumps(detector))
    before = dict(vars(kept))
    with pytest.raises(UserWarning, match="too little background"):
        kept.set_operating_point(false_alarms_per_hour=1)
    with pytest.raises(ValueError, match="Invalid parameter 'cost'"):
        kept.set_params(cost=1)
    kept.n_steps = before["n_steps"] = 1
    kept.false_alarms_per_hour = before["false_alarms_per_hour"] = 1
    with pytest.raises(UserWarning, match=r"Few held-out|false_alarms_per_hour"):
        kept.fit([SCENE], [TRUTH])
    assert all(vars(kept)[name] is value for name, value in before.items())


def test_parameters_of_decoding_act_on_a_fitted_detector(detector):
    moved = pickle.loads(pickle.dumps(detector))
    assert len(moved.set_params(min_gap=10).predict([SCENE])[0]) == 1
    assert moved.set_params(min_gap=None).predict([SCENE])[0] == detector.predict([SCENE])[0]
    assert moved.set_params(event_cost=3).set_params(false_alarms_per_hour=None).pipeline_[-1].event_cost == 3


def test_parameters_of_reading_act_on_a_fitted_detector(detector):
    moved, expected = pickle.loads(pickle.dumps(detector)), detector.predict([SCENE])[0]
    stereo = np.column_stack([np.zeros(len(SCENE[0])), SCENE[0]])
    assert moved.set_params(input_rate=RATE, channels=1).predict([stereo])[0] == expected
    assert moved.set_params(channels=0).predict([stereo])[0] == []
    assert [step.n_jobs for step in moved.set_params(n_jobs=1).pipeline_[:2]] == [1, 1]
    with pytest.raises(ValueError, match="input_rate"):
        moved.set_params(channels=1, input_rate=-1)
    assert moved.pipeline_[0].channels == 0


def test_a_detector_of_format_1_refuses_costs_by_class_and_goes_on_working():
    old = load_model(Path(__file__).parents[1] / "files/stored/format1/event_detector.model")
    before = old.predict([SCENE])[0]
    with pytest.raises(ValueError, match="format 1 takes one event_cost"):
        old.set_params(event_cost={"knock": 3})
    with pytest.raises(ValueError, match="cannot go on"):
        old.set_params(warm_start=True).fit([SCENE], [TRUTH])
    assert old.predict([SCENE])[0] == before
    assert type(clone(old.pipeline_)[1]) is NetworkAED
