import numpy as np
import pandas as pd
import pytest
import python_speech_features as reference
import scipy.signal
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from audioverify import AudioWarning, Frames, MFCCTransformer, Pooling, datasets

WAVE, RATE = datasets.make_soundscape(["cough"], n_events=1)[0]


def features(wave, rate=RATE, **settings):
    return MFCCTransformer(**settings).fit_transform([(wave, rate)])[0]


@pytest.mark.parametrize(
    ("rate", "length", "hop", "n_fft"),
    [
        (16_000, 0.025, 0.01, 512),
        (16_000, 0.02, 0.02, 512),
        (22_050, 2048 / 22_050, 512 / 22_050, 2048),
        (44_100, 0.025, 0.01, 2048),
        (96_000, 0.025, 0.01, 4096),
        (8000, 0.025, 0.04, 256),
    ],
)
@pytest.mark.parametrize(
    ("energy", "window", "lifter", "preemphasis"), [(True, "rectangular", 22, 0.97), (False, "hamming", 0, 0.9)]
)
def test_cepstra_equal_python_speech_features(rate, length, hop, n_fft, energy, window, lifter, preemphasis):
    wave = np.random.default_rng(0).normal(0, 0.1, rate + 77).astype(np.float32)
    shape = np.ones if window == "rectangular" else np.hamming
    expected = reference.mfcc(
        wave.astype(float), rate, length, hop, 13, 26, n_fft, 0, None, preemphasis, lifter, energy, shape
    )
    settings = {"energy": energy, "taper": window, "lifter": lifter, "preemphasis": preemphasis, "min_frequency": 0}
    found = features(wave, rate, frame_length=length, hop_length=hop, n_mfcc=13, deltas=0, **settings)
    np.testing.assert_allclose(found, expected, atol=2e-3)
    assert np.abs(found - expected).mean() < 2e-5


@pytest.mark.parametrize("n_fft", [8, 16, 32, 64, 100, 255, 1024, 8192])
@pytest.mark.parametrize("n_mels", [1, 16, 37])
def test_log_mel_bands_equal_python_speech_features_at_any_fft_length(n_fft, n_mels):
    length, hop = n_fft - 3, n_fft // 3
    wave = np.random.default_rng(0).normal(0, 0.1, 35 * hop + 1).astype(np.float32)
    settings = {"n_fft": n_fft, "n_mels": n_mels, "n_mfcc": None, "deltas": 0, "taper": "hann", "min_frequency": 0}
    transformer = MFCCTransformer(frame_length=length / RATE, hop_length=hop / RATE, **settings)
    found = transformer.fit_transform([(wave, RATE)])[0]
    framing = length / RATE, hop / RATE, n_mels, transformer.n_fft_
    expected, _ = reference.fbank(wave.astype(float), RATE, *framing, winfunc=np.hanning)
    np.testing.assert_allclose(np.exp(found), expected, rtol=1e-3, atol=1e-9)


def test_a_band_equals_python_speech_features():
    expected = reference.mfcc(WAVE.astype(float), RATE, numcep=16, lowfreq=300, highfreq=3400, winfunc=np.hamming)
    np.testing.assert_allclose(features(WAVE, min_frequency=300, max_frequency=3400, deltas=0), expected, atol=1e-3)


@pytest.mark.parametrize("reach", [1, 2, 3])
def test_derivatives_and_zero_crossings(reach):
    wave = np.tile(WAVE, 12)[: 400 + 160 * 5000]  # several blocks, and no padding
    found = features(wave, n_mfcc=13, delta_reach=reach, zero_crossings=True)
    second = scipy.signal.savgol_filter(found[:, :13], 2 * reach + 1, 2, deriv=2, axis=0, mode="nearest")
    np.testing.assert_allclose(found[:, 13:39], np.hstack([reference.delta(found[:, :13], reach), second]), atol=1e-4)
    signs = np.lib.stride_tricks.sliding_window_view(wave < 0, 400)[::160]
    np.testing.assert_allclose(found[:, 39], np.diff(signs).sum(axis=1) / 400, atol=1e-6)
    assert found.columns[::13] == ("energy", "delta_energy", "delta2_energy", "zero_crossings")


@given(
    cuts=st.lists(st.integers(0, 9000), max_size=12),
    rate=st.sampled_from([16_000, 8000]),
    hop=st.sampled_from([0.01, 0.04]),
)
def test_features_do_not_depend_on_block_size(cuts, rate, hop):
    wave = np.concatenate([WAVE[:4000], np.zeros(2000, np.float32), WAVE[:3000]])
    transformer = MFCCTransformer(sample_rate=rate, hop_length=hop, zero_crossings=True).fit([(wave, RATE)])
    whole, chain = transformer.transform([(wave, RATE)])[0], transformer.processor("", RATE)
    blocks = Frames.join(
        [*(chain.push(block, False) for block in np.split(wave, sorted(cuts))), chain.push(wave[:0], True)]
    )
    assert blocks.grid == whole.grid
    np.testing.assert_array_equal(blocks.silent, whole.silent)
    np.testing.assert_allclose(blocks, whole, atol=1e-3)


def test_digital_silence_is_marked_and_leaves_the_sound_as_it_was():
    wave = WAVE[: 400 + 160 * 50]
    plain, padded = features(wave), features(np.pad(wave, (1600, 3200)))
    assert np.isfinite(padded).all()
    assert not plain.silent.any()
    assert padded.silent[:9].all() and padded.silent[-18:].all() and not padded.silent[9:62].any()  # noqa: PT018
    assert np.abs(padded[~padded.silent, 16]).max() < 1
    assert features(np.zeros(5000)).silent.all()


@pytest.mark.parametrize("n_samples", [1, 10, 400, 401, 700])
def test_short_recordings_give_finite_frames(n_samples):
    found = features(WAVE[:n_samples])
    assert np.isfinite(found).all()
    assert not found.silent[0]
    assert found.duration == n_samples / RATE


def test_the_fft_grows_until_no_mel_band_is_empty():
    transformer = MFCCTransformer(n_mels=128, n_mfcc=128, frame_length=0.008, hop_length=0.002, deltas=0)
    assert np.linalg.matrix_rank(transformer.fit_transform([(WAVE, RATE)])[0].values.astype(float), tol=1e-3) == 128
    assert transformer.n_fft_ > 128


def test_the_rate_is_the_lowest_in_training_and_others_are_resampled():
    higher = soxr.resample(WAVE, RATE, 44_100), 44_100
    transformer = MFCCTransformer(max_frequency=7000).fit([higher, (WAVE, RATE)])
    resampled, native = transformer.transform([higher, (WAVE, RATE)])
    assert transformer.sample_rate_ == RATE
    np.testing.assert_allclose(resampled.times, native.times, atol=1e-4)
    assert np.abs(resampled.values - native.values)[:-1].mean() < 0.01
    with pytest.warns(AudioWarning, match="8000 Hz, so it lacks the model's band from 4000 to 7000 Hz"):
        transformer.transform([(WAVE[::2], 8000)])


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("column", ["path", ["path"]])
def test_a_column_transformer_hands_over_a_column_of_paths(tmp_path, output, column):
    soundfile.write(tmp_path / "a.wav", WAVE, RATE)
    table = pd.DataFrame({"height": [2.0, 3.0], "path": [str(tmp_path / "a.wav")] * 2}, index=[7, 3])
    pooled = make_pipeline(MFCCTransformer(), Pooling())
    expected = np.column_stack([pooled.fit_transform(list(table["path"])), table["height"]])
    with config_context(transform_output=output):
        columns = make_column_transformer((pooled, column), remainder="passthrough")
        np.testing.assert_allclose(columns.fit_transform(table), expected)
        np.testing.assert_allclose(columns.transform(table), expected)
        assert len(columns.get_feature_names_out()) == expected.shape[1]
        assert all(isinstance(frames, Frames) for frames in MFCCTransformer().fit_transform(table[column]))
    np.testing.assert_allclose(columns.set_output(transform=output).fit_transform(table), expected)


def test_bare_arrays_take_the_stated_rate():
    np.testing.assert_array_equal(
        MFCCTransformer(input_rate=RATE).fit_transform(np.stack([WAVE] * 2))[1], features(WAVE)
    )


@pytest.mark.parametrize(
    "setting",
    [
        {"frame_length": 400},
        {"hop_length": 0},
        {"n_mfcc": 27},
        {"deltas": 3},
        {"taper": "box"},
        {"channels": -1},
        {"max_frequency": 9000},
        {"sample_rate": 16.0},
        {"channels": []},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_bad_parameters_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        features(WAVE, **setting)
