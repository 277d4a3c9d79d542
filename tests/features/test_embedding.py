import importlib.util
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify.features._pretrained import load_encoder

RATE = 16_000
NOISE = np.random.default_rng(0).normal(scale=0.1, size=3 * RATE).astype(np.float32)
needs_extra = pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="The extra is not installed.")


def ramp(n_samples):
    return np.arange(1, n_samples + 1, dtype=np.float32)


def in_blocks(transformer, samples, rate, cuts):
    processor, blocks = transformer.processor("x", rate), np.split(samples, sorted(cuts))
    return av.Frames.join([processor.push(block, False) for block in blocks] + [processor.push(samples[:0], True)])


@given(st.integers(1, 700), st.sampled_from([None, 0.1, 0.5, 1]), st.lists(st.integers(0, 700), max_size=8))
def test_each_frame_comes_once_from_the_middle_of_a_window(n_samples, step, cuts):
    def first_sample_and_place(samples, sample_rate):
        return np.column_stack([samples[::10], np.arange(10)])

    transformer = av.EmbeddingTransformer(model=first_sample_and_place, window=1, step=step)
    (frames,) = transformer.fit_transform([(ramp(n_samples), 100)])
    np.testing.assert_array_equal(frames.values[:, 0], ramp(n_samples)[::10])
    np.testing.assert_allclose(frames.edges, np.r_[0:n_samples:10, n_samples] / 100)
    n_kept = round(10 * (step or 0.8))
    assert (np.abs(frames.values[10:-10, 1] - 4.5) <= n_kept / 2).all()
    streamed = in_blocks(transformer, ramp(n_samples), 100, cuts)
    np.testing.assert_array_equal(streamed.values, frames.values)
    assert streamed.grid == frames.grid


def test_a_vector_per_window_lies_at_its_middle():
    transformer = av.EmbeddingTransformer(model=lambda samples, rate: samples[[0, -1]], window=3, step=1)
    (frames,) = transformer.fit_transform([(ramp(550), 100)])
    assert frames.values.tolist() == [[1, 300], [101, 400], [201, 500], [301, 0]]
    assert frames.edges.tolist() == [0, 2, 3, 4, 5.5]
    assert transformer.processor("x", 100).delay == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": 3}, "model must be a name"),
        ({"model": lambda samples, rate: 1}, "must give shape"),
        ({"model": lambda samples, rate: [np.nan]}, r"NaN or infinity for a window of X\[0\]"),
        ({"model": lambda samples, rate: samples[samples != 0], "window": 2}, r"gave shape .* in fit"),
        ({"model": np.roll, "layers": 1}, "model is a function"),
        ({"model": np.roll, "step": 6}, "step"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        av.EmbeddingTransformer(**options).fit_transform([(NOISE, RATE)])


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"audioverify\[pretrained\]"):
        av.EmbeddingTransformer().fit([(NOISE, RATE)])


@needs_extra
@pytest.mark.parametrize(("name", "width"), [("openai/whisper-tiny", 384), ("facebook/wav2vec2-base-960h", 768)])
def test_real_encoders_keep_true_times(name, width):
    samples = NOISE[: round(1.91 * RATE)] / 100
    samples[RATE : RATE + 3200] += 0.5 * np.sin(np.arange(3200) / 2)
    transformer = av.EmbeddingTransformer(model=name, layers=0, window=1.2)
    frames, padded = transformer.fit_transform([(samples, RATE), (np.pad(samples, (0, 1000)), RATE)])
    assert (frames.shape, frames.duration) == ((96, width), 1.91)
    tone, quiet = frames.values[53:57].mean(axis=0), frames.values[np.r_[30:45, 65:80]].mean(axis=0)
    is_tone = np.linalg.norm(frames.values - tone, axis=1) < np.linalg.norm(frames.values - quiet, axis=1)
    np.testing.assert_allclose(frames.times[is_tone][[0, -1]], [1.01, 1.19], atol=0.021)
    np.testing.assert_array_equal(padded.values[~padded.silent], frames.values)


@needs_extra
def test_whisper_is_run_as_its_own_forward_runs_it():
    import torch

    transformer = av.EmbeddingTransformer(window=1).fit([(NOISE, RATE)])
    encoder = load_encoder(transformer.model, transformer.revision_)
    samples = np.resize(NOISE, round(29.5 * RATE))  # with the silence that follows, the 30 s that forward needs
    bands = encoder.extractor(np.pad(samples, (160, 0)), sampling_rate=RATE, return_tensors="pt").input_features
    with torch.inference_mode():
        expected = encoder.network(bands, output_hidden_states=True).hidden_states[2][0, 1:1476]
    np.testing.assert_allclose(encoder(samples, 1), torch.nn.functional.layer_norm(expected, (384,)), atol=2e-3)


@needs_extra
def test_an_encoder_hears_only_the_band_of_its_training():
    narrow = av.read_audio((NOISE[:RATE], RATE), sample_rate=8000)
    wide, expected = av.EmbeddingTransformer(window=1).fit([narrow]).transform([(NOISE[:RATE], RATE), narrow])
    np.testing.assert_allclose(wide, expected, atol=0.01)


@needs_extra
def test_a_pretrained_detector_is_saved_by_name_and_streams(tmp_path):
    clips = av.datasets.make_clips(["alarm"], n_clips=2)
    steps = av.EmbeddingTransformer(layers=1, window=2), av.FrameClassifier(LogisticRegression(max_iter=500))
    model = make_pipeline(*steps, av.DurationDecoder()).fit(*clips)
    av.save_model(model, tmp_path / "m")
    text = zipfile.Path(tmp_path / "m", "model.json").read_text()
    assert "openai/whisper-tiny" in text
    assert len(model[0].revision_) == 40
    assert model[0].revision_ in text
    assert len(pickle.dumps(model)) < 100_000
    (samples, rate), truth = av.datasets.make_soundscape(["alarm"], n_events=2, snr=20)
    stream = av.EventStream(av.load_model(tmp_path / "m"), rate)
    found = [event for block in np.array_split(samples, 30) for event in stream.push(block)] + stream.close()
    assert [event[:3] for event in found] == [event[:3] for event in model.predict([(samples, rate)])[0]]
    np.testing.assert_allclose([event.onset for event in found], [event[0] for event in truth], atol=0.1)


@pytest.fixture
def folder(tmp_path):
    """A small AST with random weights, which gives one vector per window."""
    import transformers

    sizes = {"num_mel_bins": 32, "max_length": 100}
    config = transformers.ASTConfig(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8, **sizes
    )
    transformers.ASTModel(config).save_pretrained(tmp_path / "ast")
    transformers.ASTFeatureExtractor(**sizes).save_pretrained(tmp_path / "ast")
    return tmp_path / "ast"


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@needs_extra
def test_a_folder_may_move_but_not_change(folder):
    transformer = av.EmbeddingTransformer(model=folder, window=1)
    (frames,) = transformer.fit_transform([(NOISE, RATE)])
    assert (frames.shape, frames.edges.tolist()) == ((3, 8), [0, 1, 2, 3])
    moved = folder.rename(folder.with_name("moved"))
    np.testing.assert_array_equal(transformer.set_params(model=moved).transform([(NOISE, RATE)])[0], frames)
    edit_config(moved, hidden_act="relu")
    load_encoder.cache_clear()
    with pytest.raises(ValueError, match="does not hold the encoder that this model was fitted with"):
        transformer.transform([(NOISE, RATE)])


@needs_extra
def test_unfit_encoders_are_refused(folder):
    def fit(**options):
        av.EmbeddingTransformer(**{"model": folder, "window": 1} | options).fit([(NOISE, RATE)])

    for options, message in [
        ({"window": 2}, "window must be"),
        ({"layers": 1}, "Each of layers"),
        ({"model": folder / "lost"}, "Cannot load .*lost"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit(**options)
    edit_config(folder, num_hidden_layers=2)
    with pytest.raises(ValueError, match="lacks weights"):
        fit()
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(ValueError, match="custom code"):
        fit()
    assert not (folder / "ran").exists()
