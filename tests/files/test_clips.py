from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audioverify.core import Event
from audioverify.files import load_folder, write_clips
from audioverify.files._clips import most_useful

RAMP = np.arange(80_000) / 80_000  # each sample tells its time, in tens of seconds


@pytest.fixture
def night(tmp_path):
    soundfile.write(tmp_path / "night.wav", RAMP, 8000, "FLOAT")
    return tmp_path / "night.wav"


def test_margins_stop_at_the_ends_and_at_other_detections(night, tmp_path):
    events = [(0.1, 1, "owl", 0.9), (1.1, 2, "owl", 0.5), (9, 9.9, "owl", 0.7), (5, 5, "owl", 0.6)]
    clips = write_clips({night: events}, tmp_path / "review")
    spans = [soundfile.read(clip)[0][[0, -1]] * 10 for clip in clips]
    np.testing.assert_allclose(spans, [(0, 1.1), (1, 2.25), (4.75, 5.25), (8.75, 10)], atol=1e-3)


def test_names_sort_by_score_and_tell_recordings_apart(night, tmp_path):
    (tmp_path / "south").mkdir()
    other = tmp_path / "south/night.wav"
    other.write_bytes(night.read_bytes())
    clips = write_clips([(night, [(1, 2, "owl", 11.4)], None), (other, [(1, 2, "owl", 9.2)], None)], tmp_path / "new")
    names = ["09.200_owl_south-night.wav_1.000-2.000s.wav", "11.400_owl_night.wav_1.000-2.000s.wav"]
    assert sorted(clip.name for clip in clips) == names


@pytest.mark.parametrize("label", ["../up", "a/b", ".hidden", "100%", "what?", "żuraw", "audio"])
def test_any_label_stays_in_the_folder_and_reads_back(night, tmp_path, label):
    [clip] = write_clips({night: [(1, 2, label, 0.5)]}, tmp_path / "review")
    assert clip.parent.parent == tmp_path / "review"
    soundfile.write(tmp_path / "review/background/1.wav", RAMP, 8000)
    assert set(load_folder(tmp_path / "review")[1]) == {label, "background"}


def test_a_later_round_passes_over_what_was_heard(night, tmp_path):
    [clip] = write_clips({night: [(1, 2, "owl", 0.5)]}, tmp_path / "review")
    clip.rename(tmp_path / "review/background" / clip.name)
    assert load_folder(tmp_path / "review")[1] == ["background"]
    [new] = write_clips({night: [(1.1, 2.1, "owl", 0.5), (5, 6, "owl", 0.9)]}, tmp_path / "review", limit=1)
    assert "5.000-6.000" in new.name


def test_the_choice_is_doubtful_and_spread():
    owls = [Event(time, time + 1, "owl", 0.55 if time % 10 == 3 else 0.99) for time in range(20)]
    found = {Path("a.wav"): [*owls, Event(0, 1, "frog", 1.0)], Path("b.wav"): owls}
    chosen = [(path.stem, event.onset, event.label) for path, event in most_useful(found, 5)]
    assert chosen == [("a", 0, "frog"), *((name, time, "owl") for name in "ab" for time in (3, 13))]
    for limit, count in [(1, 1), (40, 40), (99, 41), (None, 41)]:
        assert list(Counter(most_useful(found, limit)).values()) == [1] * count
