"""A further round of training, and the private file that it needs."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audioverify import Annotation, EventDetector, cut_event, datasets, load_folder, load_model, metrics, save_model
from audioverify.files import write_clips

pytestmark = pytest.mark.filterwarnings("ignore:Few held-out", "ignore:Each of the classes")

RATE = 16_000
ROOMS = [datasets.make_background(8, random_state=seed) for seed in range(4)]


def f_score(detector, kinds, others=()):
    recording, truth = datasets.make_soundscape([*kinds, *others], random_state=99)
    wanted = [event for event in truth if event.label in kinds]
    return metrics.event_scores([wanted], detector.predict([recording]), iou=0.3).f_score


def n_examples(detector):
    return sum(len(excerpt.annotation) for excerpt in detector.material_)


def test_false_alarms_alone_teach_it_and_it_forgets_neither_classes_nor_background(tmp_path):
    def high_alarms(seed):
        """Alarms a little above the taught ones, which count as another sound."""
        sounds = [(datasets.make_sound("alarm", random_state=seed + k)[0], 18_000) for k in range(10)]
        return datasets.make_scenes(sounds, ["other"] * 10, ROOMS, snrs=[15], random_state=seed)[0][0]

    X, y = datasets.make_clips(["alarm", "knock"])
    taught = datasets.make_soundscape(["cough", "rattle"])[0]
    first = EventDetector(n_steps=160).fit([*X, taught], [*y, "background"])
    save_model(first, tmp_path / "first.model")
    detector, heard, unheard = load_model(tmp_path / "first.model"), high_alarms(100), high_alarms(200)
    alarms, before, before_in_taught = detector.predict([heard, unheard, taught])
    clips = [cut_event(heard, event, margin=0.25) for event in alarms]
    detector.set_params(warm_start=True, n_steps=300).fit(clips, ["background"] * len(clips))
    assert len(detector.predict([unheard])[0]) <= len(before) / 2 > 2
    assert len(detector.predict([taught])[0]) <= len(before_in_taught)
    assert f_score(detector, ["alarm", "knock"]) >= 0.8
    assert (detector.n_held_out_, detector.held_out_hours_) == (first.n_held_out_, pytest.approx(first.held_out_hours_))
    assert detector.operating_point_.recall > 0.5


def test_a_further_round_is_the_first_fit_on_all_the_material(glass_clips):
    (clips, labels), model = glass_clips, EventDetector(n_steps=4, hop_length=0.02)
    rooms = [datasets.make_background(6, random_state=seed) for seed in range(50, 54)]
    clips = [*clips[:6], *(datasets.make_background(6, random_state=seed) for seed in range(6))]
    at_once = model.fit([*rooms, *clips], ["background"] * 4 + labels).pipeline_[1].networks_[0]
    in_turn = model.fit(clips, labels).set_params(warm_start=True).fit(rooms, ["background"] * 4).pipeline_[1]
    np.testing.assert_array_equal(in_turn.networks_[0].weights["output"], at_once.weights["output"])
    assert len(model.fit(clips, labels).material_) == len(rooms) + len(clips)  # what is given again counts once


def test_numbers_stay_numbers_when_folders_name_them(glass_clips, tmp_path):
    (clips, labels), (scene, truth) = glass_clips, datasets.make_soundscape(["glass"])
    soundfile.write(tmp_path / "night.wav", *scene)
    write_clips({tmp_path / "night.wav": [(*event[:2], 1) for event in truth]}, tmp_path / "review")
    detector = EventDetector(n_steps=1, warm_start=True).fit(clips, [int(label == "glass") for label in labels])
    detector.fit(*load_folder(tmp_path / "review"))
    lengths = [
        sorted(event.offset - event.onset for event in own)
        for own in (truth, [event for own in detector.annotations_ for event in own])
    ]
    assert lengths[1] == pytest.approx(lengths[0], abs=0.2)
    detector.set_params(input_rate=RATE).fit([ROOMS[0][0]], ["Background"])
    assert (detector.classes_.tolist(), detector.background_) == ([0, 1], 0)
    with pytest.raises(ValueError, match="class 2 has only digital silence"):
        detector.fit([np.zeros(RATE)], [2])


@pytest.mark.filterwarnings("ignore:There is no background")
def test_marks_outside_reviewed_time_add_up_from_round_to_round():
    scene, truth = datasets.make_soundscape(["cough", "knock"])
    detector = EventDetector(n_steps=1, warm_start=True)
    for label in ("cough", "knock", "knock"):
        detector.fit([scene], [Annotation([event for event in truth if event.label == label], reviewed=[])])
    assert detector.classes_.tolist() == ["background", "cough", "knock"]
    assert n_examples(detector) == len(truth)


def test_a_round_may_add_a_sustained_class_and_correct_one_away():
    scene, truth = datasets.make_soundscape(["glass"])
    hums = [(np.sin(np.arange(6 * RATE) * pitch), RATE) for pitch in (0.10, 0.11)]
    detector = EventDetector(n_steps=1, warm_start=True).fit([scene], [truth]).fit(hums, ["hum"] * 2)
    assert detector.pipeline_[1].sustained_ == ["hum"]
    detector.fit(hums, ["background"] * 2)
    assert (list(detector.bands_), detector.pipeline_[1].sustained_) == (["glass"], [])


def test_a_corrected_table_replaces_the_old_one_of_a_long_recording():
    room = np.random.default_rng(0).normal(size=(20 * RATE, 2)), RATE
    right, wrong = [(1, 1.03, "tick"), (19, 19.03, "tick")], [(8.5, 8.53, "tock")]
    detector = EventDetector(n_steps=1, warm_start=True, channels=1).fit([room], [right + wrong])
    assert detector.fit([room], [right]).classes_.tolist() == ["background", "tick"]


@pytest.fixture(scope="module")
def saved(glass_clips, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "glass.model"
    save_model(EventDetector(n_steps=4, warm_start=True).fit(*glass_clips).fit(ROOMS, ["background"] * 4), path)
    return path


def test_the_model_file_holds_no_audio_and_the_other_is_its_owners_alone(saved, tmp_path):
    detector = load_model(saved)
    save_model(detector.pipeline_, tmp_path / "bare.model")
    with_rounds, bare = (zipfile.Path(path, "arrays.bin").read_bytes() for path in (saved, tmp_path / "bare.model"))
    assert len(with_rounds) - len(bare) < 1000
    assert detector.material_[0].frames.values[5].astype(np.float16).tobytes() not in with_rounds
    assert Path(f"{saved}.private-audio").stat().st_mode & 0o077 == 0
    assert [path.name for path in tmp_path.iterdir()] == ["bare.model"]


def test_without_the_private_file_it_predicts_and_says_what_a_round_lacks(saved, tmp_path):
    mailed, whole = load_model(shutil.copy(saved, tmp_path)), load_model(saved)
    np.testing.assert_array_equal(mailed.decision_function(ROOMS), whole.decision_function(ROOMS))
    with pytest.raises(ValueError, match=r"cannot go on.*\.private-audio"):
        mailed.fit(ROOMS, ["background"] * 4)


@pytest.mark.parametrize("cause", ["belongs to another model", "cannot be read"])
def test_a_wrong_private_file_is_not_used(saved, glass_clips, tmp_path, cause):
    save_model(EventDetector(n_steps=1).fit(*glass_clips), tmp_path / saved.name)
    if cause == "cannot be read":
        (tmp_path / f"{saved.name}.private-audio").write_bytes(b"Some text.")
    with pytest.warns(UserWarning, match=f"private-audio.* {cause}"):
        assert load_model(shutil.copy(saved, tmp_path)).material_ is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("folder", ["format2", "format3"])
def test_a_stored_detector_goes_on(folder, tmp_path):
    save_model(
        load_model(Path(__file__).parents[1] / f"files/stored/{folder}/event_detector.model"), tmp_path / "a.model"
    )
    detector = load_model(tmp_path / "a.model").set_params(warm_start=True, n_steps=100)
    assert f_score(detector.fit(ROOMS, ["background"] * 4), ["alarm", "knock"]) >= 0.9
    clips, labels = datasets.make_clips(["alarm", "knock"], n_clips=4)
    assert n_examples(detector.set_params(n_steps=1).fit(clips, labels)) == 8
