import tracemalloc
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify.metrics import clear_scores, detection_report, event_scores, false_alarms_per_hour, segment_scores

METRICS = [event_scores, segment_scores, clear_scores]
TRUE = [(1.0, 2.0, "knock"), (5.0, 6.0, "cough")]
FOUND = [(1.1, 2.0, "knock"), (8.0, 9.0, "knock")]

events = st.builds(
    lambda onset, length, label: (onset / 2, (onset + length) / 2, label),
    st.integers(0, 12),
    st.integers(0, 6),
    st.sampled_from(["kn", "co", "sp"]),
)
recordings = st.lists(st.tuples(st.lists(events, max_size=8), st.lists(events, max_size=8)), min_size=1, max_size=3)


def centres_match(a, b):
    return a[2] == b[2] and (a[0] < (b[0] + b[1]) / 2 < a[1] or b[0] < (a[0] + a[1]) / 2 < b[1])


@given(recordings)
def test_clear_follows_its_definition(pairs):
    found, right, errors, total = [], [], 0, 0
    for pair in [*pairs, ([(0, 1, "kn")], [(0, 1, "kn")])]:
        true, detected = ([event for event in side if event[2] != "sp"] for side in pair)
        found += [any(centres_match(a, b) for b in detected) for a in true]
        right += [any(centres_match(a, b) for a in true) for b in detected]
        for start, end in pairwise(sorted({edge for event in true + detected for edge in event[:2]})):
            a, b = ({label for on, off, label in side if on <= start and end <= off} for side in (true, detected))
            errors += (end - start) * (max(len(a), len(b)) - len(a & b))
            total += (end - start) * len(a)
    precision, recall = np.mean(right), np.mean(found)
    scores = clear_scores(*zip(*pairs, ([(0, 1, "kn")], [(0, 1, "kn")]), strict=True))
    assert scores == pytest.approx((2 / (1 / precision + 1 / recall), precision, recall, errors / total))


def test_clear_ignores_what_it_is_told_to():
    true, found = [(0, 1, "kn"), (2, 3, "sp")], [(0, 1, "kn"), (4, 5, "un")]
    assert clear_scores(true, found).accuracy == 1
    assert clear_scores(true, found, ignore=()).accuracy == 0.5
    assert clear_scores(true, found, ignore="un")[1:3] == (1, 0.5)


@given(recordings)
def test_false_alarms_follow_their_definition(pairs):
    count = sum(
        not any(a[2] == b[2] and a[0] <= b[1] and b[0] <= a[1] for a in true) for true, found in pairs for b in found
    )
    assert false_alarms_per_hour(*zip(*pairs, strict=True), durations=900) == pytest.approx(4 * count / len(pairs))


def test_the_matching_is_the_best_and_not_the_first():
    true, found = [(1.0, 2.0, "a"), (0.8, 2.0, "a")], [(0.9, 2.0, "a"), (1.15, 2.0, "a")]
    assert event_scores(true, found).n_matched == 2


def largest_matching(pairs):
    """By trying every way."""
    if not pairs:
        return 0
    (i, j), *rest = pairs
    return max(largest_matching(rest), 1 + largest_matching([(a, b) for a, b in rest if a != i and b != j]))


@given(recordings, st.sampled_from([0.25, 0.5, 1]))
def test_matching_by_overlap_follows_its_definition(pairs, iou):
    def agree(a, b):
        return a[2] == b[2] and min(a[1], b[1]) - max(a[0], b[0]) >= iou * (max(a[1], b[1]) - min(a[0], b[0]))

    expected = sum(
        largest_matching([(i, j) for i, a in enumerate(true) for j, b in enumerate(found) if agree(a, b)])
        for true, found in pairs
    )
    assert event_scores(*zip(*pairs, strict=True), iou=iou).n_matched == expected


def test_events_of_different_recordings_do_not_match():
    assert [metric([TRUE, []], [[], TRUE]).recall for metric in METRICS] == [0, 0, 0]


@pytest.mark.parametrize("metric", METRICS)
def test_empty_sides_have_defined_scores(metric):
    def figures(true, found):
        scores = metric([true], [found])
        return scores.precision, scores.recall, scores.error_rate

    assert figures([], []) == (1, 1, 0)
    assert figures(TRUE, []) == (0, 0, 1)
    assert figures([], TRUE) == (0, 0, 2)


def test_macro_f_weighs_classes_equally():
    assert event_scores(TRUE, FOUND).macro_f_score == pytest.approx((0 + 2 / 3) / 2)
    assert event_scores([], []).macro_f_score == 1


@pytest.mark.parametrize("metric", METRICS)
def test_all_forms_of_input_agree(metric):
    expected = metric([TRUE], [FOUND])
    table = pd.DataFrame(TRUE, columns=["Start", "End", "Class"])
    ragged = np.empty(1, object)
    ragged[0] = FOUND
    assert metric(TRUE, FOUND) == metric(TRUE, ragged) == metric(table, FOUND) == metric([table], ragged) == expected
    assert metric({"a": TRUE, "b": []}, {"a": FOUND}) == expected
    assert metric(TRUE, []) == metric([TRUE], [[]])


def test_events_of_the_background_are_no_events():
    assert event_scores([*TRUE, (2, 5, "background")], TRUE).f_score == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: event_scores([TRUE, TRUE], [FOUND]), "one item per recording each, got 2 and 1"),
        (lambda: event_scores([TRUE], ["knock"]), r"y_pred\[0\] labels a whole recording.*durations="),
        (lambda: event_scores("dog", [FOUND]), "y_true must hold"),
        (lambda: event_scores([TRUE], [[(2, 1, "a")]]), r"y_pred\[0\], event 0: its offset is before"),
        (lambda: event_scores({"a": TRUE}, {"b": FOUND}), "y_true lacks, such as 'b'"),
        (lambda: event_scores({"a": TRUE}, [FOUND]), "must both be"),
        (lambda: event_scores(TRUE, FOUND, collar=-1), "collar"),
        (lambda: event_scores(TRUE, FOUND, iou=30), "iou"),
        (lambda: false_alarms_per_hour([TRUE, []], [[], []], durations=[9, None]), "every recording"),
        (lambda: event_scores(TRUE, FOUND, durations=[1, 2]), "got 2 for 1"),
        (lambda: event_scores(TRUE, FOUND, durations=np.nan), "duration must be"),
        (lambda: segment_scores(TRUE, FOUND, segment_length=0), "segment_length"),
        (lambda: false_alarms_per_hour(TRUE, FOUND, durations=0), "more than 0"),
    ],
)
def test_bad_arguments_get_a_message(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_report_follows_its_options():
    late = [(1.4, 9.0, "knock")]
    lines = detection_report(TRUE, late, collar=0.5, offsets=False, segment_length=10, digits=3).splitlines()
    assert lines[4].split() == ["overall", "1.000", "0.500", "0.667", "0.500", "0.667", "2", "1"]
    assert lines[-1] == "Events match by onset, with a collar of 0.5 s. Segments are 10 s long."
    assert "intersection over union of at least 0.3" in detection_report(TRUE, late, iou=0.3)
    assert "overall" in detection_report([], [])


def crowd(n):
    """Events 0.15 s apart, so that each has several candidates, and an endless one."""
    return [(0.15 * index, 0.15 * index + 0.1, "a") for index in range(n)] + [(0.0, 1e12, "a")]


@pytest.mark.parametrize("metric", METRICS)
def test_memory_is_not_quadratic(metric):
    many = crowd(5_000)
    tracemalloc.start()
    assert metric(many, many).recall == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # one byte for each pair would be 25 MB
