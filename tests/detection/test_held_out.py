import numpy as np
import pytest

from audioverify import Annotation, EventDetector, Frames, datasets
from audioverify.detection.fitting import hold_out
from audioverify.detection.fitting._held_out import runs_of_background
from audioverify.labels import Excerpt, background_of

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
    assert EventDetector(n_steps=90).fit([recording], [truth]).operating_point_.f_score > 0.8


def test_no_network_learns_what_it_is_measured_on():
    marks = Annotation([(at, at + 1, "a") for at in range(2, 80, 10)], [(0, 100)])
    material = [Excerpt(Frames.from_hop(np.zeros((10_000, 4)), 0.01), marks, typical=[(0, 100)])]
    held_out = hold_out(material)
    (spans,), folds = held_out.background, [events for (events,) in held_out.events]
    assert [len(fold) for fold in folds] == [2] * 4
    assert set().union(*folds) == set(marks)
    for (learnt,), lacked in zip(held_out.per_network(material), folds, strict=True):
        assert set(learnt) == set(marks) - set(lacked)
        for start, end in [*background_of(learnt, 100), *(event[:2] for event in learnt)]:
            assert all(min(end, span[1]) - max(start, span[0]) < 1e-9 for span in [*spans, *lacked])


def test_a_quarter_of_the_background_is_held_out_in_three_runs():
    assert runs_of_background([[(0, 3.5), (5, 7)], [], [(1, 7.5)]]) == [
        [(3, 3.5), (5, 5.5)],
        [],
        [(2.5, 3.5), (6.5, 7.5)],
    ]


@pytest.mark.filterwarnings("ignore:Few held-out")
def test_fed_back_clips_are_no_typical_background(glass_clips):
    clips, labels = glass_clips
    alarms = [datasets.make_sound("rattle", random_state=seed) for seed in range(20)]
    detector = EventDetector(n_steps=4).fit(clips + alarms, labels + ["background"] * 20)
    assert detector.held_out_hours_ == pytest.approx(6 / 3600, rel=0.05)
