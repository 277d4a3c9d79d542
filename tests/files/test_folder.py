import numpy as np
import pytest
import soundfile

from audioverify.core import Event
from audioverify.files import load_folder


def fill(folder, *recordings, texts=()):
    for name in recordings:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, np.zeros(16000), 8000, format="WAV")
    for name, text in dict(texts).items():
        (folder / name).write_text(text)
    return folder


def test_a_folder_per_class(tmp_path):
    passed_over = ["dog/._1.wav", ".cache/1.wav", "__MACOSX/dog/1.wav"]
    fill(tmp_path, "dog/1.wav", "dog/far/2.WAV", "cafe\u0301/1.wav", *passed_over, texts={"dog/README.txt": "Dogs."})
    X, y = load_folder(tmp_path)
    assert [path.name for path in X] == ["1.wav", "1.wav", "2.WAV"]
    assert y == ["café", "dog", "dog"]


def test_annotations_beside_recordings(tmp_path):
    texts = {
        "a.1.TXT": "0\t1\ta",
        "b.wav.csv": "start,end,class\n0,1,b",
        "c.Table.1.selections.txt": "Begin Time (s)\tEnd Time (s)\n0\t1",
        "d.tsv": "a.wav\t0\t1\tother\nd.wav\t0\t1\td",
        "e.rttm": "SPEAKER old-name 1 0 1 <NA> <NA> e <NA>",
        "site/f.txt": "",
    }
    fill(tmp_path, "a.1.wav", "b.wav", "c.wav", "d.wav", "e.wav", "site/f.wav", texts=texts)
    X, y = load_folder(tmp_path, default_label="c")
    assert [path.name[0] for path in X] == list("abcdef")
    assert y == [[Event(0, 1, label)] for label in "abcde"] + [[]]


@pytest.mark.parametrize(
    "name", ["night.txt", "night.ann", "night.BirdNET.selection.table.txt", "NIGHT_annotations.csv", "night.wav.csv"]
)
def test_site_folders_are_no_classes(tmp_path, name):
    fill(
        tmp_path,
        "north/NIGHT.WAV",
        "south/NIGHT.WAV",
        texts={f"{site}/{name}": "0\t1\ta" for site in ("north", "south")},
    )
    assert load_folder(tmp_path)[1] == [[Event(0, 1, "a")]] * 2


def test_the_closest_name_wins(tmp_path):
    texts = {"a.txt": "0\t1\ta", "a.notes.txt": "Windy.", "a.b.txt": "0\t1\tab"}
    assert load_folder(fill(tmp_path, "a.wav", "a.b.wav", texts=texts))[1] == [[Event(0, 1, "ab")], [Event(0, 1, "a")]]


def test_one_table_for_all_recordings(tmp_path):
    texts = {"README.txt": "Two sites.", "all.csv": "north/a.wav,0,1,owl\nsouth/a.wav\n"}
    fill(tmp_path, "north/a.wav", "south/a.wav", texts=texts)
    assert load_folder(tmp_path) == load_folder(tmp_path / "all.csv")
    assert load_folder(tmp_path)[1] == [[Event(0, 1, "owl")], []]


def test_a_table_of_labels_without_times(tmp_path):
    fill(tmp_path, "audio/a.wav", "audio/b.wav", texts={"meta.csv": "file,label\na,owl\nb,owl\nb,frog"})
    assert load_folder(tmp_path)[1] == ["owl", {"owl", "frog"}]


def test_a_table_of_detections_does_not_displace_class_folders(tmp_path):
    fill(tmp_path, "owl/a.wav", "background/b.wav", texts={"found.csv": "a.wav,0,1,owl\nb.wav,0,1,owl"})
    assert load_folder(tmp_path)[1] == ["background", "owl"]


def test_annotations_in_another_folder(tmp_path):
    (tmp_path / "labels/south").mkdir(parents=True)
    fill(tmp_path, "audio/north/a.wav", "audio/south/a.wav", texts={"labels/south/a.txt": "0\t1\towl"})
    with pytest.warns(UserWarning, match="left out: .*north"):
        X, y = load_folder(tmp_path / "audio", annotations=tmp_path / "labels")
    assert (X, y) == ([tmp_path / "audio/south/a.wav"], [[Event(0, 1, "owl")]])


def test_unknown_time_and_bands_come_along(tmp_path):
    table = "Starttime,Endtime,Low Freq,High Freq,Q\n0,0.5,300,900,POS\n0.5,1,,,UNK\n1.5,2.05,0,4000,POS"
    [annotation] = load_folder(fill(tmp_path, "a.wav", texts={"a.csv": table}))[1]
    assert annotation.unreviewed() == [(0.5, 1)]
    assert [(event.offset, event.band) for event in annotation] == [(0.5, (300, 900)), (2, None)]


def test_rounding_past_the_end_is_clipped(tmp_path):
    fill(tmp_path, "a.wav", texts={"a.txt": "1\t2.01\ta\n2.01\t2.02\tb"})
    assert load_folder(tmp_path)[1] == [[Event(1, 2, "a"), Event(2, 2, "b")]]


@pytest.mark.parametrize(
    ("recordings", "texts", "message"),
    [
        ([], {"a.txt": ""}, "no audio files"),
        (["a.wav"], {"a.txt": "0\t1\ta\n\n1\t3\ta"}, r"a\.txt, row 3: the event ends at 3 s, but a\.wav lasts 2 s"),
        (["a.wav"], {"a.txt": "", "a.csv": ""}, "several annotation files"),
        (["a.wav", "dog/b.wav"], {}, r"in no class folder.*a\.wav"),
        (["n/a.wav", "s/a.wav"], {"all.csv": "a.wav,0,1,owl"}, "may be .* Add their folders"),
        (["a.wav"], {"x.csv": "a.wav,owl", "y.csv": "a.wav,frog"}, "Several tables"),
        (["a.wav"], {"x.csv": "a.wav,2,1,owl"}, r"x\.csv, row 1: its offset"),
        (["audio/a.wav"], {"a.txt": ""}, "All recordings are in"),
    ],
)
def test_what_is_missing_or_ambiguous_is_named(tmp_path, recordings, texts, message):
    with pytest.raises(ValueError, match=message):
        load_folder(fill(tmp_path, *recordings, texts=texts))


def test_a_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="no folder"):
        load_folder(tmp_path / "missing")


def test_real_folders(data):
    X, y = load_folder(data / "corpus/esc10")
    assert (len(X), len(set(y))) == (400, 10)
    X, y = load_folder(data / "corpus/birdsong")
    assert (len(X), y[0][0]) == (200, Event(0.07, 0.154, "note0"))
    assert load_folder(data / "formats/awkward/birdnet_folder")[1] == [[Event(3, 6, "Owl", 0.9)]] * 2
