"""Measure what the verifier's options and more examples bring.

It prints the tables of docs/accuracy.md. The folder of public data is that of docs/papers.md.
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from corpus import RATE, load_background, load_sounds, percent, print_table
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import audioverify as av

TASKS = [("cough", "rain"), ("knock", "babble"), ("laughter", "fire"), ("pageturn", "sea_waves"), ("keys", "rain")]
FEW_TASKS = TASKS[:3]  # those on which EventDetector is fitted, and all that it is compared with
N_EXAMPLES = (1, 3, 10)


@cache
def task(corpus, target, site):
    """Examples and background to train on, unseen background, and streams of unseen examples with their truth."""
    sounds, noise = load_sounds(corpus, target, snr=20), load_background(corpus, site)
    streams = av.datasets.make_scenes(sounds.test, ["target"] * 10, noise.test, snrs=(20, 10, 0), gap=(2, 6))
    return sounds.train, noise.train, noise.test, streams


def fitted(model, corpus, pair, n_examples=10):
    examples, noise, *_ = task(corpus, *pair)
    return clone(model).fit(examples[:n_examples] + noise, ["target"] * n_examples + ["background"] * len(noise))


def onset_f(truth, found):
    """Any label counts, since a one-class model knows none."""
    return av.metrics.event_scores(
        truth, [[(*e[:2], "target") for e in events] for events in found], collar=0.5, offsets=False
    ).f_score


def pooled_f(models, corpus):
    streams = [task(corpus, *pair)[3] for pair in FEW_TASKS]
    found = [events for model, (X, _) in zip(models, streams, strict=True) for events in model.predict(X)]
    return percent(onset_f([events for _, y in streams for events in y], found))


def verifier(last, **options):
    return make_pipeline(av.MFCCTransformer(), av.TwoClassGMMVerifier(**options), last)


def one_class(**options):
    return make_pipeline(av.MFCCTransformer(), av.OneClassGMMVerifier(**options), av.DurationDecoder())


def few_examples(corpus):
    systems = {
        "Verifier, `HangoverSmoother`": verifier(av.HangoverSmoother()),
        "Verifier, `DurationDecoder`": verifier(av.DurationDecoder()),
        "The same with `relevance=16`": verifier(av.DurationDecoder(), relevance=16),
        "`EventDetector`": av.EventDetector(progress=False),
    }
    normal_only = [one_class().fit(task(corpus, *pair)[1]) for pair in FEW_TASKS]
    rows = [["`OneClassGMMVerifier`, `DurationDecoder`", pooled_f(normal_only, corpus), "", "", ""]]
    for name, system in systems.items():
        models = [[fitted(system, corpus, pair, count) for pair in FEW_TASKS] for count in N_EXAMPLES]
        rows.append([name, "", *(pooled_f(group, corpus) for group in models)])
    print_table("Event F in %, by the number of examples:", ["System", 0, *N_EXAMPLES], rows)


def changing_background(corpus):
    """Over twenty minutes the site that was trained on fades into another, 6 dB louder."""
    rows = []
    for memory in (None, 60, 15):
        truths, found, kept = [], {"two": [], "one": []}, []
        for pair, (_, other) in zip(TASKS, TASKS[1:] + TASKS[1:2], strict=True):
            _, noise, unseen, _ = task(corpus, *pair)
            old, new = (
                np.resize(np.concatenate([s for s, _ in clips]), 1200 * RATE)
                for clips in (unseen, load_background(corpus, other).test)
            )
            fade, sounds = np.linspace(0, 1, len(old), dtype="float32"), load_sounds(corpus, pair[0], snr=20).test
            stream, truth = old * np.sqrt(1 - fade) + 2 * new * np.sqrt(fade), []
            for index, (sound, _) in enumerate(sounds * 4):
                stream[(15 + 29 * index) * RATE :][: len(sound)] += sound
                truth.append((15 + 29 * index, 15 + 29 * index + len(sound) / RATE, "target"))
            two = fitted(verifier(av.DurationDecoder(), adaptation_time=memory), corpus, pair)
            truths.append(truth)
            found["two"] += list(two.predict([(stream, RATE)]))
            found["one"] += list(one_class(adaptation_time=memory).fit(noise).predict([(stream, RATE)]))
            old[60 * RATE : 360 * RATE] += np.resize(np.concatenate([s for s, _ in sounds]), 300 * RATE)
            (events,) = two.predict([(old[: 360 * RATE], RATE)])
            kept.append(sum(max(0, event.offset - max(event.onset, 300)) for event in events) / 60)
        rows.append([memory, *(percent(onset_f(truths, events)) for events in found.values()), percent(np.mean(kept))])
    header = ["`adaptation_time`", "Two-class F", "One-class F", "Fifth minute of a long event detected"]
    print_table("In %, on a background that changes:", header, rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit("Usage: python benchmarks/options.py CORPUS")
    warnings.filterwarnings("ignore", "A class has only one|Each of the classes")
    folder = Path(sys.argv[1])
    few_examples(folder)
    changing_background(folder)
