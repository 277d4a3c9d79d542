import os
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.io.wavfile
import soundfile
import soxr

from audioverify import AudioWarning, MFCCTransformer, cut_event, read_audio
from audioverify.audio import Sampler, _source, duration, find_audio

RATE = 16_000
WAVE = (0.3 * np.sin(np.arange(5 * RATE) * 0.1) + np.random.default_rng(0).normal(0, 0.05, 5 * RATE)).astype("float32")
FORMATS = dict.fromkeys(["wav", "flac", "ogg", "mp3", "aiff", "rf64", "w64", "caf", "au"]) | {"sph": "NIST"}


def write(folder, suffix):
    path = folder / f"sound.{suffix}"
    soundfile.write(path, WAVE, RATE, format=FORMATS[suffix])
    return path


def test_every_wav_variant_reads_as_scipy_reads_it(data):
    paths = sorted((data / "formats" / "audio").glob("*.wav"))
    assert paths
    for path in paths:
        with warnings.catch_warnings(action="ignore"):
            rate, stored = (
                soundfile.read(path)[::-1] if path.stem.endswith(("ulaw", "rf64")) else scipy.io.wavfile.read(path)
            )
        half = 1 if stored.dtype.kind == "f" else 2 ** (8 * stored.dtype.itemsize - 1)
        expected = (stored / half - (stored.dtype.kind == "u")).reshape(len(stored), -1).mean(axis=1)
        samples, found = read_audio(path)
        assert found == rate
        np.testing.assert_allclose(samples, expected, atol=1e-6, err_msg=path.name)
        assert np.isfinite(MFCCTransformer().fit_transform([path])[0]).all()


@pytest.mark.parametrize("suffix", FORMATS)
def test_reading_and_resampling_in_blocks_equals_doing_it_at_once(tmp_path, monkeypatch, suffix):
    path = write(tmp_path, suffix)
    monkeypatch.setattr(_source, "_BLOCK_VALUES", 5000)
    expected = soxr.resample(soundfile.read(path, dtype="float32")[0], RATE, 11_025)
    np.testing.assert_allclose(read_audio(path, sample_rate=11_025)[0], expected, atol=1e-6)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_that_ends_early_is_used_with_a_warning(tmp_path, suffix):
    path = write(tmp_path, suffix)
    whole = read_audio(path)[0]
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.warns(AudioWarning, match=f"sound.{suffix} ends early"):
        samples, _ = read_audio(path)
    assert 0.5 < len(samples) / len(whole) < 0.8
    np.testing.assert_allclose(samples, whole[: len(samples)], atol=1e-6)


@pytest.mark.parametrize("tail", [b"ID3\x03\x00\x00\x00\x00\x10\x00" + bytes(2048), b"TAG" + bytes(125), bytes(4096)])
def test_a_tag_or_padding_after_a_wav_is_not_sound(tmp_path, tail):
    path = write(tmp_path, "wav")
    path.write_bytes(path.read_bytes() + tail)
    assert len(read_audio(path)[0]) == len(WAVE)


def test_a_header_that_claims_an_absurd_length_allocates_nothing(tmp_path):
    path = write(tmp_path, "flac")
    stored = bytearray(path.read_bytes())
    stored[21:26] = bytes([stored[21] | 0x0F]) + b"\xff" * 4  # 2**36 - 1 samples
    path.write_bytes(stored)
    read_audio((WAVE, RATE))
    tracemalloc.start()
    with pytest.warns(AudioWarning, match="ends early"):
        samples, _ = read_audio(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == len(WAVE)
    assert peak < 40e6


@pytest.mark.parametrize(("dtype", "scale", "zero"), [("int16", 2**15, 0), (">i4", 2**31, 0), ("uint8", 2**7, 128)])
@pytest.mark.parametrize("n_channels", [1, 2])
def test_integer_samples_equal_floats_to_quantisation(dtype, scale, zero, n_channels):
    stored = np.round(np.tile(WAVE[:, None], n_channels) * float(scale) + zero).astype(dtype)
    np.testing.assert_allclose(read_audio((stored, RATE))[0], WAVE, atol=max(1 / scale, 1e-7))


def test_all_or_chosen_channels_are_averaged_and_mono_passes():
    three = np.column_stack([WAVE, 2 * WAVE, 6 * WAVE])
    for channels, factor in [(None, 3), (1, 2), ([1, 2], 4)]:
        np.testing.assert_allclose(read_audio((three, RATE), channels=channels)[0], factor * WAVE, rtol=1e-6)
    np.testing.assert_array_equal(read_audio((WAVE, RATE), channels=[12, 22])[0], WAVE)
    with pytest.raises(ValueError, match="counts from 0, but the recording has only 3"):
        read_audio((three, RATE), channels=3)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg"])
def test_an_event_is_cut_out_with_its_margin(tmp_path, suffix):
    path = write(tmp_path, suffix)
    whole = read_audio(path)[0]
    np.testing.assert_allclose(cut_event(path, (2, 3, "a"), margin=0.5)[0], whole[24_000:56_000], atol=1e-6)
    np.testing.assert_allclose(cut_event(path, (0.1, 4.9, "a"), margin=1)[0], whole, atol=1e-6)
    with pytest.raises(ValueError, match="from 7 s on is empty"):
        cut_event(path, (7, 8, "a"))


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        ((np.stack([WAVE, WAVE]), RATE), r"X\[1\] has shape \(2, 80000\), but the axis order is \(n_samples, n_chan"),
        ((np.zeros(0), RATE), r"X\[1\] is empty"),
        ((np.append(WAVE, np.nan), RATE), r"X\[1\] has NaN"),
        ((np.append(WAVE, np.inf), RATE), r"X\[1\] has NaN, infinity"),
        ((np.arange(9000), RATE), r"X\[1\] has samples of type int64"),
        (WAVE, r"X\[1\] has no sample rate"),
        ((RATE, WAVE), r"must be \(samples, sample_rate\)"),
        ((WAVE, 16), r"rate of X\[1\] must be a finite number of at least 100"),
        ((WAVE, 10**9), "at most 1,000,000"),
        ((np.zeros((400, 300)), RATE), "300 channels, and the limit is 1 to 256"),
        (None, r"X\[1\] must be a path"),
    ],
)
def test_bad_recordings_are_named(recording, message):
    with pytest.raises(ValueError, match=message):
        MFCCTransformer().fit_transform([(WAVE, RATE), recording])


@pytest.mark.parametrize("X", ["night.wav", (WAVE, RATE), WAVE, np.column_stack([WAVE, WAVE])])
def test_one_recording_in_place_of_a_list(X):
    with pytest.raises(ValueError, match="Wrap it in a list"):
        MFCCTransformer(input_rate=RATE).fit(X)


def test_bad_files_get_path_cause_and_remedy(tmp_path):
    (tmp_path / "text.wav").write_text("onset,offset,label\n" * 9)
    (tmp_path / "void.wav").touch()
    soundfile.write(tmp_path / "short.wav", WAVE[:0], RATE)
    for name, error, message in [
        ("text.wav", ValueError, r"text\.wav: it is damaged, or is not a media file.*convert"),
        ("void.wav", ValueError, r"void\.wav: the file is empty"),
        ("short.wav", ValueError, r"short\.wav is empty"),
        ("lost.wav", FileNotFoundError, r"lost\.wav: there is no such file"),
        ("", IsADirectoryError, "it is a folder"),
    ]:
        with pytest.raises(error, match=message):
            read_audio(tmp_path / name)


def test_finding_audio_passes_over_hidden_files_and_links_that_loop(tmp_path):
    for name in ["a/1.WAV", "a/._1.wav", "a/notes.txt", "__MACOSX/2.wav", "b/c/3.flac"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "up").symlink_to(tmp_path)
    assert find_audio(tmp_path) == [tmp_path / "a/1.WAV", tmp_path / "b/c/3.flac"]


def test_a_folder_search_goes_by_content_and_names_what_it_leaves_out(tmp_path):
    sound = write(tmp_path, "flac")
    for name in ["REC001", "take.dat", "sound.flac.bak"]:
        (tmp_path / name).write_bytes(sound.read_bytes())
    for name in ["bats.wac", "notes.txt"]:
        (tmp_path / name).write_text("Other bytes.", "utf-16")
    with pytest.warns(AudioWarning, match=r"left out: \S+bats\.wac, \S+sound\.flac\.bak\. To use"):
        assert [path.name for path in find_audio(tmp_path)] == ["REC001", "sound.flac", "take.dat"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", [b"wrong.mp4", b"wrong.mp3", b"wrong.raw", b"caf\xe9"])
def test_neither_the_suffix_nor_the_encoding_of_a_name_matters(tmp_path, suffix, name):
    path = write(tmp_path, suffix)
    expected = read_audio(path)[0]
    np.testing.assert_array_equal(read_audio(path.rename(tmp_path / os.fsdecode(name)))[0], expected)


@pytest.mark.parametrize(
    ("suffix", "subtype"), [("wav", "IMA_ADPCM"), ("wav", "GSM610"), ("caf", "ALAC_16"), ("voc", None)]
)
def test_rarer_encodings(tmp_path, suffix, subtype):
    soundfile.write(path := tmp_path / f"sound.{suffix}", WAVE, RATE, subtype)
    expected = soundfile.read(path, dtype="float32")[0]
    np.testing.assert_array_equal(read_audio(path)[0], expected)
    np.testing.assert_array_equal(read_audio(path, onset=2)[0], expected[2 * RATE :])
    assert duration(path) == len(expected) / RATE


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.6), (0, 1, -1), (1, 1, -1)])
def test_channels_in_opposite_phase_do_not_cancel(gains):
    mixed = read_audio((np.outer(WAVE, gains), RATE))[0]
    np.testing.assert_allclose(mixed, np.mean(np.abs(gains)) * WAVE, atol=1e-6)


def test_a_sound_in_opposite_phase_is_kept_among_noise_and_sounds_in_phase():
    noise = np.random.default_rng(1).normal(0, 0.02, (len(WAVE), 2)) + 0.1
    second = np.arange(len(WAVE)) // RATE
    sound, polarity = np.where(second % 2, WAVE, 0), np.where(second == 1, -1, 1)
    stereo = noise + np.column_stack([sound, polarity * sound])
    mixed = read_audio((stereo, RATE))[0]
    np.testing.assert_allclose(mixed[:RATE], stereo[:RATE].mean(axis=1), atol=1e-6)
    for stretch in (second == 1, second == 3):
        assert mixed[stretch] @ sound[stretch] > 0.98 * sound[stretch] @ sound[stretch]
    sampler, cuts = Sampler("", RATE, RATE), np.sort(np.random.default_rng(2).integers(0, len(WAVE), 700))
    blocks = [sampler.push(block, False) for block in np.split(stereo, cuts)] + [sampler.push(np.zeros(0), True)]
    np.testing.assert_array_equal(np.concatenate(blocks), mixed)


@pytest.mark.parametrize(("rate", "new_rate"), [(8000, 48_000), (48_000, 8000), (11_025, 48_000), (44_100, 16_000)])
def test_the_stated_delay_covers_mixing_and_resampling(rate, new_rate):
    sampler, block = Sampler("", rate, new_rate), np.zeros((rate // 500, 2), np.float32)
    given = np.cumsum([len(sampler.push(block, False)) for _ in range(500)]) / new_rate
    assert sampler.delay / 3 < np.max(np.arange(1, 501) * len(block) / rate - given) <= sampler.delay


def test_one_column_of_a_data_frame_is_recordings_and_several_are_refused(tmp_path):
    table = pd.DataFrame({"path": [write(tmp_path, "wav")] * 2, "site": ["a", "b"]})
    for X in (table[["path"]], table["path"], table[["path"]].to_numpy(), table[["path"]].astype(str)):
        assert len(MFCCTransformer().fit_transform(X)) == 2
    with pytest.raises(ValueError, match=r"data frame with the columns \['path', 'site'\]"):
        MFCCTransformer().fit(table)
