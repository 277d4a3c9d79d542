"""Event scores, annotation files, the command line, and starting up."""

import contextlib
import io
import os
import subprocess
import sys
import timeit

import numpy as np
import pandas as pd
import sed_eval
from timing import paired_row, readable, row

import audioverify as av
from audioverify import metrics
from audioverify.cli import main

FIRST_CALL = """
import time
import audioverify as av
clips, labels = av.datasets.make_clips(["glass"], n_clips=3)
def run():
    start = time.perf_counter()
    av.EventDetector(n_steps=9).fit(clips, labels).predict(clips)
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


def headline_rows(folder, corpus):
    path = folder / "events.csv"
    av.write_events(random_events(100_000, 0), path)
    for peers in (
        {
            "`read_csv`, then a tuple per row": lambda: list(
                map(av.Event._make, pd.read_csv(path).itertuples(index=False))
            )
        },
        {"`read_csv` alone": lambda: pd.read_csv(path)},
    ):
        yield row("`read_events`, 100,000 rows", lambda: av.read_events(path), peers)
    true, found = random_events(300, 0), random_events(300, 1)
    peers = {"sed_eval": lambda: with_sed_eval(true, found)}
    yield row("`event_scores`, 300 events against as many", lambda: metrics.event_scores([true], [found]), peers)


def command_row(model, recording):
    """The command in a process of its own, less the import of scikit-learn, against the same call in this one."""

    def best(call):
        return min(timeit.repeat(call, number=1, repeat=5))

    arguments = ["detect", str(model), str(recording)]
    cold = best(lambda: python("-m", "audioverify", *arguments)) - best(lambda: python("-c", "import sklearn"))
    with contextlib.redirect_stdout(io.StringIO()):
        warm = best(lambda: main(arguments))
    work = "`audioverify detect` on that hour, less `import sklearn`"
    return paired_row(work, cold, "floor: the same call in a warm process", warm)


def rows(folder, corpus):
    true, found, path = random_events(100_000, 0), random_events(100_000, 1), folder / "events.csv"
    yield row("`detection_report`, 100,000 events against as many", lambda: metrics.detection_report([true], [found]))
    peers = {"pandas": lambda: pd.DataFrame(true).to_csv(path)}
    yield row("`write_events`, 100,000 rows", lambda: av.write_events(true, path), peers)

    peers = {"`import sklearn`": lambda: python("-c", "import sklearn")}
    everything = "from audioverify import EventDetector, MFCCTransformer, TwoClassGMMVerifier"
    yield row("Importing the estimators", lambda: python("-c", everything), peers, memory=False)
    for when in ("after installing", "in a later process"):
        extra = float(python("-c", FIRST_CALL, NUMBA_CACHE_DIR=str(folder / "cache")))
        yield f"| Extra time of the first call of `EventDetector` {when} | {readable(extra)} | | | | | |"
