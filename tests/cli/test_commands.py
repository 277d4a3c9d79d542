import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import audioverify as av
from audioverify.cli._arguments import SUFFIXES
from audioverify.files import FORMATS, format_of, read_events_by_recording

NIGHTS = ["nights/a.wav", "nights/b.wav"]


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def table(text):
    Path("printed.csv").write_text(text)
    return read_events_by_recording("printed.csv")


@pytest.mark.parametrize("command", ["--help", "detect --help", "--version"])
def test_help_imports_nothing_heavy(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "audioverify", *command.split()], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "audioverify" in done.stdout
    assert "audioverify.cli" in done.stderr
    assert "numpy" not in done.stderr


def test_the_formats_are_the_librarys():
    assert sorted(SUFFIXES) == sorted(FORMATS)
    assert [format_of(f"a{suffix}") for suffix in SUFFIXES.values()] == list(SUFFIXES)


def test_train_gives_the_librarys_model(run, model):
    done = run("train clips -o new.model --preset verifier")
    assert (done.status, done.out) == (0, "")
    assert av.load_model("new.model").predict(NIGHTS).tolist() == model.predict(NIGHTS).tolist()


@pytest.mark.filterwarnings("default")
def test_train_on_annotations_with_options(run):
    done = run("train nights -o alarm.model --preset ait --seed 5 --background calm --overwrite --quiet")
    assert done.status == 0
    scorer = av.load_model("alarm.model")[1]
    assert (scorer.classes_.tolist(), scorer.random_state) == (["alarm", "calm"], 5)


@pytest.mark.filterwarnings("default:There is too little background", "default:Few held-out examples")
def test_train_makes_an_event_detector_by_default(run, monkeypatch):
    monkeypatch.setattr("audioverify.detection._detector.usual_steps", lambda n_sounds: 20)
    first = run("train clips -o first.model --false-alarms-per-hour 3 --seed 5")
    point = av.load_model("first.model").operating_point_
    assert first.err[-4].startswith(f"audioverify: estimated recall: {point.recall:.0%}, and likely between")
    assert f"false alarms an hour: {point.false_alarms_per_hour:.1f}, and likely between" in first.err[-3]
    assert "first.model.private-audio for --from; keep it private" in first.err[-1]
    warm = run("train clips/background --from first.model -o new.model")
    assert (first.status, warm.status) == (0, 0)
    assert any("estimated recall" in line for line in warm.err)
    Path("first.model").rename("mailed.model")
    assert "mailed.model.private-audio" in run("train clips --from mailed.model -o third.model").err[0]
    assert "first.model.private-audio" in run("train clips -o first.model").err[0]
    detector = av.load_model("new.model")
    assert (type(detector), detector.false_alarms_per_hour, detector.random_state) == (av.EventDetector, 3, 5)
    found = table(run("detect new.model nights/a.wav --event-cost alarm=0.01").out)["nights/a.wav"]
    assert found == detector.set_params(event_cost=0.01).predict(["nights/a.wav"])[0]
    assert {(event.label, event.band) for event in found} == {("alarm", detector.bands_["alarm"])}
    assert run("evaluate new.model nights").status == 0
    assert "classes are alarm" in run("detect new.model nights --event-cost owl=1").err[0]

    costs = []
    monkeypatch.setattr(av.EventDetector, "set_operating_point", lambda _, event_cost: costs.append(event_cost))
    for cost in ("0.5", "alarm=2", "0.5 --event-cost alarm=2"):
        assert run(f"detect new.model nights/a.wav --event-cost {cost}").status == 0
    assert costs == [0.5, {"alarm": 2}, {"alarm": 2}]


def test_detect_prints_one_table(run, model):
    quiet = "clips/background/4.wav"
    expected = dict(zip([*NIGHTS, quiet], model.predict([*NIGHTS, quiet]), strict=True))
    done = run(f"detect alarm.model nights {quiet}")
    assert (done.status, done.err) == (0, [])
    assert table(done.out) == expected
    assert expected[quiet] == [] != expected[NIGHTS[0]]
    for name in (quiet, NIGHTS[0]):
        assert table(run(f"detect alarm.model {name}").out) == {name: expected[name]}


@pytest.mark.parametrize("suffix", SUFFIXES.values())
def test_the_name_of_the_output_tells_its_format(run, model, suffix):
    assert run(f"detect alarm.model nights/a.wav -o found{suffix}").out == ""
    assert [event[:3] for event in av.read_events(f"found{suffix}")] == [e[:3] for e in model.predict(NIGHTS)[0]]


def test_each_recording_gets_a_file_of_its_own(run, model):
    Path("days").mkdir()
    soundfile.write("nights/a.flac", *soundfile.read("nights/b.wav", dtype="int16"))
    shutil.copy("nights/b.wav", "nights/a.wav.wav")
    shutil.copy("nights/b.wav", "days/a.wav")
    assert run("detect alarm.model nights days/a.wav --output-dir out/new --format jsonl").status == 0
    a, b = model.predict(NIGHTS)
    written = {path.relative_to("out/new").as_posix(): av.read_events(path) for path in Path("out").rglob("*.jsonl")}
    stems = {"nights/a.wav": a, "nights/a.flac": b, "nights/a.wav.wav": b, "nights/b": b, "days/a": b}
    assert written == {f"{stem}.jsonl": events for stem, events in stems.items()}


@pytest.mark.filterwarnings("default")
def test_bad_files_give_a_line_each_and_status_1(run):
    Path("nights/text.wav").write_text("No audio.")
    Path("nights/cut.wav").write_bytes(Path("nights/a.wav").read_bytes()[:50_000])
    done = run("detect alarm.model nights lost.wav --jobs 1")
    assert done.status == 1
    assert sorted(table(done.out)) == [*NIGHTS, "nights/cut.wav"]
    starts = ["warning: nights/cut.wav ends", "error: Cannot read nights/text.wav", "error: Cannot read lost.wav"]
    assert all(line.startswith(f"audioverify: {start}") for line, start in zip(done.err, starts, strict=True))


def test_train_takes_folders_of_both_layouts_and_tables(run):
    assert run("detect alarm.model nights/a.wav -o found.csv").status == 0
    done = run("train clips nights found.csv -o new.model --preset verifier")
    assert done.status == 0
    assert "The labels in found.csv count" in done.err[0]
    assert "training on 10 recordings" in done.err[1]


def test_normal_sound_alone_trains_a_model_that_scores_clips(run):
    Path("clips/background").rename("pump")
    assert run("train pump -o pump.model --preset anomaly").status == 0
    done = run("score pump.model pump clips")
    scores = pd.read_csv(io.StringIO(done.out))
    assert scores.label.tolist() == ["background"] * 4 + ["anomaly"] * 4
    verifier = av.load_model("pump.model")[:-1]
    assert scores.score.tolist() == pytest.approx(-verifier.decision_function(scores.recording.tolist()))
    assert {event.label for event in table(run("detect pump.model nights/a.wav").out)["nights/a.wav"]} == {"anomaly"}
    assert table(run("detect pump.model nights/a.wav --event-cost 1e9").out) == {"nights/a.wav": []}


def test_a_machine_gets_a_budget_and_its_odd_clip_is_named(run):
    Path("clips/background").rename("pump")
    Path("clips/alarm/0.wav").rename("pump/odd.wav")
    done = run("train pump -o pump.model --preset anomaly --false-alarms-per-hour 5 -q")
    assert done.status == 0
    assert f"Some sound in {Path('pump/odd.wav')} is far from" in done.err[0]
    assert "cannot confirm 5 false alarms per hour" in done.err[1]
    assert av.load_model("pump.model")[1].false_alarms_per_hour == 5
    assert table(run("detect pump.model nights/a.wav").out)["nights/a.wav"]


@pytest.mark.parametrize("kind", ["", "--preset verifier", "--preset ait", "--preset anomaly"])
def test_train_takes_the_rate_and_the_channels(run, kind, monkeypatch):
    monkeypatch.setattr("audioverify.detection._detector.usual_steps", lambda n_classes: 4)
    for path in [*Path("clips").rglob("*.wav"), Path("nights/a.wav")]:
        samples, rate = soundfile.read(path)
        soundfile.write(path, np.column_stack([np.sin(np.arange(len(samples))) / 2, samples]), rate)
    assert run(f"train clips -o new.model --sample-rate 8000 --use-channels 1 {kind}").status == 0
    model = av.load_model("new.model")
    front_end = getattr(model, "pipeline_", model)[0]
    assert front_end.sample_rate_ == 8000
    samples, rate = soundfile.read("nights/a.wav")
    heard, alone = front_end.transform(["nights/a.wav", (np.column_stack([0 * samples[:, 0], samples[:, 1]]), rate)])
    np.testing.assert_allclose(heard, alone, atol=1e-3)
    if not kind:
        done = run("train clips -o next.model --from new.model --sample-rate 16000")
        assert (done.status, "new.model has learnt at 8000 Hz" in done.err[0]) == (2, True)
        assert run("train clips -o next.model --from new.model --sample-rate 8000 --use-channels 0,1").status == 0
        assert av.load_model("next.model").pipeline_[0].channels == [0, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--sample-rate 0", "--sample-rate"),
        ("--use-channels left", "expected channel numbers from 0"),
        ("--false-alarms-per-hour -1 --preset anomaly", "--false-alarms-per-hour must be"),
    ],
)
def test_train_refuses_settings_that_make_no_sense(run, options, cause):
    done = run(f"train clips -o new.model -q {options}")
    assert (done.status, len(done.err)) == (2, 1)
    assert cause in done.err[0]


def test_score_labels_clips_and_reports_bad_ones(run):
    Path("clips/text.wav").write_text("No audio.")
    done = run("score alarm.model clips")
    assert (done.status, len(done.err)) == (1, 1)
    assert table(done.out) == {str(path): path.parent.name for path in Path("clips").glob("*/*")}


def test_detect_adds_the_date_and_time(run):
    Path("nights/a.wav").rename("nights/20240501_120000.wav")
    with pytest.warns(av.AudioWarning, match=r"b\.wav gives its start"):
        av.write_events([(0, 1, "a")], "nights/b.csv", date_time=True)
    rows = pd.read_csv(io.StringIO(run("detect alarm.model nights/20240501_120000.wav --date-time").out))
    elapsed = (pd.to_datetime(rows.date_time) - pd.Timestamp("2024-05-01 12:00")).dt.total_seconds()
    assert elapsed.tolist() == pytest.approx(rows.onset.tolist(), abs=1e-3) != []


def test_raven_boxes_end_at_the_nyquist_frequency(run):
    assert run("detect alarm.model nights --output-dir out --format raven").status == 0
    highs = pd.read_csv("out/a.selections.txt", sep="\t")["High Freq (Hz)"]
    assert set(highs) == {soundfile.info("nights/a.wav").samplerate / 2}


def test_clips_go_round_the_review(run, model):
    done = run("detect alarm.model nights --clips review --max-clips 3")
    assert (done.status, sorted(table(done.out))) == (0, NIGHTS)
    first, *_ = sorted(Path("review/alarm").iterdir())
    first.rename(Path("review/background", first.name))
    assert av.load_folder("review")[1] == ["alarm", "alarm", "background"]
    assert run("detect alarm.model nights --clips review").status == 0
    assert len(av.load_folder("review")[1]) == sum(map(len, model.predict(NIGHTS)))


def test_evaluate_counts_nothing_in_unknown_time(run):
    first, *others = av.read_events("nights/a.txt")
    rows = [f"{first.onset - 0.3},{first.offset + 0.3},UNK", *(f"{e.onset},{e.offset},POS" for e in others)]
    Path("labels").mkdir()
    Path("labels/a.csv").write_text("\n".join(["Starttime,Endtime,alarm", *rows]))
    Path("nights/b.wav").unlink()
    report = run("evaluate alarm.model nights --annotations labels --iou 0.3").out
    assert report.splitlines()[1].split()[:4] == ["alarm", "1.00", "1.00", "1.00"]


def test_evaluate_prints_the_librarys_report(run, model):
    X, y = av.load_folder("nights")
    durations = [soundfile.info(path).duration for path in X]
    report = av.metrics.detection_report(y, model.predict(X), collar=0.5, offsets=False, durations=durations)
    done = run("evaluate alarm.model nights --collar 0.5 --ignore-offsets")
    assert (done.status, done.out, done.err) == (0, report + "\n", [])


def test_evaluate_clips_whose_labels_are_numbers_and_one_is_bad(run):
    X, y = av.load_folder("clips")
    av.save_model(av.presets.two_class_verifier().fit(X, [int(label == "alarm") for label in y]), "numbers.model")
    Path("clips/alarm").rename("clips/1")
    Path("clips/background").rename("clips/0")
    Path("clips/0/text.wav").write_text("No audio.")
    done = run("evaluate numbers.model clips")
    assert done.status == 1
    assert "only 8 of 9" in done.err[-1]
    assert [line.split()[:3] for line in done.out.splitlines()[1:3]] == [["1", "1.00", "1.00"], []]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required: command"),
        ("train clips", "required: -o"),
        ("train lost -o new.model", "no folder lost"),
        ("train clips -o alarm.model", "alarm.model exists"),
        ("train clips -o lost/new.model", "no folder lost"),
        ("train nights -o nights/a.txt", "nights/a.txt exists"),
        ("train nights -o nights/a.wav --overwrite", "never replaced"),
        ("train clips -o new.model --preset ait --false-alarms-per-hour 1", "--preset ait, which has no budget"),
        ("train clips -o new.model --preset ait --background calm -q", "'calm' is not among"),
        ("detect lost.model nights", "lost.model: No such file"),
        ("detect nights/a.wav alarm.model", "nights/a.wav: it is damaged, or is not a model file"),
        ("detect alarm.model lost.wav -o nights/a.txt --overwrite", "no such file"),
        ("detect alarm.model nights/a.wav -o nights/a.txt", "nights/a.txt exists"),
        ("detect alarm.model nights --output-dir nights --format audacity", "nights/a.txt exists"),
        ("detect alarm.model nights -o nights/../alarm.model --format csv --overwrite", "never replaced"),
        ("detect alarm.model nights/a.wav -o nights/b.wav --format csv --overwrite", "never replaced"),
        ("detect alarm.model nights -o nights", "it is a folder"),
        ("detect alarm.model nights --output-dir alarm.model", "alarm.model: File exists"),
        ("detect alarm.model nights -o found.xyz", "tells no format"),
        ("detect alarm.model nights -o found.txt", "use --output-dir"),
        ("detect alarm.model nights -o found.csv --jobs 0", "n_jobs"),
        ("detect alarm.model nights --resume", "needs --output-dir"),
        ("detect alarm.model nights --max-clips 3", "needs --clips"),
        ("detect alarm.model nights --clips alarm.model/new", "a file is in the way"),
        ("detect alarm.model nights --clips new --max-clips 0", "--max-clips must be"),
        ("detect alarm.model nights --clips new --output-dir out --resume", "does not go with --resume"),
        ("detect alarm.model nights --output-dir out --format audacity --date-time", "no place for the date"),
        ("detect alarm.model nights --event-cost high", "expected a cost"),
        ("detect alarm.model nights --event-cost 1", "has no event cost"),
        ("train clips -o new.model --from alarm.model", "Only an EventDetector"),
        ("train clips nights -o new.model --annotations nights", "one folder"),
        ("train clips/background -o new.model", "--preset anomaly"),
        ("detect alarm.model nights --rate 8000", "only for raw PCM"),
        ("detect alarm.model - nights --rate 8000", "other inputs"),
        ("detect alarm.model -", "--rate"),
        ("detect alarm.model - --rate 16", "--rate must be"),
        ("detect alarm.model - --rate 16000 --channels 0", "--channels must be"),
        ("detect alarm.model - --rate 16000 -o found.csv", "No audio came"),
        ("score alarm.model lost.wav", "no such file"),
        ("evaluate alarm.model nights --collar -1", "--collar must be"),
        ("evaluate alarm.model nights --encoding unheard", "unheard"),
    ],
)
def test_a_user_error_is_one_line_and_changes_nothing(run, command, cause):
    before = snapshot()
    done = run(command)
    assert (done.status, done.out, len(done.err)) == (2, "", 1)
    assert done.err[0].startswith("audioverify: error: ")
    assert cause in done.err[0]
    assert snapshot() == before
