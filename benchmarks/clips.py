"""Print the table of docs/choosing.md: the accuracy of each route from clips to labels, and of the usual baselines.

    python benchmarks/clips.py CORPUS [--data NAME ...] [--encoders MODEL ...]

CORPUS holds a folder per class in each of esc10/ (ESC-10, whose names begin with the official fold), digits/ (the Free
Spoken Digit Dataset, as speaker_take.flac) and office/ (the training clips of DCASE 2016 task 2).
"""

import argparse
import time
from pathlib import Path

import librosa
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import audioverify as av

# The fold of a clip: the official one, its speaker, or the half of its class that it is in.
FOLDS = {
    "esc10": lambda path: path.name[0],
    "digits": lambda path: path.name.split("_")[0],
    "office": lambda path: sorted(path.parent.iterdir()).index(path) < 10,
}


def with_librosa(paths):
    cepstra = (librosa.feature.mfcc(y=samples, sr=rate) for samples, rate in map(librosa.load, paths))
    return np.array([[*values.mean(axis=1), *values.std(axis=1)] for values in cepstra])


def pooled(front_end, **options):
    """Features a clip at a time, since the frames of an encoder are large."""

    def features(paths):
        pipe = make_pipeline(front_end.fit(paths), av.Pooling(**options).fit(front_end.transform(paths[:1])))
        return np.vstack([pipe.transform([path]) for path in paths])

    return features


def routes(encoders):
    """Each route's name, its features, which learn nothing from the clips, and its classifier."""
    linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    mfcc, forest = av.MFCCTransformer(), RandomForestClassifier(500, random_state=0)
    yield "librosa's MFCCs, mean and deviation, random forest", with_librosa, forest
    yield "MFCCs, mean and deviation, random forest", pooled(mfcc, statistics=["mean", "std"]), forest
    yield "MFCCs, mean and deviation, logistic regression", pooled(mfcc, statistics=["mean", "std"]), linear
    yield "MFCCs, `Pooling`, random forest", pooled(mfcc), forest
    yield "MFCCs, `Pooling`, logistic regression", pooled(mfcc), linear
    yield "MFCCs, `BakisHMMClassifier`", mfcc.fit_transform, av.BakisHMMClassifier()
    for name in encoders:
        yield f"`{name}`, `Pooling`, logistic regression", pooled(av.EmbeddingTransformer(model=name)), linear


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--data", nargs="+", choices=FOLDS, default=list(FOLDS))
    parser.add_argument(
        "--encoders", nargs="*", default=["openai/whisper-tiny", "openai/whisper-base", "facebook/wav2vec2-base-960h"]
    )
    args = parser.parse_args()
    print(f"| Route | {' | '.join(args.data)} | CPU seconds |\n|---|{'--:|' * (len(args.data) + 1)}")
    for name, features, classifier in routes(args.encoders):
        cells, start = [], time.process_time()
        for data in args.data:
            paths = sorted((args.corpus / data).glob("*/*"))
            labels, folds = [path.parent.name for path in paths], list(map(FOLDS[data], paths))
            predicted = cross_val_predict(classifier, features(paths), labels, groups=folds, cv=LeaveOneGroupOut())
            cells.append(f"{100 * np.mean(predicted == labels):.1f}")
        print(f"| {name} | {' | '.join(cells)} | {time.process_time() - start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
