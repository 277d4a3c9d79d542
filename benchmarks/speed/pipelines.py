"""From audio to labels and events, against the few lines that a user would write."""

import importlib.util

import joblib
import librosa
import numpy as np
import python_speech_features as psf
import scipy.fft
import soundfile
from features import with_librosa, with_psf
from scipy.ndimage import uniform_filter1d
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import audio, cpu_seconds, on_two_threads, paired_row, row
from tools import command_row

import audioverify as av
from audioverify import datasets, presets


def with_deltas(cepstra):
    return np.vstack([cepstra, *(librosa.feature.delta(cepstra, width=7, order=order) for order in (1, 2))]).T


class GluedVerifier(ClassifierMixin, BaseEstimator):
    def __init__(self, n_components=8):
        self.n_components = n_components

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        frames = [np.vstack([x for x, label in zip(X, y, strict=True) if label == own]) for own in self.classes_]
        options = {"covariance_type": "diag", "reg_covar": 1e-2, "tol": 0.01, "random_state": 0}
        self.mixtures_ = [GaussianMixture(self.n_components, **options).fit(values) for values in frames]
        return self

    def ratios(self, frames):
        return self.mixtures_[1].score_samples(frames) - self.mixtures_[0].score_samples(frames)

    def decision_function(self, X):
        return np.array([self.ratios(frames).mean() for frames in X])


def headline_rows(folder, corpus):
    from peers import CRNN

    clips, labels = datasets.make_clips(["glass"])
    detector = av.EventDetector(progress=False)
    av.EventDetector(n_steps=9, progress=False).fit(clips, labels)  # each side first loads what it needs
    CRNN(n_steps=9).fit(clips, labels)
    own, theirs = (cpu_seconds(lambda model=model: model.fit(clips, labels)) for model in (detector, CRNN()))
    yield paired_row("`EventDetector.fit` on one class, in CPU time", own, "a small CRNN in PyTorch", theirs)

    verifier = make_pipeline(av.MFCCTransformer(n_mfcc=13), av.TwoClassGMMVerifier(), av.HangoverSmoother())
    verifier.fit(clips, labels)
    glued = GluedVerifier().fit([with_deltas(with_librosa(samples)) for samples, _ in clips], labels)
    hour, blocks = folder / "hour.wav", np.split(audio(30), 300)
    soundfile.write(hour, audio(3600), 16_000)

    def glued_hour():
        with scipy.fft.set_workers(2):
            ratios = glued.ratios(with_deltas(with_librosa(soundfile.read(hour, dtype="float32")[0])))
        return np.flatnonzero(np.diff(uniform_filter1d(ratios, 20) > 0))

    def glued_block(samples):
        cepstra = with_psf(samples)
        slopes = psf.delta(cepstra, 3)
        return glued.ratios(np.hstack([cepstra, slopes, psf.delta(slopes, 3)])).mean()

    def live():
        stream = av.EventStream(detector, 16_000)
        return [stream.push(block) for block in blocks]

    peers = {"librosa, GaussianMixture": glued_hour}
    yield row("An hour of 16 kHz WAV through `EventDetector`", lambda: detector.predict([hour]), peers)
    yield row("The same through the Gaussian verifier", lambda: verifier.predict([hour]), peers)
    peers = {"python_speech_features, GaussianMixture": lambda: list(map(glued_block, blocks))}
    yield row("A 100 ms live block on `EventDetector`", live, peers, per=len(blocks))
    av.save_model(detector, folder / "model")
    yield command_row(folder / "model", hour)


def part_rows(folder, corpus):
    features = av.MFCCTransformer().fit_transform([(clip, 16_000) for clip in np.split(audio(2000), 400)])

    def glued_pooling(values):
        centred = values - values.mean(axis=0)
        lagged = [(centred[lag:] * centred[:-lag]).sum(axis=0) / (centred**2).sum(axis=0) for lag in (1, 4, 16)]
        trend = np.polyfit(np.linspace(0, 1, len(values)), values, 1)[0]
        return np.hstack([*np.percentile(values, [5, 25, 50, 75, 95], axis=0), *lagged, trend])

    peers = {"NumPy": lambda: [glued_pooling(frames.values) for frames in features]}
    yield row("`Pooling`, 400 clips of 5 s", lambda: av.Pooling().fit_transform(features), peers)

    clips, labels = datasets.make_clips(["glass"])
    classifier = av.FrameClassifier(make_pipeline(StandardScaler(), LogisticRegression()))
    model = make_pipeline(av.MFCCTransformer(n_mfcc=13), classifier, av.HangoverSmoother()).fit(clips, labels)
    hour = audio(3600)
    peers = {
        "librosa, the same classifier": lambda: classifier.estimator_.predict_proba(with_deltas(with_librosa(hour)))
    }
    yield row("An hour through `FrameClassifier`", lambda: model.predict([(hour, 16_000)]), peers)

    model = presets.ait_detector().fit(clips, labels)
    av.save_model(model, folder / "model")
    joblib.dump(model, folder / "pickle")
    yield row(
        "`load_model`", lambda: av.load_model(folder / "model"), {"joblib": lambda: joblib.load(folder / "pickle")}
    )

    if importlib.util.find_spec("transformers"):
        import torch
        import transformers

        encoder = av.EmbeddingTransformer().fit(clips)
        extractor = transformers.AutoFeatureExtractor.from_pretrained(encoder.model)
        whisper, pieces = transformers.AutoModel.from_pretrained(encoder.model).encoder, np.split(audio(50), 10)

        @torch.inference_mode()
        def stock():
            return [whisper(**extractor(piece, sampling_rate=16_000, return_tensors="pt")) for piece in pieces]

        def ours():
            return encoder.transform([(piece, 16_000) for piece in pieces])

        yield row("`EmbeddingTransformer`, a clip of 5 s", ours, {"transformers": stock}, per=len(pieces), memory=False)


def search_rows(folder, corpus):
    if corpus is None:
        return
    paths = sorted((corpus / "esc10").glob("*/*.ogg"))
    y, grid = [path.parent.name == "dog" for path in paths], {"n_components": [2, 4, 8, 16, 32]}

    def ours():
        features = av.MFCCTransformer(n_mfcc=13).fit_transform(paths)
        search = GridSearchCV(av.TwoClassGMMVerifier(threshold=0), grid, scoring=av.eer_scorer, refit=False, n_jobs=2)
        av.TwoClassGMMVerifier(**search.fit(features, y).best_params_).fit(features, y)

    def glued():
        features = on_two_threads(
            lambda path: with_deltas(with_librosa(*librosa.load(path, sr=None), 1103, 441)), paths
        )
        GridSearchCV(GluedVerifier(), grid, scoring=av.eer_scorer, cv=5, n_jobs=2).fit(features, y)

    name = "`GridSearchCV(n_jobs=2)`, 5 mixture counts x 5 folds, 400 ESC-10 files"
    yield row(name, ours, {"librosa, GaussianMixture, `n_jobs=2`": glued}, memory=False)
