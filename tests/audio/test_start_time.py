import struct
from datetime import datetime

import numpy as np
import pytest
import soundfile

from audioverify.audio import start_time


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def comment(text):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"Recorded at " + text + b" by AudioMoth 24F3190361DA5A6E.\0"))


def found(path, before=b"", after=b""):
    soundfile.write(path, np.full(801, 0.1), 8000, "PCM_U8", format="WAV")
    stored = path.read_bytes()
    path.write_bytes(stored[:36] + before + stored[36:] + after)
    return (time := start_time(path)) and time.isoformat()


BROADCAST = chunk(b"bext", b"Take 2019-01-01 00:00:00".ljust(320, b"\0") + b"2024:05:0105-30-00" + bytes(264))
SONG_METER = chunk(b"wamd", struct.pack("<HIHHI", 0, 2, 1, 5, 25) + b"2024-05-01 05:30:00-04:00")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240501_053000.WAV", "2024-05-01T05:30:00"),
        ("24F3190361DA5A6E_20240501_053000T.WAV", "2024-05-01T05:30:00"),
        ("S4A02641_20240501$053000.wav", "2024-05-01T05:30:00"),
        ("pond 2024-05-01 05.30.00.wav", "2024-05-01T05:30:00"),
        ("20240501T053000Z_pond.flac", "2024-05-01T05:30:00+00:00"),
        ("20240501T053000-0330_pond.wav", "2024-05-01T05:30:00-03:30"),
        ("20240501_053000-0001.wav", "2024-05-01T05:30:00"),
        ("20240501_053000-20240501_063000.wav", None),
        ("01-05-2024_053000.wav", None),
        ("240501_053000.wav", None),
        ("20240501.wav", None),
        ("20241301_053000.wav", None),
        ("19700101_000000.WAV", None),
        ("5E92B380.WAV", None),
    ],
)
def test_a_name_counts_only_if_it_has_one_reading(tmp_path, name, expected):
    assert found(tmp_path / name) == expected


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        (comment(b"05:30:00 01/05/2024 (UTC)"), "2024-05-01T05:30:00+00:00"),
        (comment(b"05:30:00 01/05/2024 (UTC-3:30)"), "2024-05-01T05:30:00-03:30"),
        (comment(b"05:30:00 01/05/2024 (UTC+10)"), "2024-05-01T05:30:00+10:00"),
        (chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: 2024-05-01T05:30:00.25\n"), "2024-05-01T05:30:00.250000"),
        (chunk(b"guan", b"GUANO|Version:1.0\nTimestamp:2024-05-01 05:30:00-4:00"), "2024-05-01T05:30:00-04:00"),
        (SONG_METER, "2024-05-01T05:30:00-04:00"),
        (BROADCAST, "2024-05-01T05:30:00"),
        (chunk(b"bext", bytes(602)), None),
    ],
    ids=range(8),
)
def test_metadata_of_recorders(tmp_path, place, metadata, expected):
    assert found(tmp_path / "renamed.wav", **{place: metadata}) == expected


def test_a_recorder_goes_before_the_name_and_the_name_before_an_editor(tmp_path):
    path = tmp_path / "20200202_020202.wav"
    assert found(path, SONG_METER) == "2024-05-01T05:30:00-04:00"
    assert found(path, BROADCAST) == datetime(2020, 2, 2, 2, 2, 2).isoformat()
