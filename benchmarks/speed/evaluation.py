"""The metrics that need no threshold, and the plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import soundfile
from sed_scores_eval import collar_based, intersection_based
from timing import audio, row

from audioverify import Event, datasets, metrics, plots, presets

HOP = 0.05
SECONDS = 60


def scenes(n_recordings):
    """Recordings with an event a second: the truth, scored detections, and those as frame scores for the peer."""
    rng, true, found, tables = np.random.default_rng(0), {}, {}, {}
    edges = (np.arange(round(SECONDS / HOP) + 1) * HOP).round(2)
    for name in map(str, range(n_recordings)):
        codes, scores = rng.integers(3, size=SECONDS), np.zeros((len(edges) - 1, 3))
        true[name], found[name] = [(second, second + 0.5, "abc"[code]) for second, code in enumerate(codes)], []
        for second, code in enumerate(codes):
            first, score = round(second / HOP) + rng.integers(5), rng.uniform(0.1, 1)
            scores[first : first + 10, code] = score
            found[name].append(Event(float(edges[first]), float(edges[first + 10]), "abc"[code], score))
        table = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:]} | dict(zip("abc", scores.T, strict=True)))
        tables[name] = table.astype({"a": np.float32})  # with two types, pandas hands out the writable copy it needs
    return true, found, tables


def ranking_rows(n_recordings):
    true, found, tables = scenes(n_recordings)
    durations, size = dict.fromkeys(true, SECONDS), f"{n_recordings * SECONDS:,} events against as many"

    def their_psds():
        intersection_based.psds(tables, true, durations, dtc_threshold=0.7, gtc_threshold=0.7, alpha_st=1)

    def their_curve():
        collar_based.precision_recall_curve(tables, true, onset_collar=0.2, offset_collar=0.2, offset_collar_rate=0.5)

    for name, ours, theirs in (
        ("psds", lambda: metrics.psds(true, found, durations=durations), their_psds),
        ("average_precision", lambda: metrics.average_precision(true, found), their_curve),
    ):
        yield row(f"`{name}`, {size}", ours, {"sed_scores_eval, from frames": theirs})


def draw_strip(model, path):
    figure = plots.StripDisplay.from_estimator(model, path).figure_
    figure.canvas.draw()
    plt.close(figure)


def rows(folder, corpus):
    yield from ranking_rows(50)

    plt.switch_backend("agg")
    model, path = presets.two_class_verifier().fit(*datasets.make_clips(["glass"])), folder / "hour.wav"
    soundfile.write(path, audio(3600), 16_000)
    yield row(
        "`StripDisplay` of an hour", lambda: draw_strip(model, path), {"`predict`": lambda: model.predict([path])}
    )
