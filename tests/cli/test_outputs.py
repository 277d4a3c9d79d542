"""Runs that are resumed, and outputs that fail."""

import io
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audioverify as av
from audioverify.cli import main
from audioverify.files import read_events_by_recording

RESUME = "detect alarm.model nights --output-dir out --resume"


def written(run, command=RESUME):
    """The names of the results that the command writes."""
    for path in Path("out").glob("*.csv"):
        os.utime(path, ns=(0, 0))
    assert run(command).status == 0
    return sorted(path.name for path in Path("out").glob("*.csv") if path.stat().st_mtime_ns)


def grow(path):
    samples, rate = soundfile.read(path, dtype="int16")
    soundfile.write(path, np.tile(samples, 2), rate)


def test_resume_does_what_is_missing_or_has_grown(run, model):
    assert written(run, RESUME.replace(" --resume", "")) == ["a.csv", "b.csv"]
    assert written(run) == []
    Path("out/a.csv").unlink()
    assert written(run) == ["a.csv"]
    grow("nights/b.wav")
    assert written(run) == ["b.csv"]
    assert av.read_events("out/b.csv") == model.predict(["nights/b.wav"])[0]


@pytest.mark.filterwarnings("ignore:Neither the metadata")
def test_resume_does_all_again_for_another_model_or_setting(run):
    written(run)
    av.save_model(av.load_model("alarm.model").set_params(hangoversmoother__min_gap=9), "alarm.model")
    os.utime("alarm.model", ns=(0, 0))  # an older model is as much of a change
    assert written(run) == ["a.csv", "b.csv"]
    assert written(run, f"{RESUME} --date-time") == ["a.csv", "b.csv"]


def test_resume_keeps_corrections(run):
    written(run)
    Path("out/a.csv").write_text("0,1,corrected")
    assert written(run) == []
    grow("nights/a.wav")
    done = run(RESUME)
    assert (done.status, Path("out/a.csv").read_text()) == (2, "0,1,corrected")
    assert "may hold your corrections" in done.err[0]
    assert written(run, f"{RESUME} --overwrite") == ["a.csv"]


def test_resume_trusts_a_result_of_unknown_origin_only_if_it_is_newer(run):
    Path("out").mkdir()
    Path("out/a.csv").write_text("")
    done = run(RESUME)
    assert (done.status, Path("out/a.csv").read_text(), len(done.err)) == (0, "", 1)
    os.utime("out/a.csv", ns=(0, 0))
    assert run(RESUME).status == 2


@pytest.mark.parametrize(("output", "name"), [("-o found.csv", "found.csv"), ("--output-dir out", "out/a.csv")])
def test_a_full_disk_leaves_no_half_row_and_is_named(run, output, name):
    resource = pytest.importorskip("resource")
    whole = run("detect alarm.model nights -j 1").out
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) - 5 if name == "found.csv" else 30, limits[1]))
    try:
        done = run(f"detect alarm.model nights -j 1 {output}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (done.status, done.err) == (2, [f"audioverify: error: {name}: File too large."])
    if name == "found.csv":
        assert Path(name).read_text() == whole[: whole.index("nights/b.wav")]
    else:
        assert list(Path("out").iterdir()) == []


def test_any_name_passes_a_windows_1252_standard_output(monkeypatch):
    Path("nights/a.wav").rename("Łódź.wav")
    with Path("printed.csv").open("wb") as file:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file, "cp1252"))
        assert main(["detect", "alarm.model", "Łódź.wav"]) == 0
    assert list(read_events_by_recording("printed.csv")) == ["Łódź.wav"]
