"""Peak memory and time of indexing long recordings, and the gain from a second core.

Run ``python benchmarks/scale.py`` on a quiet machine with Linux or macOS. A day of audio takes 2.8 GB in the
temporary folder.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import soundfile
from threadpoolctl import threadpool_limits

import audioverify as av

KINDS = ["alarm", "glass", "knock"]
MODELS = {
    "detector": lambda: av.EventDetector(random_state=0),
    "ait": av.presets.ait_detector,
}


def train(kind, path):
    av.save_model(MODELS[kind]().fit(*av.datasets.make_clips(KINDS)), path)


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
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, peak / 1e6, sum(map(len, found))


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 6, 24], help="of each long recording")
    parser.add_argument("--files", type=int, default=48, help="how many short ones")
    parser.add_argument("--minutes", type=float, default=5, help="of each short one")
    parser.add_argument("--model", choices=MODELS, default="detector", help="a preset's predict holds all frames")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, model_path = Path(name), Path(name, "scale.model")
        in_fresh_process(train, options.model, model_path)  # on Linux a child's peak starts from its parent's
        long_recordings(folder, model_path, options.hours)
        many_files(folder, model_path, options.files, options.minutes)


if __name__ == "__main__":
    main()
