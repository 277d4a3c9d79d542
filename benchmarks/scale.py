"""Time and peak memory of long recordings, of many files on two cores, and of fits at ten times the usual size.

Run ``python benchmarks/scale.py`` on a quiet machine with Linux or macOS. A day of audio takes 2.8 GB in the
temporary folder.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import audioverify as av

KINDS = ["alarm", "glass", "knock"]
PARTS = ("long", "many", "fits")


def train(kinds, n_steps, path):
    detector = av.EventDetector(n_steps=n_steps, warm_start=True, progress=False)
    av.save_model(detector.fit(*av.datasets.make_clips(kinds)), path)


def write_scene(path, seconds):
    """A 16-bit WAV file in which one scene goes round and round."""
    (samples, rate), _ = av.datasets.make_soundscape(KINDS)
    length = round(seconds * rate)
    with soundfile.SoundFile(path, "w", rate, 1, "PCM_16") as file:
        for start in range(0, length, len(samples)):
            file.write(samples[: length - start])
    return path


def index_files(model, paths, n_jobs):
    results = list(av.index_files(model, paths, n_jobs=n_jobs, progress=False))
    for result in results:
        if result.error:
            raise result.error
    return [result.events for result in results]


def predict(model, paths, n_jobs):
    return model.predict(paths)


def measure(method, model_path, paths, n_jobs=-1):
    """Seconds, peak megabytes of the whole process, and events."""
    model = av.load_model(model_path)
    model.predict([av.datasets.make_soundscape(KINDS, n_events=1)[0]])  # loads the compiled loops
    with threadpool_limits(n_jobs if n_jobs > 0 else None):
        start = time.perf_counter()
        found = method(model, paths, n_jobs)
        seconds = time.perf_counter() - start
    return seconds, peak_megabytes(), sum(map(len, found))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def write_material(folder, size):
    """For each unit of size, ten files of about 5 s with a knock somewhere in each, and twenty of background."""
    files = []
    for seed in range(10 * size):
        knock, noise = (
            av.datasets.make_sound("knock", random_state=seed),
            av.datasets.make_background(15, random_state=seed),
        )
        [scene], [events] = av.datasets.make_scenes(
            [knock], ["knock"], [noise], snrs=[10], gap=(1, 4), random_state=seed
        )
        samples, rate = noise
        files += [(scene, events), *(((half, rate), "background") for half in np.array_split(samples, 3)[:2])]
    paths = [folder / f"material{index}.wav" for index in range(len(files))]
    for path, (recording, _) in zip(paths, files, strict=True):
        soundfile.write(path, *recording)
    return paths, [item for _, item in files]


def without_times(y):
    return [item if item == "background" else "knock" for item in y]


def cold_fit(X, y, detector):
    clone(detector).fit(X, y)


def untimed_fit(X, y, detector):
    clone(detector).fit(X, without_times(y))


def warm_fit(X, y, detector):
    detector.fit(X, y)


def pooled_fit(X, y, detector):
    make_pipeline(av.MFCCTransformer(), av.Pooling(), StandardScaler(), LogisticRegression()).fit(X, without_times(y))


def frames_fit(X, y, detector):
    classifier = av.FrameClassifier(make_pipeline(StandardScaler(), LogisticRegression()))
    make_pipeline(av.MFCCTransformer(), classifier, av.HangoverSmoother()).fit(X, y)


FITS = {
    "`EventDetector`, with times": cold_fit,
    "`EventDetector`, labels without times": untimed_fit,
    "`EventDetector`, a warm fit": warm_fit,
    "`Pooling` and logistic regression": pooled_fit,
    "`FrameClassifier` with logistic regression": frames_fit,
}


def measure_fit(fit, X, y, model_path):
    """Seconds, and peak megabytes of the whole process. A tiny fit first loads the compiled loops."""
    detector = av.load_model(model_path)
    with warnings.catch_warnings(action="ignore"):
        fit(X[:9], y[:9], av.load_model(model_path).set_params(n_steps=9))
    start = time.perf_counter()
    fit(X, y, detector)
    return time.perf_counter() - start, peak_megabytes()


def in_fresh_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def long_recordings(folder, model_path, lengths):
    print(f"{'Call':12} {'Hours':>6} {'Seconds':>8} {'s per hour':>11} {'Peak MB':>8} {'Events':>7}")
    for hours in lengths:
        path = write_scene(folder / "long.wav", hours * 3600)
        for method in (index_files, predict):
            seconds, peak, n_events = in_fresh_process(measure, method, model_path, [path])
            print(f"{method.__name__:12} {hours:6g} {seconds:8.2f} {seconds / hours:11.2f} {peak:8.0f} {n_events:7}")
        path.unlink()


def many_files(folder, model_path, n_files, minutes):
    paths = [write_scene(folder / f"{index}.wav", minutes * 60) for index in range(n_files)]
    one, two = (in_fresh_process(measure, index_files, model_path, paths, n_jobs)[0] for n_jobs in (1, 2))
    print(f"\n{n_files} files of {minutes:g} min: {one:.2f} s on one core, {two:.2f} s on two, ratio {two / one:.2f}")


def fits(folder, model_path, sizes):
    print("\n| Fit | Files of 5 s | Seconds | Peak MB |\n|---|--:|--:|--:|")
    for size in sizes:
        X, y = in_fresh_process(write_material, folder, size)
        for name, fit in FITS.items():
            seconds, peak = in_fresh_process(measure_fit, fit, X, y, model_path)
            print(f"| {name} | {len(X)} | {seconds:.2f} | {peak:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 6, 24], help="of each long recording")
    parser.add_argument("--files", type=int, default=48, help="how many short ones")
    parser.add_argument("--minutes", type=float, default=5, help="of each short one")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10], help="of the fits, as multiples of the usual")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="by default all")
    parser.add_argument("--n-steps", type=int, help="fewer training steps than usual, for a trial run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, model_path = Path(name), Path(name, "scale.model")
        if {"long", "many"} & set(options.parts):
            in_fresh_process(
                train, KINDS, options.n_steps, model_path
            )  # on Linux a child's peak starts from its parent's
        if "long" in options.parts:
            long_recordings(folder, model_path, options.hours)
        if "many" in options.parts:
            many_files(folder, model_path, options.files, options.minutes)
        if "fits" in options.parts:
            in_fresh_process(train, ["knock"], options.n_steps, model_path)
            fits(folder, model_path, options.sizes)


if __name__ == "__main__":
    main()
