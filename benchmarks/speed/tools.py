"""Metrics, files, the command line, and starting up."""

import contextlib
import io
import os
import pickle
import subprocess
import sys
import timeit

import numpy as np
import pandas as pd
import sed_eval
import soundfile
from timing import audio, readable, row

import audioverify as av
from audioverify import datasets, metrics, presets
from audioverify.cli import main

MODELS = {
    "TwoClassGMMVerifier": "make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(), av.HangoverSmoother())",
    "HierarchicalAED": "make_pipeline(av.MFCCTransformer(), av.HierarchicalAED())",
    "EventDetector": "av.EventDetector(n_steps=9)",
}
FIRST_CALL = """
import time
import audioverify as av
from sklearn.pipeline import make_pipeline
clips, labels = av.datasets.make_clips(["glass"], n_clips=3)
def run():
    start = time.perf_counter()
    {}.fit(clips, labels).predict(clips)
    return time.perf_counter() - start
print(run() - run())
"""


def random_events(count, seed):
    rng = np.random.default_rng(seed)
    onsets = np.arange(count) + rng.uniform(0, 0.3, count)
    return [av.Event(onset, onset + 0.5, "abc"[rng.integers(3)]) for onset in onsets.tolist()]


def with_sed_eval(true, found):
    lists = [
        [{"onset": e.onset, "offset": e.offset, "event_label": e.label} for e in events] for events in (true, found)
    ]
    sed_eval.sound_event.EventBasedMetrics(list("abc")).evaluate(*lists)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, env=os.environ | environment).stdout


def size_rows(path, count):
    true, found = random_events(count, 0), random_events(count, 1)
    yield row(
        f"`detection_report`, {count:,} events against as many", lambda: metrics.detection_report([true], [found])
    )
    peers = {"pandas": lambda: pd.DataFrame(true).to_csv(path)}
    yield row(f"`write_events`, {count:,} rows", lambda: av.write_events(true, path), peers)
    av.write_events(true, path)
    peers = {"pandas, unchecked": lambda: list(map(av.Event._make, pd.read_csv(path).itertuples(index=False)))}
    peers["floor: pandas' columns alone"] = lambda: pd.read_csv(path)
    yield row(f"`read_events`, {count:,} rows", lambda: av.read_events(path), peers)


def rows(folder, corpus):
    true, found = random_events(300, 0), random_events(300, 1)
    peers = {"sed_eval": lambda: with_sed_eval(true, found)}
    yield row("`event_scores`, 300 events against as many", lambda: metrics.event_scores([true], [found]), peers)
    for count in (10_000, 100_000):
        yield from size_rows(folder / "events.csv", count)

    model, path = presets.two_class_verifier().fit(*datasets.make_clips(["glass"])), folder / "model.av"
    yield row("`save_model`", lambda: av.save_model(model, path), {"pickle, unsafe": lambda: pickle.dumps(model)})
    yield row("`load_model`", lambda: av.load_model(path))
    soundfile.write(folder / "hour.wav", audio(3600), 16_000)
    yield row("`audioverify --help`", lambda: python("-m", "audioverify", "--help"), memory=False)
    av.save_model(av.EventDetector(progress=False).fit(*datasets.make_clips(["glass"])), folder / "detector.av")
    for name, file in {"the verifier": path, "`EventDetector`": folder / "detector.av"}.items():
        yield command_row(name, file, folder / "hour.wav")


def command_row(name, model, recording):
    """The command in a process of its own, less the import of scikit-learn, against the same call in this one."""

    def best(call):
        return min(timeit.repeat(call, number=1, repeat=5))

    arguments = ["detect", str(model), str(recording)]
    cold = best(lambda: python("-m", "audioverify", *arguments)) - best(lambda: python("-c", "import sklearn"))
    with contextlib.redirect_stdout(io.StringIO()):
        warm = best(lambda: main(arguments))
    work = f"`audioverify detect` with {name}, an hour of WAV, less `import sklearn`"
    return f"| {work} | {readable(cold)} | | floor: in a warm process | {readable(warm)} | | {warm / cold:.2f} |"


def start_rows(folder, corpus):
    peers = {"`import sklearn`": lambda: python("-c", "import sklearn")}
    yield row("`import audioverify`", lambda: python("-c", "import audioverify"), peers, memory=False)
    everything = "from audioverify import EventDetector, MFCCTransformer, TwoClassGMMVerifier"
    yield row("Importing the estimators", lambda: python("-c", everything), peers, memory=False)
    for name, model in MODELS.items():
        for when in ("after installing", "in a later process"):
            extra = float(python("-c", FIRST_CALL.format(model), NUMBA_CACHE_DIR=str(folder / name)))
            yield f"| Extra time of the first call of `{name}` {when} | {readable(extra)} | | | | | |"
