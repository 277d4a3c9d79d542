"""Repeat the experiments of "Two-class verifier framework for audio indexing" on public data."""

from itertools import product
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from corpus import SYSTEMS, load_background, load_sounds, parse_options, percent, print_table, seconds
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import datasets, metrics, plots, presets

TARGETS = ("doorslam", "phone")  # one brief and one tonal, like the paper's glass and car alarm
BACKGROUNDS = ("babble", "fire", "rain", "sea_waves")
SNRS = tuple(range(30, -25, -5))
STREAM_SNRS = (15, 10, 5)  # those at which error rates are measured
STRIP_SNR = CLIP_SNR = 10
WINDOW = 0.2  # seconds: the paper's clip

BUILDERS = {
    "preset": presets.two_class_verifier,
    "pipeline": lambda: make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(), av.HangoverSmoother()),
}


class Task(NamedTuple):
    """One target against one background. Clips come as (recordings, labels); streams and their truth, by SNR."""

    target: str
    background: str
    train: tuple
    test: tuple
    streams: dict
    truth: dict


class Result(NamedTuple):
    """What one system made of one task. Windows come as (is_target, scores)."""

    isolated_windows: tuple
    stream_windows: tuple
    errors: tuple
    true: dict
    detected: dict
    durations: dict


def make_tasks(corpus):
    sounds = {name: load_sounds(corpus, name, snr=CLIP_SNR) for name in TARGETS}
    noises = {name: load_background(corpus, name) for name in BACKGROUNDS}
    for target, background in product(TARGETS, BACKGROUNDS):
        sides = zip(sounds[target], noises[background], strict=True)
        train, test = ((own + other, [target] * len(own) + ["background"] * len(other)) for own, other in sides)
        unseen = sounds[target].test
        scenes = datasets.make_scenes(unseen, [target] * len(unseen), noises[background].test, snrs=SNRS)
        yield Task(target, background, train, test, *(dict(zip(SNRS, part, strict=True)) for part in scenes))


def evaluate(model, task):
    detected = dict(zip(SNRS, model.predict(list(task.streams.values())), strict=True))
    streams = [task.streams[snr] for snr in STREAM_SNRS]
    is_target = covered(streams, [task.truth[snr] for snr in STREAM_SNRS])
    is_accepted = covered(streams, [detected[snr] for snr in STREAM_SNRS])
    clips, labels = task.test
    is_own = np.repeat(np.equal(labels, task.target), [len(window_centres(clip)) for clip in clips])
    isolated, in_streams = (is_own, window_scores(model, clips)), (is_target, window_scores(model, streams))
    durations = {snr: seconds(stream) for snr, stream in task.streams.items()}
    errors = metrics.error_rates(is_target, is_accepted, threshold=0.5)
    return Result(isolated, in_streams, errors, task.truth, detected, durations)


def window_centres(recording):
    return np.arange(WINDOW / 2, seconds(recording), WINDOW)


def window_scores(model, recordings):
    """The verifier's margin over its threshold for each successive window."""
    margins = []
    for recording, scores in zip(recordings, model[:-1].transform(recordings), strict=True):
        rows = scores.values[scores.edges[1:-1].searchsorted(window_centres(recording))]
        margins.append(rows[:, 1 - scores.background] - rows[:, scores.background])
    return np.concatenate(margins)


def covered(recordings, event_lists):
    """Whether the centre of each successive window lies in an event."""
    return [
        any(event.onset <= centre < event.offset for event in events)
        for recording, events in zip(recordings, event_lists, strict=True)
        for centre in window_centres(recording)
    ]


def print_by_background(caption, results, describe):
    rows = [
        [target, SYSTEMS[system], *(describe(own[target, background]) for background in BACKGROUNDS)]
        for target in TARGETS
        for system, own in results.items()
    ]
    print_table(caption, ["Target", "System", *BACKGROUNDS], rows)


def print_sweep(results):
    def found(own, snr):
        sides = zip(*((result.true[snr], result.detected[snr], result.durations[snr]) for result in own), strict=True)
        true, detected, durations = sides
        alarms = metrics.false_alarms_per_hour(true, detected, durations=durations)
        return f"{percent(metrics.clear_scores(true, detected).recall)} ({alarms:,.0f})"

    print_table(
        "Events found in %, and in brackets false alarms per hour, over all targets and backgrounds:",
        ["SNR in dB", *(SYSTEMS[system] for system in results)],
        [[snr, *(found(own.values(), snr) for own in results.values())] for snr in SNRS],
    )


def eer(windows):
    return percent(metrics.equal_error_rate(*windows))


def save_roc_curves(results, path):
    figure, axes = plt.subplots(1, len(TARGETS), figsize=(10, 5), layout="constrained")
    for (target, background), result in results.items():
        ax = axes[TARGETS.index(target)]
        plots.ErrorCurveDisplay.from_predictions(*result.stream_windows, name=background, ax=ax)
        ax.set_title(target)
    figure.savefig(path)


def save_strip(model, task, path):
    stream, truth = task.streams[STRIP_SNR], task.truth[STRIP_SNR]
    plots.StripDisplay.from_estimator(model, stream, truth, spectrogram=True).figure_.savefig(path)


def main():
    options = parse_options(__doc__)
    results = {system: {} for system in options.systems}
    for task in make_tasks(options.corpus):
        for system, own in results.items():
            model = BUILDERS[system]().fit(*task.train)
            own[task.target, task.background] = evaluate(model, task)
            if task.background == BACKGROUNDS[0]:
                save_strip(model, task, options.output / f"verifier_strip_{task.target}_{system}.png")
    for system in results:
        save_roc_curves(results[system], options.output / f"verifier_roc_{system}.png")

    print_by_background("EER in %, on isolated sounds:", results, lambda result: eer(result.isolated_windows))
    print_by_background("EER in %, in streams:", results, lambda result: eer(result.stream_windows))
    print_by_background(
        "False alarms / misses in % of the windows in streams, as each system decides after training:",
        results,
        lambda result: " / ".join(map(percent, result.errors)),
    )
    print_sweep(results)


if __name__ == "__main__":
    main()
