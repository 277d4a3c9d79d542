"""How a row of the table is measured, and the audio that rows share."""

import functools
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import soxr
from threadpoolctl import threadpool_limits

from audioverify import datasets

HEADER = "| Work | Time | MB | Peer | Its time | Its MB | Ratio |\n|---|--:|--:|---|--:|--:|--:|"


def seconds(work, budget=0.4):
    """The best time of as many runs as fit the budget, and at least two unless one is very long."""
    time.sleep(0.2)  # BLAS threads of the last work spin for a while
    times = []
    while sum(times[1:]) < budget and (len(times) != 1 or times[0] < 10):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f}"


def readable(duration):
    scale, unit = (1, "s") if duration >= 1 else (1e3, "ms") if duration >= 1e-3 else (1e6, "µs")
    return f"{duration * scale:.3g} {unit}"


def row(name, ours, peers=None, per=1, memory=True):
    """A line of the table, against the fastest of the peers. ``per`` divides the times."""
    own = seconds(ours)
    cells = [readable(own / per), megabytes(ours) if memory else "", "", "", "", ""]
    if peers:
        best, peer = min((seconds(work), peer) for peer, work in peers.items())
        cells[2:] = peer, readable(best / per), megabytes(peers[peer]) if memory else "", f"{best / own:.2f}"
    return "| " + " | ".join([name() if callable(name) else name, *cells]) + " |"


def paired_row(name, own, peer, theirs):
    """A line of the table for two times that were measured in another way."""
    return f"| {name} | {readable(own)} | | {peer} | {readable(theirs)} | | {theirs / own:.2f} |"


def cpu_seconds(work):
    """The CPU time of one run on one thread."""
    with threadpool_limits(1):
        start = time.process_time()
        work()
        return time.process_time() - start


def on_two_threads(function, items):
    with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, items))


@functools.cache
def audio(duration, rate=16_000):
    """A busy soundscape, repeated under fresh noise so that no two frames are alike."""
    (samples, native), _ = datasets.make_soundscape(["alarm", "cough", "glass", "knock", "rattle"], n_events=8)
    looped = np.resize(soxr.resample(samples, native, rate), round(duration * rate))
    return looped + 0.002 * np.random.default_rng(0).standard_normal(len(looped), np.float32)
