"""The metrics that try every score as a threshold."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from audioverify import Event
from audioverify.metrics import average_precision, event_scores, false_alarms_per_hour, psds, recall_curve

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from sed_scores_eval import intersection_based


def crowded_events(rng, count, span):
    rows = rng.integers(0, [span, 9, 2, 12], (count, 4)).tolist()
    return [Event(onset, onset + length, "ab"[code], score) for onset, length, code, score in rows]


def at_least(y_pred, threshold):
    return [[event for event in events if event.score >= threshold] for events in y_pred]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{"collar": 3, "offsets": False}, {"iou": 0.3}])
def test_average_precision_agrees_with_event_scores_at_every_threshold(seed, options):
    rng = np.random.default_rng(seed)
    y_true, y_pred = ([crowded_events(rng, count, 30) for _ in range(2)] for count in (25, 30))
    curves = [event_scores(y_true, at_least(y_pred, threshold), **options) for threshold in range(12, -1, -1)]
    expected = {}
    for label in "ab":
        precision, recall = np.array([(at.per_class[label].precision, at.per_class[label].recall) for at in curves]).T
        expected[label] = np.diff(recall) @ precision[1:]
    assert average_precision(y_true, y_pred, **options) == pytest.approx(np.mean(list(expected.values())))
    assert average_precision(y_true, y_pred, labels=["b"], **options) == pytest.approx(expected["b"])


def test_average_precision_of_clips_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 100)
    scores = rng.normal(labels).round(1)
    y_pred = [[(1, 2, 1, score)] for score in scores]
    assert average_precision(labels, y_pred) == pytest.approx(average_precision_score(labels, scores))


def test_recall_curve_agrees_with_counting_at_every_threshold():
    def touch(one, other):
        return one.label == other.label and one.onset <= other.offset and other.onset <= one.offset

    rng, durations = np.random.default_rng(0), [200, 300, 400]
    true, detected = ([crowded_events(rng, count, 100) for count in counts] for counts in ([12, 0, 8], [30, 3, 0]))
    curve = recall_curve(true, detected, durations=durations)
    assert len(curve.thresholds) > 8
    for alarms, recall, threshold in zip(*curve, strict=True):
        kept = at_least(detected, threshold)
        found = [any(touch(event, other) for other in kept[index]) for index in range(3) for event in true[index]]
        assert recall == pytest.approx(np.mean(found))
        assert alarms == pytest.approx(false_alarms_per_hour(true, kept, durations=durations))


def scene(rng, n_frames=600):
    """True events and noisy, broken detections on a grid of seconds, and the detections as a table of frame scores."""
    true, found, table = [], [], {"onset": np.arange(n_frames), "offset": np.arange(n_frames) + 1}
    for label in "abc":
        is_true = np.zeros(n_frames, bool)
        for onset in 20 * rng.choice(n_frames // 20, 4, replace=False):
            is_true[onset : onset + rng.integers(2, 14)] = True
        is_found = (np.roll(is_true, rng.integers(2)) & (rng.random(n_frames) < 0.85)) | (rng.random(n_frames) < 0.02)
        true += [(onset, offset, label) for onset, offset in runs(is_true)]
        table[label] = np.zeros(n_frames)
        for onset, offset in runs(is_found):
            table[label][onset:offset] = score = rng.integers(10, 100) + 30 * is_true[onset]
            found.append((onset, offset, label, score))
    # Columns of two types make pandas hand out a writable copy, which sed_scores_eval needs.
    return true, found, pd.DataFrame(table, dtype=float).astype({"a": np.float32})


def runs(marks):
    return np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [
        {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1},
        {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5, "alpha_st": 1},
        {"dtc_threshold": 0.5, "gtc_threshold": 0.8, "alpha_st": 0, "max_efpr": 30},
    ],
)
def test_psds_is_that_of_sed_scores_eval(seed, options):
    rng = np.random.default_rng(seed)
    scenes = zip(*(scene(rng) for _ in range(3)), strict=True)
    true, found, tables = (dict(zip("xyz", side, strict=True)) for side in scenes)
    durations = dict.fromkeys(true, 600.0)
    expected = intersection_based.psds(tables, true, durations, **options)[0]
    assert 0.05 < expected < 0.99
    assert psds(true, found, durations=durations, **options) == pytest.approx(expected)


def test_psds_counts_overlapping_time_once():
    true = [(0, 10, "owl")]
    assert psds(true, [(0, 4, "owl", 0.9), (1, 5, "owl", 0.8)], durations=60) == 0
    assert psds(true, [(0, 4, "owl", 0.9), (3, 7, "owl", 0.8)], durations=60) == 1
    assert psds(true * 2, [(0, 20, "owl", 0.9)], durations=60) == 0


@pytest.mark.parametrize("metric", [average_precision, psds])
def test_empty_sides_have_defined_scores(metric):
    some = [(1, 2, "owl", 0.5)]
    assert [metric([a], [b], durations=9) for a, b in (([], []), (some, []), ([], some))] == [1, 0, 0]
    assert metric([(1, 1, "owl")], [(1, 1, "owl", 0.5), (3, 4, "fox", 0.9)], durations=9) == 1


@pytest.mark.parametrize("metric", [average_precision, psds, recall_curve])
@pytest.mark.parametrize("score", [None, np.nan])
def test_a_detection_without_a_score_is_named(metric, score):
    with pytest.raises(ValueError, match=r"y_pred\['a.wav'\], event 1: its score"):
        metric({"a.wav": [(0, 1, "a")]}, {"a.wav": [(0, 1, "a", 1), (2, 3, "a", score)]}, durations=9)


def test_bad_options_are_named():
    with pytest.raises(ValueError, match="gtc_threshold"):
        psds([], [], durations=9, gtc_threshold=70)
    with pytest.raises(ValueError, match=r"labels must list some of the classes with true events, \['owl'\]"):
        average_precision([(1, 2, "owl")], [], labels="owl")
