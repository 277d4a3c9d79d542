import contextlib
import io
import math
import re
import time
from random import Random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audioverify.core import Event
from audioverify.files import read_events, read_events_by_recording
from audioverify.labels import Annotation, table_items
from audioverify.labels.tables import as_events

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


SPELLINGS = [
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
    "Survey notes\n\n0.5\t1.25\tdoor\u00a0slam\n62\t3723.5\tcafé\n",
    'onset,offset,label\ns,s,\n0.5,1.25,door slam\n62,"3,723.5",café',
    "onset;offset;label\n(ms);(ms);\n500;1 250;door slam\n62 000;3 723 500;café",
    "start_ms,Duration (ms),label\n500,750,door slam\n62000,3661500,café",
    "0,5;1,25;door slam\n62;3\u202f723,5;café",
    "0,5;1,25;door slam\n62;3.723,5;café",
    "0.5 s\t1250 ms\tdoor slam\n62s\t3'723.5\tcafé",
    '"start" "end" "label"\n0.5 1.25 "door slam"\n62 3723.5 "café"',
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_the_ways_people_save_events(saved, text):
    assert read_events(saved(text)) == EVENTS


@pytest.mark.parametrize("label", ["♂", "20°", "é", "犬", "كلب", '"big" dog', '"open', "'tis", "#3", "1"])
def test_odd_labels_stay_as_they_are(saved, label):
    assert read_events(saved(f"0\t1\t{label}\n2\t3\t{label}\n")) == [Event(0, 1, label), Event(2, 3, label)]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("собака", "cp1251"),
        ("dzięcioł", "cp1250"),
        ("狗叫", "gbk"),
        ("フクロウ", "cp932"),
        ("올빼미", "cp949"),
        ("Mésange à tête noire", "cp1252"),
    ],
)
def test_labels_as_windows_saves_them(saved, label, encoding):
    assert read_events(saved(f"0.5\t1.0\t{label}\r\n", encoding)) == [Event(0.5, 1, label)]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((label, "cp1252") for label in ("año", "Tür zu", "Möwe", "café", "caffè", "cœur")),
        *[("žaba", "cp1250"), ("сова", "cp1251"), ("敲门", "gbk"), ("ウグイス", "cp932"), ("새소리", "cp949")],
        *[("é", "utf-8"), ("犬", "utf-8"), ("犬", "utf-16"), ("犬", "utf-16-le")],
    ],
)
@pytest.mark.parametrize("n_rows", [1, 30])
def test_times_and_repeats_do_not_sway_the_encoding(saved, label, encoding, n_rows):
    text = "onset;offset;label\r\n" + "".join(f"{row},25;{row},75;{label}\r\n" for row in range(n_rows))
    assert [event.label for event in read_events(saved(text, encoding))] == [label] * n_rows


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["# by ear\n0,1,żuraw", "./a.wav,0,1,żuraw"])
def test_a_byte_order_mark_is_no_text(saved, text, encoding):
    assert read_events(saved(text, "utf-8-sig"), encoding=encoding) == [Event(0, 1, "żuraw")]


def test_the_only_accent_may_come_late(saved):
    assert read_events(saved("0.5,1.5,dog\n" * 20_000 + "2,3,żuraw"))[-1].label == "żuraw"


OTHER_PROGRAMS = [
    (  # crowsetta
        "label,onset_s,offset_s,notated_path,annot_path\na,0.5,0.75,x.wav,n.xml\nb,0.6,0.9,y.wav,n.xml",
        {"x.wav": [(0.5, 0.75, "a")], "y.wav": [(0.6, 0.9, "b")]},
    ),
    (  # warbleR, whose column of recordings is known by what it holds
        "sound.files,selec,start,end,bottom.freq,top.freq,label\nx.wav,1,1,2,2.5,8.1,a\ny.wav,1,3,4,2.5,8.1,a",
        {"x.wav": [(1, 2, "a")], "y.wav": [(3, 4, "a")]},
    ),
    (  # Kaleidoscope
        "FOLDER,IN FILE*,OFFSET,DURATION,DATE,TIME,Fmin,Fmax,MANUAL ID\n"
        + "".join(f"{place},1.5,2,2024-05-01,21:30:00,30,60,bat\n" for place in ("n,x.wav", "s,x.wav", "s,y.wav")),
        {name: [(1.5, 3.5, "bat")] for name in ("n/x.wav", "s/x.wav", "y.wav")},
    ),
    (  # BirdNET
        f"{RAVEN}Common Name\tBegin Path\tFile Offset (s)\n"
        "1\tS\t1\t0\t3\tnocall\tx.wav\t0\n2\tS\t1\t9\t12\tOwl\ty.wav\t6",
        {"x.wav": [], "y.wav": [(6, 9, "Owl")]},
    ),
    (  # Raven's tables of single files, joined
        f"{RAVEN}Begin File\tSpecies\n1\tS\t1\t1\t2\tx.wav\ta\n2\tS\t1\t5\t6\tx.wav\ta\n1\tS\t1\t3\t4\ty.wav\ta",
        {"x.wav": [(1, 2, "a"), (5, 6, "a")], "y.wav": [(3, 4, "a")]},
    ),
    (  # Raven, with two views
        f"{RAVEN}Species\n1\tWaveform 1\t1\t1\t2\ta\n1\tSpectrogram 1\t1\t1\t2\ta",
        {"": [(1, 2, "a")]},
    ),
    ("name,start_seconds,stop_seconds\npulse,0.5,0.5\nbuzz,,0.0\nclick,,", {"": [(0.5, 0.5, "pulse")]}),  # DAS
    ("TIME,VALUE,DURATION,LABEL\n0.25,1,1.5,bark", {"": [(0.25, 1.75, "bark")]}),  # Sonic Visualiser
    ("TIME,LABEL\n0.25,beat\n,\n", {"": [(0.25, 0.25, "beat")]}),
]
FEW_SHOT = "Audiofilename,Starttime,Endtime,OWL,FROG\np.wav,0.5,0.7,UNK,NEG\np.wav,1,1.2,NEG,POS\np.wav,2,3,POS,POS"
TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"
xmin = 0
xmax = 3
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "calls"
        xmin = 0
        xmax = 3
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 0.5
            text = ""
        intervals [2]:
            xmin = 0.5
            xmax = 3
            text = "a ""long"" 2!"
    ! The short form leaves out the names of the 7 values.
    "TextTier" "clicks" 0 3 1
    1.5 "click"
"""


def triples(found):
    return {name: [event[:3] for event in events] for name, events in found.items()}


@pytest.mark.parametrize(("text", "expected"), OTHER_PROGRAMS)
def test_the_tables_of_other_programs_as_files_and_as_data_frames(saved, text, expected):
    path = saved(text)
    assert triples({"": read_events(path)} if "" in expected else read_events_by_recording(path)) == expected
    frame = pd.read_csv(path, sep="\t" if "\t" in text else ",")
    for kind in (frame, frame.convert_dtypes(), frame.set_index(frame.columns[0])):
        assert triples(table_items(kind, "y")) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("crowsetta_generic_seq.csv", {"one.wav": [(0.5, 0.75, "a"), (1, 1.25, "b")], "two.wav": [(0.6, 0.9, "a")]}),
        ("kaleidoscope.csv", {"one.wav": [(1.5, 3.5, "owl")], "two.wav": [(10, 10.5, "frog")]}),
        ("birdnet_nocall.selection.table.txt", {None: []}),
        ("dcase_fewshot_train.csv", {None: [(1, 1.2, "FROG"), (2, 2.4, "OWL")]}),
        ("das_unused_types.csv", {None: [(0.5, 0.5, "pulse"), (1, 1.5, "sine")]}),
        ("sonic_visualiser_header.csv", {None: [(0.25, 1.75, "bark"), (2, 2.75, "knock")]}),
    ],
)
def test_real_tables_of_other_programs(data, name, expected):
    path = data / "formats/awkward" / name
    assert triples({recording: read_events(path, recording=recording) for recording in expected}) == expected


def test_unk_is_unknown_time(saved):
    events = [(1, 1.2, "FROG"), (2, 3, "OWL"), (2, 3, "FROG")]
    expected = Annotation(events, reviewed=[(0, 0.5), (0.7, math.inf)])
    assert read_events(saved(FEW_SHOT)) == table_items(pd.read_csv(saved(FEW_SHOT)), "y")["p.wav"] == expected
    assert read_events(saved(FEW_SHOT), label_column="frog") == [Event(1, 1.2, "FROG"), Event(2, 3, "FROG")]
    assert read_events(saved("onset,offset,label\n0,1,UNK")) == [Event(0, 1, "UNK")]


@pytest.mark.parametrize(
    "text",
    [
        "a.wav\tdog\nb.wav\tcat\nb.wav\tbig dog\nc.wav",
        "a.wav dog\nb.wav cat\nb.wav big dog\nc.wav",
        "Clips\nfilename;fold;target;category\na.wav;1;0;dog\nb.wav;1;5;cat\nb.wav;2;1;big dog\nc.wav;;;",
        'filename,event_labels\na.wav,dog\nb.wav,"cat,big dog"\nc.wav,',
        '{"file": "a.wav", "labels": "dog"}\n{"file": "b.wav", "labels": ["cat", "big dog"]}\n{"file": "c.wav"}',
    ],
)
def test_rows_without_times_label_recordings(saved, text):
    assert read_events_by_recording(saved(text)) == {"a.wav": "dog", "b.wav": {"cat", "big dog"}, "c.wav": []}


def test_a_textgrid_gives_its_intervals_and_points(saved):
    path = saved(TEXTGRID, "utf-16")
    assert read_events(path) == [Event(0.5, 3, 'a "long" 2!'), Event(1.5, 1.5, "click")]
    assert read_events(path, label_column="Clicks") == [Event(1.5, 1.5, "click")]
    with pytest.raises(ValueError, match="no tier 'words'"):
        read_events(path, label_column="words")


@pytest.mark.parametrize(
    "text",
    [
        "0\t1\ta\n\\\t300.0\t2500.0\n2\t3\ta\n4\t5\ta\n\\\t-1.0\t-1.0",
        "start,end,label,Low Freq (kHz),High Freq (kHz)\n0,1,a,0.3,2.5\n2,3,a,,\n4,5,a,0,24",
    ],
)
def test_frequency_bounds_are_read(saved, text):
    assert [event.band for event in read_events(saved(text))] == [(300, 2500), None, None]


def test_data_frames_may_hold_time_spans_and_numbers_as_labels():
    frame = pd.DataFrame({"start": pd.to_timedelta([1.5], "s"), "end": ["0:02"], "class": [7], "score": [None]})
    assert as_events(frame) == [Event(1.5, 2, 7)]
    with pytest.raises(ValueError, match="y, row 1: its offset is missing"):
        as_events(pd.read_csv(io.StringIO("start,end,class\n0,1,a\n2,,a")), "y")


def test_recording_is_refused_where_the_table_cannot_tell(saved):
    path = saved("site,onset,offset,label\nnorth,0,1,a\nsouth,0,1,b")
    with pytest.raises(ValueError, match="cannot tell which are in 'north'"):
        read_events(path, recording="north")
    assert len(read_events(path, recording="audio/NOTES.wav")) == 2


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
        ("1,200\t1,300\ta", 1, "decimals or thousands"),
        ("0 16000 sil\n16000 20000 a", 1, "seconds, milliseconds or samples"),
        ("1500,2300,dog", 1, "seconds, milliseconds or samples"),
        ("1\t0.5\t1.25\n2\t3.0\t4.5", 1, "unclear"),
        ("0.5,1.25,0.9", 1, "unclear"),
        ("dog,0.5,1.25,0.9", 1, "unclear"),
        ("dog,0.5,1.25,a.wav", 1, "unclear"),
        ("a.wav,0.5\nb.wav,0.7", 1, "neither an event"),
        ("file,t0,t1,label\na.wav,0,1,dog", 1, "needs the columns"),
        ("file,onset_sample,offset_sample,label\na.wav,0,800,dog", 1, "needs the columns.*in seconds"),
        ("start,finish,label\n0,1,dog", 1, "needs the columns"),
        ("date,time,duration,label\n2024-05-01,21:30:00,2,dog", 1, "neither an event"),
        (f"{RAVEN}Begin File\tSpecies\n1\tS\t1\t1\t4\ta.wav\towl\n2\tS\t1\t6\t9\tb.wav\towl", 3, "File Offset"),
        ("start,end,label,low_freq,high_freq\n0,1,a,900,300", 2, "high frequency is below"),
        (FEW_SHOT + "\np.wav,4,5,PSO,NEG", 5, "OWL must be POS, NEG or UNK"),
        (FEW_SHOT + "\np.wav,,,POS,NEG", 5, "onset is missing"),
        ("name,start,stop\na,1,2\nb,3,4\nTotal,4,6", 4, "row of totals"),
        (TEXTGRID[:-12], 23, "cut short"),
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


def test_one_long_row_above_many_short_ones_is_refused(saved):
    with pytest.raises(ValueError, match="more than 64 million"):
        read_events(saved("onset,offset,label" + ",x" * 9000 + "\n1,2,a" * 9000))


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
        number = f"{seconds:f}" if (delimiter, mark) == ("\t", ",") else str(seconds)  # 1,125 alone is refused there
        return (clock if as_clock else number).replace(".", mark)

    times = st.lists(st.integers(0, 80_000).map(lambda n: n / 8), min_size=2, max_size=2).map(sorted)
    labels = st.sampled_from(["dog", "Tür zu", "café", "7"])
    events = draw(st.lists(st.builds(lambda span, label: Event(*span, label), times, labels), min_size=1, max_size=6))
    rows = [[spell(event.onset), spell(event.offset), event.label] for event in events]
    header = draw(st.sampled_from([None, ["onset", "offset", "label"], ["Start (s)", "END", "Class"]]))
    if header:
        order = draw(st.permutations(range(3)))
        rows = [["My notes"]] * draw(st.integers(0, 2)) + [[row[index] for index in order] for row in [header, *rows]]
    return rows, delimiter, events


@settings(max_examples=80)
@given(
    tables(), st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
)
def test_any_dialect_reads_the_same(saved, table, line_end, encoding):
    rows, delimiter, events = table
    named = encoding if encoding == "cp1252" else None  # one accent is too little for sure detection
    assert read_events(saved(line_end.join(map(delimiter.join, rows)), encoding), encoding=named) == events


@settings(max_examples=80)
@given(tables(), st.data())
def test_a_damaged_row_is_never_dropped(saved, table, choices):
    rows, delimiter, events = table
    row = rows[-choices.draw(st.integers(1, len(events)))]
    row[choices.draw(st.integers(0, 2))] = choices.draw(st.text('01.,;:\t "-x', max_size=4))
    with contextlib.suppress(ValueError):
        assert len(read_events(saved("\n".join(map(delimiter.join, rows))))) == len(events)


def reads_or_names_the_file(path):
    try:
        found = read_events(path)
    except ValueError as error:
        return str(path) in str(error)
    return isinstance(found, str | frozenset) or all(0 <= event.onset <= event.offset < math.inf for event in found)


@given(st.binary() | st.lists(st.sampled_from([*'01.,;:\t\n "{}#\\e-', "onset", "end", "label", "a.wav"])).map("".join))
def test_any_file_gives_events_or_a_message_that_names_it(saved, content):
    assert reads_or_names_the_file(saved(content))


SAMPLES = [
    *(text for text, _ in OTHER_PROGRAMS),
    *SPELLINGS,
    TEXTGRID,
    FEW_SHOT,
    "a.wav,dog\nb.wav,cat\n",
    "file\tevent_labels\na.wav\tdog,cat\n",
    "SPEAKER m 1 1.0 0.5 <NA> <NA> ann <NA>\n",
    '{"file": "a", "onset": 0, "offset": 1, "label": "a", "score": 1, "low_freq": 1, "high_freq": 2}\n',
    '{"file": "a", "labels": ["a", 1]}\n',
]
PIECES = [
    *'01.,;:\t\n "{}[]#\\e-%²٣',
    "",
    "9" * 400,
    "1e999",
    "nan",
    "[1]",
    "null",
    "true",
    "UNK",
    "a.wav",
    "onset",
    "ms",
]


def mutated(text, random):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(parts) + 1)
        parts[place : place + random.choice([0, 1, 1, 5, 1000])] = [random.choice(PIECES + parts)]
    return "".join(parts)


def test_a_mutated_table_raises_nothing_but_value_error(saved):
    random = Random(0)
    for text in SAMPLES * 12:
        assert reads_or_names_the_file(saved(damaged := mutated(text, random))), damaged
