"""The training material stays within a fixed number of frames, however the audio is cut into files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import Annotation, EventDetector, datasets
from audioverify.detection.fitting import Reader, _reading, _tags, mel_transformer, read_material
from audioverify.labels import check_targets

pytestmark = pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")

RATE = 16_000


def n_frames(detector):
    return sum(len(excerpt.frames) for excerpt in detector.material_)


@given(st.integers(1, 3000), st.integers(1, 30))
def test_ten_hours_in_any_number_of_files_fill_the_budget_and_keep_a_rare_class(n_files, seconds_per_event):
    length = 36_000 / n_files
    marks = [(at, at + 0.5, "common") for at in np.arange(0, min(length - 1, 600), seconds_per_event).tolist()]
    annotations = [Annotation(marks, [(0, length)])] * n_files + [Annotation([(1, 2, "rare")], [])]
    extents = [(0, length)] * n_files + [(0, 3)]
    chosen = _reading.sample_windows(annotations, extents, [None] * len(extents), 0.02)
    assert sum(end - start for own in chosen for start, end in own) / 0.02 == pytest.approx(_reading.MOST_FRAMES, 0.02)
    assert chosen[-1] == [(0, 3)]


def test_many_tagged_files_and_round_after_round_stay_within_it(monkeypatch):
    monkeypatch.setattr(_reading, "MOST_FRAMES", 4000)
    monkeypatch.setattr(_tags, "_MOST_TAGGED", 3000)
    tagged = [datasets.make_soundscape(["cough"], n_events=1, random_state=seed)[0] for seed in range(40)]
    detector = EventDetector(n_steps=1, warm_start=True).fit(tagged, ["cough"] * 40)
    assert 5 < sum(map(bool, detector.annotations_)) < 20
    for round_ in range(2):
        detector.fit([datasets.make_background(8, random_state=50 * round_ + k) for k in range(50)], [[]] * 50)
        assert 2500 < n_frames(detector) < 5500
    assert any(excerpt.annotation for excerpt in detector.material_)


def test_a_sample_of_a_long_recording_keeps_its_true_times_and_whole_events(monkeypatch):
    monkeypatch.setattr(_reading, "MOST_FRAMES", 9000)
    recording = np.random.default_rng(0).normal(size=60 * RATE), RATE
    marks = Annotation([(k / 3, k / 3 + 0.1, "tick") for k in range(180)] + [(40.5, 40.6, "rare")], [(0, 60)])
    bands = mel_transformer(RATE, 0.002, None).fit([recording])
    material = read_material(Reader([recording], RATE, None), bands, check_targets([marks], 1), [marks], [])
    [whole], kept = bands.transform([recording]), [event for excerpt in material for event in excerpt.annotation]
    assert len(material) > 2
    assert {event.label for event in kept} == {"tick", "rare"}
    assert len(set(kept) - set(marks)) <= 2 * len(material) < len(kept) / 2
    for excerpt in material:
        first = round(excerpt.frames.grid.start / excerpt.frames.grid.hop)
        np.testing.assert_allclose(excerpt.frames.values, whole.values[first:][: len(excerpt.frames)], atol=1e-3)
        np.testing.assert_allclose(excerpt.frames.times[1:-1], whole.times[first:][1 : len(excerpt.frames) - 1])
