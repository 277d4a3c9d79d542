import numpy as np
import pytest

from audioverify import Annotation, Event, EventDetector, Frames, datasets
from audioverify.detection.fitting import Lesson
from audioverify.detection.fitting._held_out import Part, background_thirds, trial

RATE = 16_000


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_copies_that_are_shifted_longer_or_louder_are_one_example():
    sound = datasets.make_sound("cough")[0]
    copies = [sound, np.pad(sound, (16, 0))[:-16], np.pad(sound, (0, 160)), 3 * sound]
    X = [(wave + datasets.make_background(len(wave) / RATE, random_state=k)[0], RATE) for k, wave in enumerate(copies)]
    with pytest.warns(UserWarning, match="has only one example"):
        detector = EventDetector(n_steps=4).fit([*X, datasets.make_background(9)], ["cough"] * 4 + ["background"])
    assert np.isnan(detector.operating_point_.f_score)


def test_five_good_marks_get_a_good_estimate():
    recording, truth = datasets.make_soundscape(["cough"])
    assert EventDetector(n_steps=150).fit([recording], [truth]).operating_point_.f_score > 0.8


def test_false_alarms_in_background_recordings_lower_the_precision():
    marked, empty = (Frames.from_hop(np.zeros((100, 4)), 0.1) for _ in range(2))
    lessons = [
        Lesson(marked, Annotation([(1, 2, "a"), (5, 6, "a")], [(0, 10)])),
        Lesson(empty, Annotation([], [(0, 10)])),
    ]
    found = {
        marked: [Event(1, 2, "a", 0.9), Event(5, 6, "a", 0.9)],
        empty: [Event(1, 2, "a", 0.5), Event(8, 9, "a", 0.9)],
    }
    result = trial(found.get, lessons, Part([[Event(1, 2, "a")], []], [[], [(0, 4)]]), np.random.default_rng(0))
    assert result.counts(np.array([0.4, 0.8, 0.95])).tolist() == [[1, 1, 2, 1], [1, 1, 1, 0], [0, 1, 0, 0]]


def test_the_background_is_held_out_in_three_runs():
    assert background_thirds([[(0, 2), (3, 5)], [], [(1, 6)]]) == [
        [[(0, 2), (3, 4)], [], []],
        [[(4, 5)], [], [(1, 3)]],
        [[], [], [(3, 6)]],
    ]


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_fed_back_clips_are_no_typical_background(glass_clips):
    clips, labels = glass_clips
    alarms = [datasets.make_sound("rattle", random_state=seed) for seed in range(20)]
    detector = EventDetector(n_steps=4).fit(clips + alarms, labels + ["background"] * 20)
    assert detector.held_out_hours_ == pytest.approx(16 / 3600, rel=0.05)
