import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audioverify as av
from audioverify.cli._interrupts import uninterrupted

LISTEN = "detect alarm.model - --rate 16000 --format jsonl"
ENCODERS = {
    "s16le": lambda pcm: pcm.astype("<i2"),
    "s16be": lambda pcm: pcm.astype(">i2"),
    "s24le": lambda pcm: (pcm.astype("<i4") << 8)[:, None].view("u1")[:, :3],
    "s32le": lambda pcm: pcm.astype("<i4") << 16,
    "f32le": lambda pcm: (pcm / 32768).astype("<f4"),
    "f64le": lambda pcm: (pcm / 32768).astype("<f8"),
}
STUCK_ON_B = """
import time
from audioverify.cli import main
from audioverify.detection import _archive
detect = _archive.detect
_archive.detect = lambda model, path: time.sleep(600) if path.name == "b.wav" else detect(model, path)
main()
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture
def pcm():
    return soundfile.read("nights/a.wav", dtype="int16")[0]


@pytest.fixture
def expected(model):
    events = model.predict(["nights/a.wav"])[0]
    assert len(events) >= 2
    return [event._replace(score=pytest.approx(event.score, rel=1e-3)) for event in events]


def events_in(text):
    return [av.Event(**json.loads(line)) for line in text.splitlines()]


def start(command, program=("-m", "audioverify")):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, *program, *command.split()], **pipes)
    watchdog = threading.Timer(60, process.kill)  # so that a hang fails its test
    watchdog.daemon = True
    watchdog.start()
    return process


@pytest.mark.parametrize("form", ENCODERS)
def test_each_sample_format_gives_the_events_of_the_file(run, pcm, expected, form):
    done = run(f"{LISTEN} --sample-format {form} -q", ENCODERS[form](pcm).tobytes())
    assert (done.status, done.err) == (0, [])
    assert events_in(done.out) == expected


def test_unsigned_stereo_at_another_rate(run, model):
    samples = av.read_audio("nights/a.wav", sample_rate=22_050)[0]
    stereo = np.stack([128 + 127 * samples, 128 + 100 * samples], axis=1).round().astype("u1")
    done = run("detect alarm.model - --rate 22050 --channels 2 --sample-format u8 -o found.csv", stereo.tobytes())
    assert done.status == 0
    assert [e[:3] for e in av.read_events("found.csv")] == [e[:3] for e in model.predict([(stereo, 22_050)])[0]] != []


def test_an_alarm_is_announced_while_it_goes_on(run, pcm, expected):
    assert run(LISTEN, pcm.tobytes()).err[:2] == [f"audioverify: alarm began at {e.onset:.2f} s" for e in expected[:2]]
    early = events_in(run(f"{LISTEN} --at-onset", pcm.tobytes()).out)
    assert [event.onset for event in early] == [event.onset for event in expected]
    assert all(event.offset - event.onset < 0.5 for event in early)


@pytest.mark.filterwarnings("default")
def test_a_feed_that_ends_within_a_sample_and_within_an_alarm(run, pcm, expected):
    end = expected[0].onset + 0.7
    done = run(f"{LISTEN} -q", pcm[: round(end * 16_000)].tobytes() + b"\0")
    assert [event[:2] for event in events_in(done.out)] == [(expected[0].onset, pytest.approx(end, abs=0.02))]
    assert (done.status, len(done.err)) == (0, 1)
    assert done.err[0].startswith("audioverify: warning: Standard input ends within a sample")


def test_a_file_is_not_raw_pcm(run):
    done = run(LISTEN, Path("nights/a.wav").read_bytes())
    assert done.status == 2
    assert "arecord -t raw" in done.err[0]


def test_the_wrong_sample_format_is_an_error(run, pcm):
    done = run(f"{LISTEN} --sample-format f32le", pcm.tobytes())
    assert (done.status, len(done.err)) == (2, 1)
    assert "NaN" in done.err[0]


def test_ctrl_c_waits_for_the_end_of_a_step():
    steps = []

    def step():
        with uninterrupted():
            signal.raise_signal(signal.SIGTERM)
            steps.append("whole")

    previous = signal.signal(signal.SIGTERM, lambda *_: steps.append("signal"))
    step()
    signal.signal(signal.SIGTERM, previous)
    assert steps == ["whole", "signal"]


@posix
def test_stopping_a_feed_keeps_the_alarm_that_is_going_on(pcm, expected):
    with start(LISTEN) as process:
        process.stdin.write(pcm[: round((expected[1].onset + 0.7) * 16_000)].tobytes())
        process.stdin.flush()
        assert events_in(process.stdout.readline()) == expected[:1]
        assert any(f"began at {expected[1].onset:.2f}".encode() in line for line in process.stderr)
        process.terminate()
        assert [event.onset for event in events_in(process.stdout.read())] == [expected[1].onset]
        assert (process.wait(), process.stderr.read()) == (-signal.SIGINT, b"")


@posix
def test_an_interrupted_run_keeps_what_it_finished(expected):
    with start("detect alarm.model nights --jobs 2 --format jsonl", ("-c", STUCK_ON_B)) as process:
        first = process.stdout.readline()
        process.terminate()
        assert len([first, *process.stdout]) == len(expected)
        assert (process.wait(), process.stderr.read()) == (-signal.SIGINT, b"")


@posix
def test_a_closed_pipe_ends_the_run_quietly():
    with start("detect alarm.model nights clips") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
