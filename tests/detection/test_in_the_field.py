"""What EventDetector meets outside the laboratory: other sounds, overlap, other scales, codecs and no background."""

from dataclasses import replace

import av as pyav
import numpy as np
import pytest
import soxr

from audioverify import AudioWarning, EventDetector, EventStream, datasets, metrics

RATE = 16_000


def f_score(detector, recording, truth, **options):
    return metrics.event_scores([truth], detector.predict([recording]), **options or {"iou": 0.3}).f_score


def laid_out(sounds, seconds, noise=None, rate=RATE):
    """Each (onset, samples, label) added to the room, and the truth."""
    wave = datasets.make_background(seconds, random_state=7)[0] if noise is None else noise
    for onset, samples, _ in sounds:
        wave[round(onset * rate) :][: len(samples)] += samples
    return (wave, rate), sorted((onset, onset + len(samples) / rate, label) for onset, samples, label in sounds)


@pytest.fixture(scope="module")
def two_classes():
    return EventDetector(n_steps=300).fit(*datasets.make_clips(["alarm", "knock"]))


def test_sounds_that_it_never_heard_are_ignored(two_classes):
    recording, truth = datasets.make_soundscape(["alarm", "knock", "glass", "rattle", "cough"], random_state=3)
    assert f_score(two_classes, recording, [event for event in truth if event.label in ("alarm", "knock")]) >= 0.9


def test_classes_overlap_in_batch_and_live(two_classes):
    sounds = [
        (3 * k + delay, datasets.make_sound(kind, random_state=50 + k)[0], kind)
        for k in range(1, 5)
        for kind, delay in (("alarm", 0), ("knock", 0.3))
    ]
    (samples, _), truth = laid_out(sounds, 16)
    [found] = two_classes.predict([(samples, RATE)])
    assert metrics.event_scores([truth], [found]).f_score == 1

    stream, live, first_seen = EventStream(two_classes, RATE), [], {}
    for block in np.split(samples, 160):
        live += stream.push(block)
        first_seen = {event.onset: stream.time for event in live + stream.ongoing} | first_seen
    assert [event[:3] for event in live + stream.close()] == [event[:3] for event in found]
    assert max(time - onset for onset, time in first_seen.items()) <= stream.delay + 0.1 <= 2.1


def test_a_sound_that_begins_unlike_its_examples_keeps_its_onset(two_classes):
    """The tone holds a higher pitch for half a second, and then glides into the alarm's warble."""
    time = np.arange(2 * RATE) / RATE
    warble = 900 * (1 + 0.15 * np.sin(2 * np.pi * 3.5 * time) * (time > 0.8))
    phase = 2 * np.pi * np.cumsum(warble * np.interp(time, (0.5, 0.8), (1.8, 1))) / RATE
    recording, truth = laid_out([(3, 0.05 * (np.sin(phase) + 0.4 * np.sin(3 * phase)), "alarm")], 8)
    assert f_score(two_classes, recording, truth, collar=0.1) == 1
    [probabilities] = two_classes.score_samples([recording])
    [[without]] = two_classes.pipeline_[-1].predict([replace(probabilities, foreground=None)])
    assert without.onset > 3.3


def test_each_class_has_its_cost_and_its_band(two_classes):
    recording, _ = datasets.make_soundscape(["alarm", "knock"], n_events=2, random_state=3)
    try:
        [found] = two_classes.set_params(event_cost={"alarm": 50}).predict([recording])
    finally:
        two_classes.set_operating_point()
    assert [(event.label, event.band) for event in found] == [("knock", two_classes.bands_["knock"])] * 2
    assert two_classes.bands_["knock"][0] < 410 < two_classes.bands_["alarm"][0] < 900 < two_classes.bands_["alarm"][1]


def test_close_events_of_one_class_stay_apart(two_classes):
    rings = [datasets.make_sound("alarm", random_state=60 + k)[0] for k in range(20)]
    onsets = 2 + np.cumsum([0] + [len(ring) / RATE + 0.3 for ring in rings[:-1]])
    assert f_score(two_classes, *laid_out(list(zip(onsets, rings, ["alarm"] * 20, strict=True)), 42), collar=0.15) == 1


@pytest.mark.filterwarnings("ignore:Each of the classes")
def test_sweeps_of_4_ms_at_384_khz():
    def recording(seed, count):
        rng, rate, time = np.random.default_rng(seed), 384_000, np.arange(1536) / 384_000
        calls = [
            np.sin(2 * np.pi * rng.uniform(75e3, 85e3) * (time - 60 * time**2)) * np.hanning(1536) for _ in range(count)
        ]
        sounds = [(0.02 + 0.03 * k, call, "bat") for k, call in enumerate(calls)]
        return laid_out(sounds, None, rng.normal(0, 0.1, round((0.03 * count + 0.03) * rate)), rate)

    train, marks = recording(0, 8)
    detector = EventDetector(n_steps=120).fit([train], [marks])
    assert f_score(detector, *recording(1, 30)) == 1
    assert 30e3 < detector.bands_["bat"][0] < 60e3 < detector.bands_["bat"][1] < 100e3


@pytest.mark.filterwarnings("ignore:Each of the classes")
def test_pitch_speed_and_colour_that_the_examples_lack():
    """Three like chirps must do for all of their kind, which takes the remixer's variations."""

    def chirp(pitch, seconds, tilt):
        time = np.arange(round(seconds * RATE)) / RATE
        phase = 2 * np.pi * pitch * (time + time**2 / seconds / 40)
        return 0.02 * sum(np.sin(k * phase) * tilt**k for k in (1, 2, 3)) / tilt * np.hanning(len(time)) ** 0.3

    examples = [(chirp(1500 + 10 * k, 0.4 + 0.03 * k, 0.6), RATE) for k in (-1, 0, 1)]
    detector = EventDetector(n_steps=160).fit([*examples, datasets.make_background(30)], [1, 1, 1, 0])
    kinds = [(pitch, seconds, tilt) for pitch in (1340, 1670) for seconds in (0.34, 0.48) for tilt in (0.4, 0.9)]
    assert f_score(detector, *laid_out([(2 + 2 * k, chirp(*kind), 1) for k, kind in enumerate(kinds)], 19)) == 1


def test_a_jingle_that_reaches_20_khz_is_heard_after_coding(tmp_path):
    rng, rate = np.random.default_rng(0), 44_100

    def jingle():
        time = np.arange(round(rng.uniform(0.4, 0.6) * rate)) / rate
        strikes = [(rng.uniform(5e3, 20e3), rng.uniform(0, 0.7) * time[-1]) for _ in range(40)]
        return 0.02 * sum(
            np.sin(2 * np.pi * f * time) * np.exp(-30 * np.abs(time - at)) * (time > at) for f, at in strikes
        )

    def hiss(seconds):
        return rng.normal(0, 0.004, seconds * rate)

    X = [(wave, rate) for wave in [*(jingle() for _ in range(8)), hiss(20)]]
    detector = EventDetector(n_steps=110).fit(X, ["keys"] * 8 + ["background"])
    (samples, _), truth = laid_out([(2 + 2 * k, jingle(), "keys") for k in range(8)], None, hiss(19), rate)
    for name, codec in (("keys.m4a", "aac"), ("keys.mp3", "libmp3lame")):
        with pyav.open(tmp_path / name, "w") as file:
            track = file.add_stream(codec, rate, layout="mono", bit_rate=48_000)
            frame = pyav.AudioFrame.from_ndarray(samples[None].astype("float32"), "fltp", "mono")
            frame.rate = rate
            file.mux(track.encode(frame) + track.encode(None))
        assert f_score(detector, tmp_path / name, truth) == 1
    assert f_score(detector, (soxr.resample(soxr.resample(samples, rate, 22_050), 22_050, rate), rate), truth) >= 0.9


def test_without_background_it_says_what_that_costs(glass_clips):
    with pytest.warns(UserWarning, match="no background.*more false alarms"):
        detector = EventDetector(n_steps=110).fit(glass_clips[0][:6], ["glass"] * 6)
    assert f_score(detector, *datasets.make_soundscape(["glass"], random_state=2)) == 1
    assert np.isnan(detector.operating_point_.false_alarms_per_hour)
    with pytest.raises(ValueError, match="name the class that is the background"):
        EventDetector().fit(glass_clips[0], ["glass"] * 6 + ["noise"] * 6)


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_one_narrow_clip_does_not_lower_the_rate(glass_clips):
    clips, labels = glass_clips
    with pytest.warns(AudioWarning, match=r"X\[0\] is sampled at 8000 Hz"):
        detector = EventDetector(n_steps=4).fit([(clips[0][0][::2], 8000), *clips[1:]], labels)
    assert detector.pipeline_[0].sample_rate_ == RATE


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_a_narrow_snr_range_suits_a_sustained_class():
    hums = [(np.sin(np.arange(5 * RATE) * pitch), RATE) for pitch in (0.3, 0.31)]
    detector = EventDetector(n_steps=4, snr_range=(0, 2)).fit([*hums, datasets.make_background(9)], [1, 1, 0])
    assert detector.pipeline_[1].sustained_ == [1]
