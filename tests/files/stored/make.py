"""Store a small model of each kind with its output, as a test for all later releases.

Run ``python tests/files/stored/make.py`` when the format gets a new version, and keep the folders of earlier ones.
"""

import json
from pathlib import Path

import numpy as np
import soundfile
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import audioverify as av
from audioverify.storage._files import FORMAT_VERSION


def site_of(recording):
    return "hall"


def output(model, recording):
    """The label of the recording, or its events, as JSON holds them."""
    return json.loads(json.dumps(model.predict([recording]).tolist()[0]))


def trace(model, recording):
    """A pipeline's scores in detail, which pin the constants in the source that its output depends on.

    They are means over stretches of frames, and the score of the whole, for the recording followed by digital silence
    and by itself backwards. Two lengths of silence put the sounds differently into the seconds of an adapting model.
    """
    samples, rate = soundfile.read(recording)
    X = [(np.concatenate([samples, np.zeros(round(gap * rate)), samples[::-1]]), rate) for gap in (0.75, 0.85)]
    scorer = model if hasattr(model[-1], "transform") else model[:-1]
    scores = np.concatenate(list(scorer.transform(X)), dtype=float)
    parts = [stretch.mean(axis=0) for stretch in np.array_split(scores, 100)]
    if hasattr(scorer, "decision_function") and not hasattr(scorer[-1], "event_processor"):
        parts.append(scorer.decision_function(X))
    return np.concatenate(parts, axis=None).astype(np.float32)


def models(n_steps=200, pretrained=True):
    """Each kind of model, fitted. Together they must hold every class that a fitted model can."""
    one = av.datasets.make_clips(["alarm"], n_clips=4)
    two = av.datasets.make_clips(["alarm", "knock"], n_clips=4)
    room = [clip for clip, label in zip(*one, strict=True) if label == "background"]

    def pipe(*steps):
        return make_pipeline(av.MFCCTransformer(sample_rate=8000, n_mfcc=6, deltas=0), *steps)

    def verifier(**options):
        return av.TwoClassGMMVerifier(n_components=2, **options)

    def tree(**options):
        return av.HierarchicalAED(hierarchy=[{("any", 2): ["alarm", ("knock", 2)]}], n_components=1, **options)

    def search(model, scoring):
        grid = {"twoclassgmmverifier__n_components": [1, 2]}
        return GridSearchCV(model, grid, scoring=scoring, cv=StratifiedKFold(2))

    rotations = [av.Framewise(step) for step in (StandardScaler(), PCA(4), LinearDiscriminantAnalysis())]
    yield "two_class", pipe(verifier(), av.HangoverSmoother()).fit(*one)
    yield "one_class", pipe(av.OneClassGMMVerifier(n_components=2), av.HangoverSmoother()).fit(room)
    yield "bakis", pipe(av.BakisHMMClassifier(n_states=2, n_components=1), av.DurationDecoder()).fit(*two)
    yield "viterbi", pipe(tree()).fit(*two)
    yield "window", pipe(tree(decoder="window", covariance_type="full"), av.HangoverSmoother()).fit(*two)
    yield "framewise", pipe(*rotations, tree()).fit(*two)
    yield "adapting", pipe(verifier(adaptation_time=2, threshold=-1), av.HangoverSmoother()).fit(*one)
    yield "calibrated", CalibratedClassifierCV(make_pipeline(av.MFCCTransformer(), verifier()), cv=2).fit(*one)
    yield "bakis_labels", pipe(av.BakisHMMClassifier(n_states=2, n_components=1)).fit(*two)
    yield "label_search", search(pipe(verifier()), av.eer_scorer).fit(*one)
    yield "event_search", search(pipe(verifier(), av.HangoverSmoother()), av.event_f_scorer).fit(*one)
    yield "per_site", av.PerSite(pipe(tree()), site_of=site_of).fit(*two)
    classifiers = {
        "forest": RandomForestClassifier(3, max_depth=4, random_state=0),
        "boosted": GradientBoostingClassifier(n_estimators=4, learning_rate=1, random_state=0),
        "binned": HistGradientBoostingClassifier(max_iter=4, learning_rate=1, max_leaf_nodes=4, max_bins=16),
    }
    for name, classifier in classifiers.items():
        yield name, pipe(av.FrameClassifier(classifier, context=0.03), av.HangoverSmoother()).fit(*one)
    yield "pooled", pipe(av.Pooling(), StandardScaler(), LogisticRegression()).fit(*two)
    if pretrained:
        encoder = av.EmbeddingTransformer(layers=1)
        yield "pretrained", make_pipeline(encoder, av.FrameClassifier(LogisticRegression(max_iter=1000))).fit(*one)
    yield "event_detector", av.EventDetector(n_steps=n_steps).fit(*two)


def main():
    folder = Path(__file__).parent / f"format{FORMAT_VERSION}"
    folder.mkdir()  # what a release has stored is never made again
    (samples, rate), _ = av.datasets.make_soundscape(["alarm", "knock"], n_events=1, snr=20, random_state=1)
    soundfile.write(folder / "scene.flac", np.clip(samples, -1, 1), rate)
    for name, model in models():
        av.save_model(model, folder / f"{name}.model")
        expected = output(model, folder / "scene.flac")
        assert expected, f"{name} finds nothing, so it would test nothing"
        (folder / f"{name}.json").write_text(json.dumps(expected) + "\n")
        if isinstance(model, Pipeline):
            np.save(folder / f"{name}.npy", trace(model, folder / "scene.flac"))


if __name__ == "__main__":
    main()
