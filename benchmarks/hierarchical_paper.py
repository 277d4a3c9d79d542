"""Repeat the experiments of "The Acoustic Event Detector of AIT" on public data."""

from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile
from corpus import SYSTEMS, load_background, load_sounds, parse_options, percent, print_table
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import datasets, metrics, plots, presets

# CLEAR's code for each class of office sound. It has none for the first two.
CODES = {
    "clearthroat": "ct",
    "drawer": "dr",
    "cough": "co",
    "doorslam": "ds",
    "keyboard": "kt",
    "keys": "kj",
    "knock": "kn",
    "laughter": "la",
    "pageturn": "pw",
    "phone": "pr",
    "speech": "sp",
}
NOT_SPEECH = {"periodic": ["kn", "kt", "la", "pr"], "not periodic": ["co", "ct", "dr", "ds", "kj", "pw"]}
HIERARCHIES = {
    "Flat": list(CODES.values()),
    "Two": {"any event": list(CODES.values())},
    "Four": {"any event": ["sp", {"not speech": NOT_SPEECH}]},
}
SITES = ("babble", "rain")  # each is known by its background
N_ISOLATED = 4  # of each class's training clips; the sites share out the others
SNRS = (20, 10)
STRIP_LENGTH = 60  # seconds
FIGURES = ["Accuracy", "Precision", "Recall", "Event F"]

BUILDERS = {
    "preset": presets.ait_detector,
    "pipeline": lambda: make_pipeline(av.MFCCTransformer(), av.HierarchicalAED(), av.HangoverSmoother()),
}


def make_data(corpus, folder):
    """Training and test data as (recordings, y). Scenes are files in their site's folder; isolated events are clips."""
    sounds = {code: load_sounds(corpus, name, snr=min(SNRS)) for name, code in CODES.items()}
    train = [(clip, code) for code, split in sounds.items() for clip in split.train[:N_ISOLATED]]
    test = []
    for index, site in enumerate(SITES):
        noise = load_background(corpus, site)
        heard = {code: split.train[N_ISOLATED + index :: len(SITES)] for code, split in sounds.items()}
        unseen = {code: split.test for code, split in sounds.items()}
        train += write_scenes(heard, noise.train, folder / "train" / site, random_state=2 * index)
        test += write_scenes(unseen, noise.test, folder / "test" / site, random_state=2 * index + 1)
    return [tuple(map(list, zip(*side, strict=True))) for side in (train, test)]


def write_scenes(sounds, backgrounds, folder, *, random_state):
    """The path and the events of a scene at each SNR."""
    clips, labels = zip(*((clip, code) for code, own in sounds.items() for clip in own), strict=True)
    scenes, annotations = datasets.make_scenes(clips, labels, backgrounds, snrs=SNRS, random_state=random_state)
    paths = [folder / f"{snr}dB.wav" for snr in SNRS]
    folder.mkdir(parents=True)
    for path, scene in zip(paths, scenes, strict=True):
        soundfile.write(path, *scene, subtype="FLOAT")
    return list(zip(paths, annotations, strict=True))


def site_of(recording):
    return recording.parent.name if isinstance(recording, Path) else None


def figures(y_true, y_pred):
    """CLEAR's figures, and the event F-score, which long detections cannot flatter."""
    clear, events = metrics.clear_scores(y_true, y_pred), metrics.event_scores(y_true, y_pred, offsets=False)
    return [percent(figure) for figure in (clear.accuracy, clear.precision, clear.recall, events.f_score)]


def compare_layers(pipeline, train, test):
    """Rows for each hierarchy, with and without hangover. The features are made once."""
    features, detector, hangover = (step for _, step in clone(pipeline).steps)
    train_frames, test_frames = features.fit_transform(train[0]), features.transform(test[0])
    for layers, hierarchy in HIERARCHIES.items():
        scores = detector.set_params(hierarchy=hierarchy).fit(train_frames, train[1]).transform(test_frames)
        yield [layers, "No", *figures(test[1], av.HangoverSmoother(min_gap=0, min_duration=0).predict(scores))]
        yield [layers, "Yes", *figures(test[1], hangover.predict(scores))]


def save_strip(model, recording, truth, path):
    start = av.read_audio(recording, offset=STRIP_LENGTH)
    plots.StripDisplay.from_estimator(model, start, truth, spectrogram=True).figure_.savefig(path)


def main():
    options = parse_options(__doc__)
    by_layers, by_training = [], []
    with TemporaryDirectory() as folder:
        train, (X, y) = make_data(options.corpus, Path(folder))
        for system in options.systems:
            name, model = SYSTEMS[system], BUILDERS[system]()
            per_site = av.PerSite(model, site_of=site_of).fit(*train)
            overall = figures(y, per_site.global_estimator_.predict(X))
            by_training += [[name, "Per site", *figures(y, per_site.predict(X))], [name, "Global", *overall]]
            by_layers += [[name, *row] for row in compare_layers(model, train, (X, y))]
            save_strip(per_site.model_for(X[0]), X[0], y[0], options.output / f"hierarchical_strip_{system}.png")

    print_table(
        "Layers and hangover, with global training, in %:", ["System", "Layers", "Hangover", *FIGURES], by_layers
    )
    print_table("Per-site against global training, in %:", ["System", "Training", *FIGURES], by_training)


if __name__ == "__main__":
    main()
