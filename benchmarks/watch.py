"""Measure how EventDetector keeps watch through cheap microphones, and whether what it states of itself is true.

It prints the tables of docs/accuracy.md on budgets and scores, and draws the reliability diagram.
"""

import argparse
import sys
import warnings
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from corpus import RATE, percent, print_table
from sites import EARLIER_MINUTES, MICROPHONES, sites

import audioverify as av

BUDGET = 10  # false alarms an hour
RINGING = 0.4  # seconds after a sound in which a detection still counts, since a room rings on
BINS = (0.1, 0.3, 0.5, 0.7, 0.9, 1)

# The minutes of the site that training has, and whether it hears them through the microphone of the test.
CONDITIONS = {
    f"Installed, {EARLIER_MINUTES} minutes": (EARLIER_MINUTES, True),
    "Installed, 10 minutes": (10, True),
    "Installed, 2 minutes": (2, True),
    f"Moved, {EARLIER_MINUTES} minutes": (EARLIER_MINUTES, False),
}


class Watch(NamedTuple):
    """How one detector did on a site's later audio. ``scores`` and ``is_right`` are of all its detections."""

    recall: float
    false_alarms: float
    reach: float
    stated: av.detection.OperatingPoint
    scores: np.ndarray
    is_right: np.ndarray


def watch(detector, wave, truth):
    """Reach is the recall at the threshold that truly spends the budget."""
    stated, hours = detector.operating_point_, len(wave) / RATE / 3600
    (found,) = detector.set_params(event_cost=0.001).predict([(wave, RATE)])
    touches = np.array(
        [[event.onset < offset + RINGING and onset < event.offset for onset, offset, _ in truth] for event in found]
    )
    scores, threshold = np.array([event.score for event in found]), -np.expm1(-stated.event_cost)
    best, wrong = (touches * scores[:, None]).max(axis=0), np.sort(scores[~touches.any(axis=1)])[::-1]
    bound = np.append(wrong, np.zeros(BUDGET))[round(BUDGET * hours)]
    is_right = np.isin(scores, best)  # a second detection of one sound is not
    return Watch(
        np.mean(best >= threshold), np.sum(wrong >= threshold) / hours, np.mean(best > bound), stated, scores, is_right
    )


def figures(watches):
    recall, false_alarms, reach = np.mean([each[:3] for each in watches], axis=0)
    stated_recall = np.nanmean([each.stated.recall for each in watches])
    return [percent(recall), percent(stated_recall), percent(reach), f"{false_alarms:.1f}"]


def coverage(watches):
    """How often each stated interval held the true figure."""
    pairs = [
        [(each.recall, each.stated.recall_interval) for each in watches],
        [(each.false_alarms, each.stated.false_alarms_interval) for each in watches],
    ]
    return [f"{sum(low <= true <= high for true, (low, high) in own)} of {len(own)}" for own in pairs]


def reliability(watches):
    """For each bin of scores: the detections, their mean score, and the share of them that are right."""
    scores, is_right = (np.concatenate([getattr(each, name) for each in watches]) for name in ("scores", "is_right"))
    counts, totals, right = (np.histogram(scores, BINS, weights=each)[0] for each in (None, scores, 1.0 * is_right))
    return counts, totals / counts, right / counts


def draw_reliability(results, path):
    figure, axes = plt.subplots(figsize=(4.8, 4.6), layout="constrained")
    axes.fill_between([0, 1], [-0.15, 0.85], [0.15, 1.15], color="0.92", label="Within 15 points")
    axes.plot([0, 1], [0, 1], color="0.6", linewidth=1)
    for name, watches in results.items():
        axes.plot(*reliability(watches)[1:], marker="o", label=name)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Mean score", ylabel="Share of detections that are right")
    axes.legend(frameon=False, fontsize="small")
    figure.savefig(path, dpi=110)


def report(results, names):
    header, (first, watches) = ["Recall in %", "Stated", "Reach", "False alarms an hour"], next(iter(results.items()))
    print_table(
        f"With a budget of {BUDGET} false alarms an hour:",
        ["Condition", *header, "Recall within its interval", "False alarms within theirs"],
        [[name, *figures(own), *coverage(own)] for name, own in results.items()],
    )
    n_seeds = len(watches) // len(names)
    rows = [[name, *figures(watches[index * n_seeds :][:n_seeds])] for index, name in enumerate(names)]
    print_table(f"{first}:", ["Sound and microphone", *header], rows)
    print_table(
        "The share of detections that are right, in %, and in brackets their mean score and their number:",
        ["Condition", *(f"{low} to {high}" for low, high in pairwise(BINS))],
        [
            [name, *(f"{right:.0%} ({score:.0%}, {n})" for n, score, right in zip(*reliability(own), strict=True))]
            for name, own in results.items()
        ],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds field/, office/, esc10/ and babble/")
    parser.add_argument("diagram", type=Path, help="the picture to write, such as reliability.png")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="of the models; the data stays the same")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "There is too little background")
    results, names = {name: [] for name in CONDITIONS}, []
    for site in sites(options.corpus):
        names.append(f"{site.sound}, {site.microphone}")
        heard, later = map(MICROPHONES[site.microphone], (site.earlier, site.later))
        for name, (minutes, is_installed) in CONDITIONS.items():
            X = [*site.examples, ((heard if is_installed else site.earlier)[: minutes * 60 * RATE], RATE)]
            for seed in options.seeds:
                detector = av.EventDetector(false_alarms_per_hour=BUDGET, random_state=seed, progress=False)
                detector.fit(X, [site.sound] * len(site.examples) + ["background"])
                results[name].append(watch(detector, later, site.truth))
                print(names[-1], name, *figures(results[name][-1:]), sep="; ", file=sys.stderr, flush=True)
    report(results, names)
    draw_reliability(results, options.diagram)


if __name__ == "__main__":
    main()
