"""Measure the event F-score of EventDetector and its peers on public data, and print the tables of docs/accuracy.md.

Suites whose names end in "-tuned" hold sounds that were in view while the detector's defaults were chosen.
The CRNN needs PyTorch. A line for each fit goes to standard error.
"""

import argparse
import sys
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import tasks
from corpus import percent, print_table, seconds
from sklearn.pipeline import make_pipeline

import audioverify as av
from audioverify import metrics

SYSTEMS = {"detector": "`EventDetector`", "crnn": "CRNN", "correlation": "Cross-correlation", "gaussian": "Gaussian"}
LEARNERS = ("detector", "crnn", "gaussian")
SUITES = {
    "real": (partial(tasks.real, sounds=tasks.REAL), SYSTEMS),
    "real-tuned": (partial(tasks.real, sounds=tasks.TUNED_REAL), SYSTEMS),
    "others": (partial(tasks.others, pairs=tasks.OTHERS), LEARNERS),
    "others-tuned": (partial(tasks.others, pairs=tasks.TUNED_OTHERS), LEARNERS),
    "alone": (tasks.alone, LEARNERS),
    "overlap": (tasks.overlap, LEARNERS),
    "loose": (tasks.loose, ["detector"]),
    "formats": (tasks.formats, ["detector"]),
    "no-background": (partial(tasks.alone, pairs=tasks.ALONE[:2], with_background=False), ["detector"]),
}
SWEPT = ("real", "real-tuned", "others", "others-tuned")
COSTS = (0.01, 0.1, 0.4, 1.6, 4.6)
BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, np.inf)


def build(system, task, options):
    settings = {"n_steps": options.n_steps, "random_state": options.seed}
    if system == "detector":
        return av.EventDetector(progress=False, **settings)
    if system == "gaussian":
        n_classes = len({event.label for events in task.test[1] for event in events})
        scorer = av.TwoClassGMMVerifier if n_classes == 1 else av.HierarchicalAED
        return make_pipeline(av.MFCCTransformer(), scorer(random_state=options.seed), av.HangoverSmoother())
    import peers  # so that the other systems run without PyTorch

    return peers.CRNN(**settings) if system == "crnn" else peers.CrossCorrelation()


def scores(task, found):
    return metrics.event_scores(task.test[1], found, **task.matching)


def at_least(found, score):
    return [[event for event in events if event.score >= score] for events in found]


def at_best_threshold(task, found):
    candidates = (at_least(found, threshold) for threshold in np.arange(0.1, 1, 0.01))
    return max(candidates, key=lambda kept: scores(task, kept).f_score)


def figures(task, found):
    """The F-score and, if other sounds are timed, the share of them that a detection touches."""
    if task.others is None:
        return [scores(task, found).f_score]
    fired = [
        any(event.onset < other.offset and other.onset < event.offset for event in events)
        for others, events in zip(task.others, found, strict=True)
        for other in others
    ]
    return [scores(task, found).f_score, np.mean(fired)]


def cell(values):
    return " ".join([percent(values[0]), *(f"({percent(share)})" for share in values[1:])])


def sweep(detector, task):
    """The detections at each cost. The network runs once."""
    probabilities = detector.score_samples(task.test[0])
    return [detector.set_operating_point(event_cost=cost).pipeline_[-1].predict(probabilities) for cost in COSTS]


def cost_figures(task, found):
    X, y = task.test
    counts = scores(task, found)
    return counts.recall, counts.f_score, metrics.false_alarms_per_hour(y, found, durations=list(map(seconds, X)))


def bin_counts(task, found):
    """For each bin of scores: the detections, the sum of their scores, and the matches that they add to higher ones."""
    values = np.array([event.score for events in found for event in events])
    above = [scores(task, at_least(found, edge)) for edge in BINS]
    for (low, high), (more, fewer) in zip(pairwise(BINS), pairwise(above), strict=True):
        count, own = more.n_detected - fewer.n_detected, values[(low <= values) & (values < high)]
        yield count, count * own.mean() if count else 0, more.n_matched - fewer.n_matched


def print_sweep(suite, by_cost, by_bin):
    print_table(
        f"`{suite}`: `EventDetector` by cost, as means over the tasks:",
        ["`event_cost`", "Recall in %", "F in %", "False alarms an hour"],
        [
            [cost, percent(recall), percent(f_score), f"{alarms:,.0f}"]
            for cost, (recall, f_score, alarms) in zip(COSTS, np.mean(by_cost, axis=0), strict=True)
        ],
    )
    print_table(
        f"`{suite}`: `EventDetector`'s scores at a cost of {COSTS[0]}, over all the tasks:",
        ["Score", "Detections", "Mean score in %", "Right in %"],
        [
            [f"{low} to {min(high, 1)}", f"{count:,.0f}", percent(total / count), percent(right / count)]
            for (low, high), (count, total, right) in zip(pairwise(BINS), np.sum(by_bin, axis=0), strict=True)
            if count
        ],
    )


def run_suite(suite, options):
    """Print the suite's tables, and give each system's mean as a cell."""
    make_tasks, entrants = SUITES[suite]
    results = {system: [] for system in options.system if system in entrants}
    if not results:
        return {}
    rows, by_cost, by_bin, models, taught = [], [], [], {}, None
    for task in make_tasks(options.corpus):
        for system, own in results.items():
            start = time.perf_counter()
            if task.train is not taught:
                models[system] = build(system, task, options).fit(*task.train)
            found = models[system].predict(task.test[0])
            own.append(figures(task, at_best_threshold(task, found) if system == "correlation" else found))
            if system == "detector" and suite in SWEPT:
                swept = sweep(models[system], task)
                by_cost.append([cost_figures(task, found) for found in swept])
                by_bin.append(list(bin_counts(task, swept[0])))
            took = time.perf_counter() - start
            print(f"{suite}, {task.name}, {system}: {cell(own[-1])} in {took:.0f} s", file=sys.stderr, flush=True)
        taught = task.train
        rows.append([task.name, sum(map(len, task.test[1])), *(cell(own[-1]) for own in results.values())])

    means = {system: cell(np.mean(own, axis=0)) for system, own in results.items()}
    if suite in ("loose", "formats"):  # their rows are to be compared, not averaged
        means = {}
    else:
        rows.append(["**Mean**", "", *means.values()])
    brackets = ", and in brackets the other sounds that fire" if task.others else ""
    print_table(f"`{suite}`: event F in %{brackets}:", ["Task", "Events", *map(SYSTEMS.get, results)], rows)
    if by_cost:
        print_sweep(suite, by_cost, by_bin)
    return means


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds field/, office/, esc10/ and babble/")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; by default all")
    parser.add_argument("--system", nargs="+", choices=SYSTEMS, default=list(SYSTEMS), help="by default all")
    parser.add_argument("--seed", type=int, default=0, help="of the models; the data stays the same")
    parser.add_argument("--n-steps", type=int, help="fewer training steps than usual, for a trial run")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {', '.join(sorted(unknown))}; choose from {', '.join(SUITES)}.")
    means = {suite: run_suite(suite, options) for suite in options.suites or SUITES}
    print_table(
        "Mean event F in %, and in brackets the other sounds that fire:",
        ["Suite", *map(SYSTEMS.get, options.system)],
        [[suite, *(own.get(system, "") for system in options.system)] for suite, own in means.items() if own],
    )


if __name__ == "__main__":
    main()
