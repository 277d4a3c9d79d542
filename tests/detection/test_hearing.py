"""Clean clips, and a site that is heard through a cheap microphone."""

import warnings

import numpy as np
import pytest
import soxr
from scipy import signal

from audioverify import AudioWarning, EventDetector, EventStream, datasets, metrics

RATE = 16_000


def telephone(wave):
    """The band from 300 to 3,400 Hz in eight bits of mu-law, delivered at 16 kHz."""
    narrow = soxr.resample(
        signal.sosfilt(signal.butter(6, (300, 3400), "band", fs=RATE, output="sos"), wave), RATE, 8000
    )
    coded = np.round(np.log1p(255 * np.abs(narrow)) / np.log(256) * 127) / 127
    return soxr.resample(np.sign(narrow) * (256**coded - 1) / 255, 8000, RATE), RATE


def camera(wave):
    """A room, an amplifier that clips, and a telephone line."""
    response = np.random.default_rng(0).normal(size=RATE // 2) * np.geomspace(0.04, 4e-5, RATE // 2)
    response[0] = 1
    return telephone(np.clip(6 * signal.oaconvolve(wave, response)[: len(wave)], -1, 1))


def whistle(frequency, seconds, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    return 0.1 * np.sin(2 * np.pi * frequency * (time + time**2 / 40)) * np.hanning(len(time)) ** 0.3, rate


def whistles(frequency, rate=RATE):
    return [whistle(frequency * (1 + k / 100), 0.4 + k / 30, rate) for k in range(4)]


def test_clean_clips_are_heard_through_a_camera_as_well_as_is_stated():
    sounds = [datasets.make_sound("glass", random_state=seed)[0] for seed in range(8)]
    clips = [(soxr.resample(sound, RATE, 44_100), 44_100) for sound in sounds]
    (earlier, _), _ = datasets.make_soundscape(["knock", "cough", "alarm"], n_events=10, random_state=1)
    detector = EventDetector(n_steps=160).fit([*clips, camera(earlier)], ["glass"] * 8 + ["background"])
    assert detector.pipeline_[0].sample_rate_ == RATE
    low, high = detector.pipeline_[1].site_.band
    assert 150 < low < 300 < 3400 < high < 4300

    (later, _), truth = datasets.make_soundscape(["glass", "knock", "cough"], n_events=10, snr=15, random_state=2)
    scores = metrics.event_scores(
        [[e for e in truth if e.label == "glass"]], detector.predict([camera(later)]), iou=0.2
    )
    assert min(scores.recall, scores.precision) >= 0.8
    assert abs(detector.operating_point_.recall - scores.recall) < 0.25


@pytest.mark.parametrize("site_rate", [8000, RATE])
def test_examples_that_the_site_cannot_hear_get_a_warning_and_no_recall(site_rate):
    site = soxr.resample(telephone(datasets.make_background(20)[0])[0], RATE, site_rate), site_rate
    with pytest.warns(UserWarning, match=r"examples of 'beep' can hardly be heard at this site.* to [34]\d\d\d Hz"):
        detector = EventDetector(n_steps=4).fit([*whistles(6000, 44_100), site], ["beep"] * 4 + ["background"])
    assert np.isnan(detector.operating_point_.recall)


def test_audio_that_lacks_the_band_of_a_sound_gets_one_warning():
    room = datasets.make_background(40)
    detector = EventDetector(n_steps=60).fit([*whistles(6000), room], ["beep"] * 4 + ["background"])
    with warnings.catch_warnings(action="error"):
        detector.predict([room, datasets.make_soundscape(["alarm"], n_events=20, snr=40)[0]])
    for listen in (lambda wave: detector.predict([wave]), lambda wave: EventStream(detector, RATE).push(wave[0])):
        with pytest.warns(AudioWarning, match=r"holds only about \d+ to [34]\d\d\d Hz.*'beep' at [56]\d\d\d") as caught:
            listen(telephone(np.tile(room[0], 4)))
        assert len(caught) == 1


@pytest.mark.filterwarnings("ignore:Each of the classes")
def test_a_sweep_from_25_to_17_hz_at_48_khz():
    def recording(seed, count, rate=48_000):
        rng, truth = np.random.default_rng(seed), []
        wave = rng.normal(0, 0.05, (8 * count + 8) * rate)
        for onset in 6 + 8 * np.arange(count) + rng.uniform(0, 3, count):
            time = np.arange(round(rng.uniform(0.9, 1.2) * rate)) / rate
            call = signal.chirp(time, rng.uniform(24, 26), time[-1], 17) * signal.windows.tukey(len(time))
            wave[round(onset * rate) :][: len(time)] += 0.02 * call
            truth.append((onset, onset + time[-1], "whale"))
        return (wave.astype("float32"), rate), truth

    (train, marks), (test, truth) = recording(0, 8), recording(1, 10)
    detector = EventDetector(n_steps=90).fit([train], [marks])
    assert metrics.event_scores([truth], detector.predict([test]), iou=0.3).f_score == 1
    assert 5 < detector.bands_["whale"][0] < 21 < detector.bands_["whale"][1] < 45


@pytest.mark.filterwarnings("ignore:Few held-out", "ignore:The examples of")
@pytest.mark.parametrize("channel", [lambda wave: (wave, RATE), telephone], ids=["plain", "telephone"])
def test_a_broad_sound_with_a_rumble_is_no_low_call(channel):
    rng = np.random.default_rng(0)
    rumbles = [signal.lfilter([0.002], [1, -0.98], rng.normal(size=RATE)) for _ in range(4)]
    site = signal.sosfilt(signal.butter(2, 150, "high", fs=RATE, output="sos"), datasets.make_background(20)[0])
    X = [*((wave, RATE) for wave in rumbles), channel(site)]
    assert EventDetector(n_steps=1).fit(X, ["engine"] * 4 + ["background"]).pipeline_[0].sample_rate_ == RATE
