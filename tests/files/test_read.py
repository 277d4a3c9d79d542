import contextlib
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audioverify.core import Event
from audioverify.files import read_events, read_events_by_recording

EVENTS = [Event(0.5, 1.25, "door slam"), Event(62.0, 3723.5, "café")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\t"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("read") / "notes.txt"

    def save(text, encoding="utf-8"):
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("audacity.txt", 77, (0.0, 0.35, "SIL")),
        ("audacity-spectral.txt", 18, (0.101385, 0.36752, "SP")),
        ("raven.txt", 44, (7.257462137999999, 7.891790447999999, "EATO")),
        ("office_snr0_high_v2.txt", 68, (21.64715, 23.00552, "alert")),
        ("office_snr0_high_v2_detected.txt", 78, (4.49, 5.32, "drawer")),
        ("office_snr0_med_v2.txt", 27, (15.78237, 17.1469, "alert")),
        ("office_snr0_med_v2_detected.txt", 35, (4.45, 6.72, "drawer")),
    ],
)
def test_real_files_of_one_recording(data, name, count, first):
    events = read_events(data / "formats/annotations" / name)
    assert (len(events), events[0]) == (count, Event(*first))


@pytest.mark.parametrize(
    ("name", "n_recordings", "count", "first"),
    [
        ("binary5.txt", 6, 4, (0.8814731551300574, 2.7214731551300573, "babycry")),
        ("binary5_detected.txt", 6, 2, (0.1, 2.2, "babycry")),
        ("street_fold1_reference.txt", 6, 142, (0.186989, 2.558792, "car")),
        ("street_fold1_detected.txt", 6, 218, (0.0, 10.16, "car")),
        ("meeting.rttm", 2, 27, (0.0, 1.901, "MEE071")),
    ],
)
def test_real_files_of_many_recordings(data, name, n_recordings, count, first):
    lists = list(read_events_by_recording(data / "formats/annotations" / name).values())
    assert (len(lists), sum(map(len, lists)), lists[0][0]) == (n_recordings, count, Event(*first))


def test_real_files_with_no_rows_or_with_commas_in_a_label(data):
    assert read_events(data / "formats/annotations/raven-empty.txt") == []
    [event] = read_events(data / "formats/annotations/quoted-label.csv")
    assert (event.onset, event.offset, event.label.count(",")) == (156.910343, 174.360898, 5)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.25,door slam,further,columns\n62,3723.5,café",
        "0,5\t1,25\tdoor slam\n\\\t100,0\t200,0\n62\t3723,5\tcafe\u0301\n",
        "0.5 1.25 door slam\n  62   3.7235e3\tcafé\n",
        "# by ear\n0:00.5|0:01.25|door slam\n1:02|01:02:03.5|café\n",
        "sep=;\nSurvey 2024 05\n;;\nSTART (s);End [sec];Class;\n0,5;1,25;door slam;\n;;\n62;3723,5;café;\n",
        'label, notes, duration, onset\n"door slam", "two\nlines", 0.75, 0.5\ncafé, , 3661.5, 62\n',
        ',onset,offset,label\n0,"0,5","1,25",door slam\n,onset,offset,label\n0,62,"3723,5",café\n',
        '"onset"\t"offset"\t"label"\n"0.5"\t"1.25"\t"door slam"\n"62"\t"3723.5"\t"café"\n',
        "a.wav\tstreet\t0.5\t1.25\tdoor slam\tm\ta1\na.wav\tstreet\t62\t3723.5\tcafé\tm\ta2\n",
        '// exported\n{"start": 0.5, "end": 1.25, "class": "door slam"}\n\n'
        '{"label": "café", "onset": "1:02", "offset": 3723.5}',
        f"{RAVEN}Annotation\n1\tWaveform 1\t1\t0.5\t1.25\tdoor slam\n1\tSpectrogram 1\t1\t0.5\t1.25\tdoor slam\n"
        "2\tWaveform 1\t1\t62\t3723.5\tcafé\n2\tSpectrogram 1\t1\t62\t3723.5\tcafé\n",
    ],
)
def test_the_ways_people_save_events(saved, text):
    assert read_events(saved(text)) == EVENTS


@pytest.mark.parametrize("label", ["♂", "20°", "é", "犬", "كلب", '"big" dog', '"open', "'tis", "#3", "1"])
def test_odd_labels_stay_as_they_are(saved, label):
    assert read_events(saved(f"0\t1\t{label}\n2\t3\t{label}\n")) == [Event(0, 1, label), Event(2, 3, label)]


def test_other_encodings_can_be_named(saved):
    assert read_events(saved("0,1,собака", "cp1251"), encoding="cp1251") == [Event(0, 1, "собака")]
    with pytest.raises(ValueError, match=r"not text in Unicode.*encoding="):
        read_events(saved(b"RIFF\0\0\0\0WAVE"))


def test_labels_can_be_chosen_or_supplied(saved):
    path = saved("start,end,species,Call type,confidence\n0,1,owl,song,0.5\n2,3,owl,,NA\n")
    assert read_events(path, label_column="call type", default_label="?") == [(0, 1, "song", 0.5), (2, 3, "?", None)]
    with pytest.raises(ValueError, match="row 1: there is no column 'kind'"):
        read_events(path, label_column="kind")
    with pytest.raises(ValueError, match="no header"):
        read_events(saved("0,1,owl"), label_column="kind")


def test_raven_times_are_those_within_each_file(saved):
    rows = "1\tS\t1\t1\t2\ta.wav\t1\towl\n2\tS\t1\t63\t65\tb.wav\t3\towl\n"
    found = read_events_by_recording(saved(f"{RAVEN}Begin File\tFile Offset (s)\tSpecies\n{rows}"))
    assert found == {"a.wav": [Event(1, 2, "owl")], "b.wav": [Event(3, 5, "owl")]}


def test_rttm_has_comments_and_other_kinds_of_row(saved):
    text = (
        ";; made by hand\nSPKR-INFO m 1 <NA> <NA> <NA> unknown ann <NA>\n"
        "SPEAKER m 1 1.0 0.5 <NA> <NA> ann <NA>\nNON-LEX m 1 2.0 1.0 <NA> cough ann <NA>\n"
    )
    assert read_events(saved(text)) == [Event(1, 1.5, "ann"), Event(2, 3, "cough")]


def test_recordings_without_events_are_kept(saved):
    quiet = {f"{index}.wav": [] for index in range(60)}
    assert read_events_by_recording(saved("\n".join(quiet))) == quiet
    text = "".join(f"{name}\tstreet\n" for name in quiet) + "z.wav\tstreet\t1\t2\tcar"
    assert read_events_by_recording(saved(text)) == quiet | {"z.wav": [Event(1, 2, "car")]}


def test_one_recording_is_chosen_by_name(saved):
    path = saved("x/a.wav,0,1,xa\ny/a.wav,0,1,ya\nC:\\y\\b.wav,0,1,b\nc,0,1,c\n")
    for recording, label in [("x/a.wav", "xa"), ("/data/y/a.wav", "ya"), ("b.WAV", "b"), ("b", "b"), ("z/c.wav", "c")]:
        assert read_events(path, recording=recording) == [Event(0, 1, label)]
    for recording, message in [(None, "4 recordings.*recording="), ("a.wav", "2 recordings"), ("z/a.wav", "has no")]:
        with pytest.raises(ValueError, match=message):
            read_events(path, recording=recording)
    with pytest.raises(ValueError, match="does not name the recordings"):
        read_events_by_recording(saved("0,1,a"))


@pytest.mark.parametrize(
    ("text", "row", "cause"),
    [
        ("0,1,a\n\n3,2,a", 3, "offset is before its onset"),
        ("-1,1,a", 1, "not negative"),
        ("0,1e999,a", 1, "finite"),
        ("0.5x,1,a\n2,3,a", 1, "onset, '0.5x', is no time"),
        ("0\tx\ta\n\\\t100\t200\n2\t3\ta", 1, "offset, 'x', is no time"),
        ("0:75,2:00,a\n2,3,a", 1, "is no time"),
        ("onset,offset,label\n1,,a", 2, "offset is missing"),
        ("0\t1\t", 1, "label is missing.*default_label"),
        ("t0,t1,what\n0,1,a", 1, "neither an event.*nor a header"),
        ("a.wav,0,1,a\nTotal", 2, "neither an event"),
        ("0,5,1,25,a", 1, "unclear.*Add a header"),
        ("onset,offset,label\n0,5,1,25,a", 2, "more cells than the header"),
        ('onset,offset,label\n"1,200","1,300",a', 2, "decimals or thousands"),
        ("0,5;1;a\n1.200;1.300;a", 2, "both points and commas"),
        ('0,1,a\n2,3,"b\n4,5,c', 2, "quotes"),
        ("onset,offset,label,Label\n0,1,a,b", 1, "two columns"),
        ("onset,offset,label,score\n0,1,a,high", 2, "score, 'high'"),
        ("file,onset,offset,label\n,0,1,a", 2, "recording is missing"),
        ("file,onset,offset,label\na.wav,,,dog", 2, "onset is missing"),
        ('{"onset": 0, "offset": 1, "label": "a"}\n{"onset": 2,', 2, "no JSON object"),
        ('{"onset": 0, "offset": 1, "label": ["a"]}', 1, "string or a number"),
        ('{"file": "a", "t0": 0, "t1": 1}', 1, "needs the keys"),
        ('{"file": "a"}\n{"onset": 0, "offset": 1, "label": "a"}', 2, "some rows name"),
        ("SPEAKER m 1 1 1 <NA> <NA> ann\nSPEAKER m 1 2", 2, "8 fields"),
    ],
)
def test_what_is_wrong_or_ambiguous_gets_file_row_and_cause(saved, text, row, cause):
    path = saved(text)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}, row {row}: .*{cause}"):
        read_events(path)


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(64_000_001)
    with pytest.raises(ValueError, match="larger than the 64 MB"):
        read_events(tmp_path / "huge.csv")


def test_a_long_run_of_spaces_takes_no_quadratic_time(saved):
    start = time.process_time()
    assert read_events(saved("a" + " " * 100_000 + "title\nonset,offset,label\n0,1,a")) == [Event(0, 1, "a")]
    assert time.process_time() - start < 2


@st.composite
def tables(draw):
    """Rows of cells as a person might type them, their delimiter, and the events that they mean."""
    delimiter = draw(st.sampled_from(",;\t"))
    mark = "." if delimiter == "," else draw(st.sampled_from(".,"))
    as_clock = draw(st.booleans())

    def spell(seconds):
        clock = f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"
        return (clock if as_clock else str(seconds)).replace(".", mark)

    times = st.lists(st.integers(0, 80_000).map(lambda n: n / 8), min_size=2, max_size=2).map(sorted)
    labels = st.sampled_from(["dog", "Tür zu", "café", "7"])
    events = draw(st.lists(st.builds(lambda span, label: Event(*span, label), times, labels), min_size=1, max_size=6))
    rows = [[spell(event.onset), spell(event.offset), event.label] for event in events]
    header = draw(st.sampled_from([None, ["onset", "offset", "label"], ["Start (s)", "END", "Class"]]))
    if header:
        order = draw(st.permutations(range(3)))
        rows = [["My notes"]] * draw(st.integers(0, 2)) + [[row[index] for index in order] for row in [header, *rows]]
    return rows, delimiter, events


@settings(max_examples=150)
@given(
    tables(), st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
)
def test_any_dialect_reads_the_same(saved, table, line_end, encoding):
    rows, delimiter, events = table
    assert read_events(saved(line_end.join(map(delimiter.join, rows)), encoding)) == events


@settings(max_examples=150)
@given(tables(), st.data())
def test_a_damaged_row_is_never_dropped(saved, table, choices):
    rows, delimiter, events = table
    row = rows[-choices.draw(st.integers(1, len(events)))]
    row[choices.draw(st.integers(0, 2))] = choices.draw(st.text('01.,;:\t "-x', max_size=4))
    with contextlib.suppress(ValueError):
        assert len(read_events(saved("\n".join(map(delimiter.join, rows))))) == len(events)


@settings(max_examples=150)
@given(st.binary() | st.lists(st.sampled_from([*'01.,;:\t\n "{}#\\e-', "onset", "end", "label", "a.wav"])).map("".join))
def test_any_file_gives_events_or_a_message_that_names_it(saved, content):
    path = saved(content)
    try:
        problem = [event for event in read_events(path) if not 0 <= event.onset <= event.offset]
    except ValueError as error:
        problem = str(path) not in str(error)
    assert not problem
