import csv
import io
import json
import os
import stat
import unicodedata

import numpy as np
import pandas as pd
import pytest
import sed_eval
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st

from audioverify.core import Event
from audioverify.files import (
    FORMATS,
    EventWriter,
    atomic_write,
    read_events,
    read_events_by_recording,
    write_events,
    write_events_by_recording,
)
from audioverify.labels import Annotation

texts = st.text(st.sampled_from("=+-@'\",;|#\\{ 1.") | st.characters(exclude_categories=["C"]), min_size=1, max_size=6)
names = texts.map(lambda text: " ".join(unicodedata.normalize("NFC", text).split())).filter(bool)
spans = st.lists(st.floats(0, 1e9), min_size=2, max_size=2).map(sorted)
scores = st.none() | st.floats(allow_nan=False)
events = st.lists(st.builds(lambda span, label, score: Event(*span, label, score), spans, names, scores), max_size=4)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("write") / "events"


@pytest.mark.parametrize("format", FORMATS)
@given(events=events)
def test_events_read_back_equal(path, format, events):
    write_events(events, path, format=format)
    assert read_events(path) == [Event(*event[:3]) if format in ("audacity", "dcase") else event for event in events]


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
@given(table=st.dictionaries(names, events, max_size=3))
@example(table={"#1": []})
def test_many_recordings_read_back_equal(path, format, table):
    write_events_by_recording(table, path, format=format)
    assert read_events_by_recording(path) == table


@pytest.mark.parametrize(
    ("name", "last_line"),
    [
        ("a.txt", "0.00001\t2.0\tdog"),
        ("a.selections.txt", "1\tSpectrogram 1\t1\t0.00001\t2.0\t0\t24000\tdog\t-1.5"),
        ("a.CSV", "0.00001,2.0,dog,-1.5"),
        ("a.tsv", "0.00001\t2.0\tdog\t-1.5"),
        ("a.jsonl", '{"onset": 1e-05, "offset": 2.0, "label": "dog", "score": -1.5}'),
    ],
)
def test_the_name_chooses_the_format(tmp_path, name, last_line):
    write_events(pd.DataFrame([Event(1e-5, 2, "dog", -1.5)]), tmp_path / name)
    assert (tmp_path / name).read_text().splitlines()[-1] == last_line


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", '"=1+1"'])
@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t"), ("raven", "\t"), ("audacity", "\t")])
def test_a_formula_stays_text(path, format, delimiter, label):
    write_events([(0, 1, label)], path, format=format)
    assert "'" + label in list(csv.reader(path.read_text().splitlines(), delimiter=delimiter))[-1]
    assert read_events(path) == [Event(0, 1, label)]


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"dcase"}))
def test_bands_read_back_equal(path, format):
    write_events([Event(0, 1, "a", band=(300.5, 48_000)), Event(2, 3, "a")], path, format=format)
    assert [event.band for event in read_events(path)] == [(300.5, 48_000), None]


def test_boxes_stay_below_the_nyquist_frequency(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(8), 8000)
    boxes = [Event(0, 1, "a"), Event(0, 1, "a", band=(300, 9000)), Event(0, 1, "a", band=(5000, 9000))]
    write_events(boxes, tmp_path / "a.Table.1.selections.txt")
    write_events(boxes, tmp_path / "b.selections.txt", recording=tmp_path / "a.wav")
    for table in tmp_path.glob("*.txt"):
        assert pd.read_csv(table, sep="\t").iloc[:, 5:7].to_numpy().tolist() == [[0, 4000], [300, 4000], [0, 4000]]


@pytest.mark.parametrize("name", ["found.csv", "found.jsonl", "found.selections.txt"])
def test_the_date_and_time_of_each_onset(tmp_path, name):
    recording, events = tmp_path / "20240501_235959.wav", [Event(1.5, 2, "owl")]
    soundfile.write(recording, np.zeros(8), 8000)
    write_events(events, tmp_path / name, recording=recording, date_time=True)
    assert "2024-05-02T00:00:00.500" in (tmp_path / name).read_text()
    assert read_events(tmp_path / name) == events


def test_sed_eval_reads_the_dcase_format(tmp_path):
    table = {"audio/a.wav": [Event(0.5, 1, "door slam", 0.9, band=(1, 2)), Event(2, 3, "dog")], "audio/b.wav": []}
    write_events_by_recording(table, tmp_path / "all.ann")
    write_events(table["audio/a.wav"], tmp_path / "a.ann")
    for name in ("a.ann", "all.ann"):
        rows = sed_eval.io.load_event_list(str(tmp_path / name))
        assert [(row.onset, row.offset, row.event_label) for row in rows[:2]] == [(0.5, 1, "door slam"), (2, 3, "dog")]
    assert [row.filename for row in rows] == ["audio/a.wav", "audio/a.wav", "audio/b.wav"]
    assert list(map(len, read_events_by_recording(tmp_path / "all.ann").values())) == [2, 0]


def test_a_data_frame_of_many_recordings_is_written(path):
    frame = pd.DataFrame({"file": ["a.wav", "b.wav"], "start": [0, None], "end": [1, None], "class": ["dog", None]})
    write_events_by_recording(frame, path, format="csv")
    assert read_events_by_recording(path) == {"a.wav": [Event(0, 1, "dog")], "b.wav": []}


def test_json_lines_keep_any_label(path):
    written = [Event(0, 1, label) for label in (np.int64(0), False, 2.5, " a\tb\n")]
    write_events(written, path, format="jsonl")
    assert read_events(path) == written


def test_each_row_is_flushed_as_it_comes():
    sent = io.BytesIO()
    writer = EventWriter(io.TextIOWrapper(sent), format="jsonl", by_recording=True)
    writer.write((0, 1, "dog"), recording="a.wav")
    assert json.loads(sent.getvalue()) == {"recording": "a.wav", "onset": 0, "offset": 1, "label": "dog"}
    with pytest.raises(ValueError, match="needs a recording"):
        writer.write((0, 1, "dog"))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: write_events([(0, 1, "a"), (0, 1, "b\tc")], path), "audacity format cannot hold"),
        (lambda path: write_events([(0, 1, "a"), (0, 1, "")], path), "needs a label"),
        (lambda path: write_events([(0, 1, "a"), (2, 1, "a")], path), "event 1: its offset"),
        (lambda path: write_events([], path, format="xlsx"), "format must be one of"),
        (lambda path: write_events([], path.with_suffix(".wav")), "tells no format"),
        (lambda path: write_events_by_recording({"a": []}, path), "holds one recording"),
        (lambda path: write_events_by_recording([[]], path), "must be a dict"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, write, message):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(ValueError, match=message):
        write(tmp_path / "a.txt")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def interrupt():
        with atomic_write(tmp_path / "a") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_missing_folder_is_named_with_the_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing.{1,2}a\.csv"):
        write_events([], tmp_path / "missing/a.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_links_modes_and_pipes_survive(tmp_path):
    file, link, pipe = tmp_path / "file", tmp_path / "link.txt", tmp_path / "pipe.txt"
    file.touch(0o600)
    link.symlink_to(file)
    write_events([(0, 1, "a")], link)
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("0.0\t1.0\ta\n", 0o600)

    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_events([(0, 1, "a")], pipe)
        assert reader.read() == "0.0\t1.0\ta\n"


PARTLY_REVIEWED = Annotation([(1.0, 2.0, "owl"), (70.0, 71.0, "owl")], reviewed=[(0.5, 10), (20, 63.2)])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize("annotation", [PARTLY_REVIEWED, Annotation([], [(0, 5)]), Annotation([], [])])
def test_unreviewed_time_reads_back(tmp_path, suffix, annotation):
    path = tmp_path / f"night.{suffix}"
    write_events(annotation, path)
    assert read_events(path) == annotation
    many = {"a.wav": annotation, "b.wav": []}
    for recordings in (many, many | {"c.wav": [Event(1, 2, "frog")]}):
        write_events_by_recording(recordings, path)
        assert read_events_by_recording(path) == recordings


def test_unreviewed_time_survives_a_data_frame(tmp_path):
    write_events(PARTLY_REVIEWED, tmp_path / "a.csv")
    write_events(pd.read_csv(tmp_path / "a.csv"), tmp_path / "b.csv")
    assert read_events(tmp_path / "b.csv") == PARTLY_REVIEWED


@pytest.mark.parametrize("suffix", ["txt", "selections.txt", "ann"])
def test_a_format_that_cannot_keep_unreviewed_time_says_so(tmp_path, suffix):
    with pytest.warns(UserWarning, match="not reviewed from 0 s.*count as background"):
        write_events(PARTLY_REVIEWED, tmp_path / f"night.{suffix}")
    assert read_events(tmp_path / f"night.{suffix}") == PARTLY_REVIEWED.events


def test_time_past_the_end_of_the_recording_is_not_unreviewed(tmp_path):
    soundfile.write(tmp_path / "night.wav", np.zeros(8000), 8000)
    write_events(Annotation([(0.25, 0.5, "owl")], reviewed=[(0, 1)]), tmp_path / "night.csv")
    assert read_events(tmp_path / "night.csv") == [Event(0.25, 0.5, "owl")]


@pytest.mark.parametrize("cells", ["5,4", ",4", "-1,"])
def test_wrong_unreviewed_time_is_refused(tmp_path, cells):
    (tmp_path / "a.csv").write_text(f"onset,offset,label,unreviewed_from,unreviewed_to\n,,,{cells}\n")
    with pytest.raises(ValueError, match="row 2: its unreviewed time"):
        read_events(tmp_path / "a.csv")
