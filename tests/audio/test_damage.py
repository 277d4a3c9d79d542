"""Files whose headers are wrong, and files that were joined, cut or damaged."""

import os
import struct
import tracemalloc
import warnings

import numpy as np
import pytest
import soundfile
from media import RATE, SECONDS, SWEEP, at_rate, encode, lag, save

from audioverify import AudioWarning, read_audio
from audioverify.audio import _source, duration, open_recording

NOISY = SWEEP + np.random.default_rng(0).normal(0, 0.02, len(SWEEP)).astype(np.float32)
LIST = b"LIST" + struct.pack("<I", 16) + b"INFOICMT\x04\0\0\0data"


def size_field(content, suffix):
    """The position and the format of the size that a header states for its samples."""
    if suffix in ("au", "rf64"):
        return (8, ">I") if suffix == "au" else (content.index(b"ds64") + 16, "<Q")
    name, skip, form = {"wav": (b"data", 4, "<I"), "w64": (b"data", 16, "<Q"), "aiff": (b"SSND", 4, ">I")}.get(
        suffix, (b"data", 4, ">Q")
    )
    return content.index(name) + skip, form


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("mp3_vbr_no_xing_loud_start.mp3", 12.1),
        ("mp3_two_joined.mp3", 8.1),
        ("ogg_two_chained.ogg", 8),
        ("flac_unknown_length.flac", 4),
        ("m4a_named.mp3", 4),
        ("wavpack.wv", 4),
    ],
)
def test_awkward_files_are_read_whole_without_a_word(data, capfd, name, seconds):
    path = data / "formats" / "awkward" / name
    samples, rate = read_audio(path)
    assert duration(path) == len(samples) / rate == pytest.approx(seconds, abs=0.1)
    assert not capfd.readouterr().err
    np.testing.assert_allclose(
        read_audio(path, onset=seconds - 1)[0], samples[round((seconds - 1) * rate) :], atol=5e-3
    )


@pytest.mark.parametrize("suffix", ["wav", "rf64", "w64", "aiff", "caf", "au"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("stated", [0, 1024, 30_001])
def test_a_stale_size_hides_nothing(tmp_path, suffix, subtype, stated):
    with soundfile.SoundFile(path := tmp_path / f"stale.{suffix}", "w", RATE, 2, subtype) as file:
        if suffix not in ("w64", "au"):
            file.comment = "A long note that comes first. " * 100
        file.write(np.outer(np.append(np.zeros(2000), SWEEP[:RATE]), [1, 0.5]))
    whole, content = read_audio(path)[0], bytearray(path.read_bytes())
    at, form = size_field(content, suffix)
    struct.pack_into(form, content, at, stated)
    path.write_bytes(content + LIST * (suffix == "wav"))
    with pytest.warns(AudioWarning, match="not closed"):
        np.testing.assert_array_equal(read_audio(path)[0], whole)
    assert duration(path) == len(whole) / RATE


@pytest.mark.parametrize("suffix", ["au", "caf"])
def test_a_size_that_is_declared_unknown_draws_no_warning(tmp_path, suffix):
    content = bytearray(save(path := tmp_path / f"streamed.{suffix}").read_bytes())
    at, form = size_field(content, suffix)
    struct.pack_into(form.lower(), content, at, -1)
    path.write_bytes(content)
    np.testing.assert_allclose(read_audio(path)[0], SWEEP, atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "au"])
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_a_file_over_4_gib(tmp_path, suffix, is_wrapped):
    content, n_silent = bytearray(save(path := tmp_path / f"long.{suffix}").read_bytes()), 2**31
    if not is_wrapped:
        at, form = size_field(content, suffix)
        struct.pack_into(form, content, at, 2**32 - 1)
    with path.open("wb") as file:
        file.write(content[: -2 * len(SWEEP)])
        file.seek(2 * n_silent, os.SEEK_CUR)  # which takes no room on the disk
        file.write(content[-2 * len(SWEEP) :])
    assert duration(path) == (n_silent + len(SWEEP)) / RATE
    np.testing.assert_allclose(read_audio(path, onset=n_silent / RATE)[0], SWEEP, atol=1e-4)


@pytest.mark.parametrize("n_stated", [0, 3 * RATE])
def test_a_flac_whose_length_is_unknown_or_stale(tmp_path, n_stated):
    content = bytearray(save(path := tmp_path / "streamed.flac").read_bytes())
    content[22:26] = n_stated.to_bytes(4)
    path.write_bytes(content)
    np.testing.assert_allclose(read_audio(path)[0], SWEEP, atol=1e-4)
    np.testing.assert_allclose(read_audio(path, onset=10)[0], SWEEP[10 * RATE :], atol=1e-4)
    assert duration(path) == SECONDS


@pytest.mark.parametrize("bit_rate", ["VARIABLE", "CONSTANT"])
def test_an_mp3_without_a_length_header(tmp_path, bit_rate):
    loud_start = np.append(np.random.default_rng(0).uniform(-0.5, 0.5, RATE), SWEEP[RATE:])
    content = save(path := tmp_path / "bare.mp3", loud_start, bitrate_mode=bit_rate, compression_level=0.5).read_bytes()
    path.write_bytes(content[content.index(content[:2], 160) :])
    samples = read_audio(path)[0]
    assert duration(path) == len(samples) / RATE == pytest.approx(SECONDS + 0.1, abs=0.04)
    assert lag(read_audio(path, onset=10, offset=11)[0], 10) == lag(samples[10 * RATE : 11 * RATE], 10)


@pytest.mark.parametrize(
    ("suffix", "subtype", "between"),
    [
        ("ogg", "VORBIS", b""),
        ("ogg", "OPUS", b""),
        ("flac", None, b""),
        ("mp3", None, b""),
        ("mp3", None, b"TAG" + bytes(125) + b"ID3\x03\0\0\0\0\x10\0" + b"\xff\xf3\x88\xc4" * 512),
    ],
    ids=["vorbis", "opus", "flac", "mp3", "tagged mp3"],
)
@pytest.mark.parametrize(("rate", "n_channels"), [(RATE, 1), (RATE, 2), (48_000, 1)])
def test_files_that_were_joined(tmp_path, suffix, subtype, between, rate, n_channels):
    rest = read_audio((SWEEP[2 * RATE : 5 * RATE], RATE), sample_rate=rate)[0]
    first = save(tmp_path / f"first.{suffix}", SWEEP[: 2 * RATE], subtype=subtype)
    second = save(tmp_path / f"second.{suffix}", np.outer(rest, [1] * n_channels), rate, subtype=subtype)
    (path := tmp_path / f"both.{suffix}").write_bytes(first.read_bytes() + between + second.read_bytes())
    padding = 0.2 if suffix == "mp3" else 0.001
    assert duration(path) == pytest.approx(5, abs=padding)
    shift = lag(read_audio(path)[0][3 * RATE : 5 * RATE], 3)
    assert abs(shift) <= padding
    assert lag(read_audio(path, onset=3, offset=5)[0], 3) == pytest.approx(shift, abs=0.001)


WRITERS = {
    "a.wav": lambda path: save(path, NOISY),
    "a.flac": lambda path: save(path, NOISY),
    "a.ogg": lambda path: save(path, NOISY),
    "a.opus": lambda path: encode(path, "libopus", samples=NOISY[None]),
    "variable.mp3": lambda path: save(path, NOISY),
    "bare.mp3": lambda path: encode(path, "libmp3lame", samples=NOISY[None], options={"write_xing": "0"}),
    "a.aac": lambda path: encode(path, "aac", samples=NOISY[None]),
    "a.m4a": lambda path: encode(path, "aac", samples=NOISY[None], options={"movflags": "faststart"}),
    "a.mka": lambda path: encode(path, "flac", samples=NOISY[None], options={"cluster_time_limit": "1000"}),
    "a.wv": lambda path: encode(path, "wavpack", samples=NOISY[None]),
}
# The bytes that say where time begins, or hold an index, without a checksum. Harm there cannot always be told.
UNCHECKED = {".mp3": 64, ".aac": 64, ".mka": 700, ".m4a": 1600}


@pytest.fixture(scope="module", params=WRITERS)
def original(request, tmp_path_factory):
    """A path, the bytes that belong there, and their samples."""
    path = WRITERS[request.param](tmp_path_factory.mktemp("damage") / request.param)
    return path, path.read_bytes(), at_rate(*read_audio(path))


def misplaced_seconds(samples, whole):
    """How long the samples play a stretch of the whole that belongs elsewhere, told by the pitch of the sweep."""
    size = RATE // 10
    count = min(len(samples), len(whole)) // size
    found, due = (np.abs(np.fft.rfft(part[: count * size].reshape(count, size), 4 * size)) for part in (samples, whole))
    is_sweep = np.isclose(found.max(axis=1), due.max(axis=1), rtol=0.2)
    return np.count_nonzero(is_sweep & (np.abs(found.argmax(axis=1) - due.argmax(axis=1)) > 3)) / 10  # 50 ms


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "variable.mp3"])
def test_bytes_that_were_dropped_are_silence(tmp_path, name):
    content = WRITERS[name](path := tmp_path / name).read_bytes()
    path.write_bytes(content[: len(content) // 2] + content[len(content) // 2 + 3000 :])
    with pytest.warns(AudioWarning, match="is damaged at"):
        assert lag(read_audio(path)[0][10 * RATE : 11 * RATE], 10) == 0


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_tags_around_a_file_change_nothing(tmp_path, suffix):
    whole = read_audio(path := save(tmp_path / f"tagged.{suffix}"))[0]
    path.write_bytes(b"ID3\3\0\0\0\0\x10\0" + bytes(2048) + path.read_bytes() + b"TAG" + bytes(125))
    np.testing.assert_array_equal(read_audio(path)[0], whole)


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "bare.mp3", "variable.mp3", "a.aac", "a.mka"])
def test_many_holes_close_together(tmp_path, name):
    content = bytearray(WRITERS[name](path := tmp_path / name).read_bytes())
    shift, random = lag(read_audio(path)[0][10 * RATE : 11 * RATE], 10), np.random.default_rng(0)
    for at in random.integers(len(content) // 5, len(content) // 2, 12):
        content[at : at + 100] = random.bytes(100)
    path.write_bytes(content)
    with pytest.warns(AudioWarning, match="is damaged at"):
        later = read_audio(path)[0][10 * RATE : 11 * RATE]
    assert lag(later, 10) == pytest.approx(shift, abs=0.065 if name == "a.aac" else 0.001)


def test_damage_in_the_middle_is_silence_and_later_sounds_keep_their_times(original, monkeypatch):
    path, content, whole = original
    monkeypatch.setattr(_source, "_BLOCK_VALUES", 20_000)
    at, count = len(content) // 3, len(content) // 10
    path.write_bytes(content[:at] + bytes(count) + content[at + count :])
    with warnings.catch_warnings(record=True, action="always") as caught:
        samples, cut = at_rate(*read_audio(path)), at_rate(*read_audio(path, onset=10, offset=11))
        assert duration(path) == pytest.approx(len(whole) / RATE, abs=0.07)
    assert path.suffix == ".wav" or f"{path.name} is damaged at" in str(caught[0].message)
    assert np.count_nonzero(np.abs(samples) < 1e-6) > RATE
    shift = lag(whole[10 * RATE : 11 * RATE], 10)
    for later in (samples[10 * RATE : 11 * RATE], cut):
        assert lag(later, 10) == pytest.approx(shift, abs={".aac": 0.065, ".opus": 0.007}.get(path.suffix, 0.001))


@pytest.mark.parametrize("harm", ["cut", "byte", "zeros", "noise"])
def test_harm_at_any_byte_gives_true_times_or_a_clear_error(original, harm):
    path, content, whole = original
    random, failures = np.random.default_rng(0), []
    for at in (len(content) ** random.uniform([0, 0.6, 0.9] * 2, 1)).astype(int):
        filling = {"cut": b"", "byte": bytes([content[at] ^ 0x55]), "zeros": bytes(512), "noise": random.bytes(512)}[
            harm
        ]
        path.write_bytes((content[:at] + filling + content[at + len(filling) :] * bool(filling))[: len(content)])
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                samples = at_rate(*read_audio(path))
            except ValueError as error:
                failures += [] if path.name in str(error) and at < len(content) / 3 else [(at, error)]
                continue
        missing = (len(whole) - len(samples)) / RATE
        is_cut_unnoticed = harm == "cut" and path.name in ("bare.mp3", "a.aac")  # which state no length
        if at < UNCHECKED.get(path.suffix, 0):
            continue
        if misplaced_seconds(samples, whole) > 0.2 or (missing > 0.15 and not caught and not is_cut_unnoticed):
            failures.append((int(at), missing, len(caught), misplaced_seconds(samples, whole)))
        elif harm != "cut" and missing > 1.5 and at < len(content) * 0.8 and path.suffix != ".wv":
            failures.append((int(at), missing))
    assert not failures


@pytest.mark.parametrize("name", ["a.ogg", "bare.mp3", "a.aac"])
def test_memory_does_not_grow_with_length(tmp_path, name):
    content = WRITERS[name](path := tmp_path / name).read_bytes()

    def peak(n_copies):
        path.write_bytes(content * n_copies)
        tracemalloc.start()
        with open_recording(path) as source:
            for _ in zip(range(30), source.blocks(0, RATE), strict=False):
                pass
        result = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return result

    n_copies = 2_200_000 // len(content)
    assert peak(3 * n_copies) < 1.2 * peak(n_copies)
