"""Labelled clips, the background, unknown time and tables of many recordings, in every metric."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import metrics
from audioverify.labels import Annotation


def figures(y_true, y_pred, durations=60, **options):
    """Every figure of merit that is 1 for a perfect detector."""
    options["durations"] = durations
    return [
        metrics.event_scores(y_true, y_pred, **options).f_score,
        metrics.event_scores(y_true, y_pred, iou=0.3, **options).f_score,
        metrics.segment_scores(y_true, y_pred, **options).f_score,
        metrics.clear_scores(y_true, y_pred, **options).accuracy,
        1 - metrics.clear_scores(y_true, y_pred, **options).error_rate,
        1 - metrics.false_alarms_per_hour(y_true, y_pred, **options),
        metrics.average_precision(y_true, y_pred, **options),
        metrics.psds(y_true, y_pred, **options),
        metrics.recall_curve(y_true, y_pred, **options).recall[-1],
    ]


PERFECT = [1] * 9


def test_a_clip_is_found_wherever_and_however_often_its_sound_is_detected():
    y_true = ["dog", {"dog", "hen"}, "Background", set()]
    y_pred = [[(31, 31.2, "dog", 0.5), (40, 41, "dog", 0.9)], [(9, 10, "hen", 0.7), (50, 51, "dog", 0.8)], [], []]
    assert figures(y_true, y_pred) == PERFECT
    overall = metrics.detection_report(y_true, y_pred).splitlines()[4]
    assert overall.split() == ["overall", "1.00", "1.00", "1.00", "0.00", "1.00", "3", "3"]


def test_other_classes_in_a_clip_are_false_alarms():
    y_true, y_pred = [{"dog", "hen"}, "background"], [[(3, 4, "dog"), (5, 6, "cat"), (8, 9, "cat")], [(0, 1, "dog")]]
    scores = metrics.event_scores(y_true, y_pred)
    assert (scores.n_true, scores.n_detected, scores.n_matched, scores.n_substituted) == (2, 4, 1, 1)
    assert metrics.false_alarms_per_hour(y_true, y_pred, durations=1800) == 3
    assert metrics.event_scores(["dog"], [[(1, 2, "cat")]]).f_score == 0


def test_a_clip_has_the_best_score_of_its_sound():
    y_pred = [[(1, 2, "dog", -3), (3, 4, "dog", -1)], [(1, 2, "dog", -2)]]
    assert metrics.recall_curve(["dog", "background"], y_pred, durations=5).thresholds.tolist() == [np.inf, -1, -2]


def test_predicted_labels_are_scored_like_detections():
    scores = metrics.event_scores(["dog", "hen", "background"], [{"dog", "hen"}, "hen", "background"])
    assert (scores.n_true, scores.n_detected, scores.n_matched) == (2, 3, 2)


@pytest.mark.parametrize(
    ("y_true", "sound"),
    [
        ([0, 2], 2),
        (np.array([0, -1]), -1),
        ([False, True], True),
        ([0, [(1, 2, "dog")]], "dog"),
        ([0, [(1, 2, 1)]], 1),
        ([[], [(1, 2, 0)]], 0),
    ],
)
def test_the_background_is_found_as_the_estimators_find_it(y_true, sound):
    assert figures(y_true, [[], [(1, 2, sound, 0.9)]]) == PERFECT


@pytest.mark.parametrize("y_true", [["noise", "cough"], [2, 1], [1, -1], ["noise", [(1, 2, "cough")]]])
def test_a_label_that_may_be_the_background_is_not_counted_as_a_miss(y_true):
    y_pred = [[], [(1, 2, "cough" if y_true[0] == "noise" else y_true[1], 0.9)]]
    with pytest.raises(ValueError, match=f"background={y_true[0]!r}"):
        metrics.event_scores(y_true, y_pred)
    assert figures(y_true, y_pred, background=y_true[0]) == PERFECT
    assert metrics.event_scores(y_true, y_pred, background="background").recall == 0.5


def test_labels_that_are_detected_are_sounds():
    assert figures([0, 1, 2], [[(1, 2, label, 0.9)] for label in range(3)]) == PERFECT


def test_nothing_is_counted_in_unknown_time():
    truth = Annotation([(1, 2, "owl"), (40, 41, "owl")], reviewed=[(0, 10)])
    found = [(1, 2, "owl", 0.5), (40, 41, "owl", 0.6), (10, 12, "owl", 0.9), (40, 41, "fox", 0.9)]
    assert figures([truth], [found]) == figures(truth, found) == PERFECT
    assert metrics.event_scores(truth, found[:1]).recall == 0.5
    assert metrics.event_scores(truth, found).macro_f_score == 1
    assert "fox" not in metrics.detection_report(truth, found)


def test_false_alarms_are_per_reviewed_hour():
    truth = Annotation([(1500, 1800, "background")], reviewed=[(0, 600), (2700, np.inf)])
    found = [(time, time + 1, "owl") for time in (10, 700, 1600, 2000, 3000)]
    assert metrics.false_alarms_per_hour(truth, found, durations=3600) == 6
    assert metrics.false_alarms_per_hour(Annotation([], []), found, durations=3600) == 0


def test_a_detection_across_the_edge_belongs_where_its_middle_is():
    truth = Annotation([(9.5, 10, "owl")], reviewed=[(0, 10)])
    assert metrics.event_scores(truth, [(6, 12, "owl"), (8, 14, "owl")]).n_detected == 1
    assert metrics.event_scores(truth, [(9.5, 14, "owl")], offsets=False).f_score == 1
    assert metrics.segment_scores(truth, [(8, 14, "owl")]).n_detected == 2


events = st.builds(
    lambda onset, length, label, score: (onset / 2, (onset + length) / 2, label, score),
    *(st.integers(0, 14), st.integers(0, 6), st.sampled_from("ab"), st.integers(0, 3)),
)


@given(st.lists(events, min_size=1, max_size=6), st.lists(events, max_size=6), st.lists(events, max_size=6))
def test_an_unreviewed_rest_is_as_if_cut_off(true, found, later):
    later = [(onset + 11, offset + 11, label, score) for onset, offset, label, score in later]
    expected = figures([true], [found], durations=10)
    assert figures([Annotation(true)], [Annotation(found)], durations=10) == expected
    assert figures([Annotation(true, [(0, 10)])], [found + later]) == pytest.approx(expected)


def table(by_name):
    rows = [(str(name), *event) for name, events in by_name.items() for event in events]
    columns = ["filename", "onset", "offset", "event_label", "score"]
    return pd.DataFrame(rows, columns=columns[: len(rows[0]) if rows else 4])


TRUE = {"one.wav": [(1, 2, "owl")], "two.wav": [(5, 6, "owl"), (8, 9, "fox")]}
FOUND = {"two.wav": [(1, 2, "owl", 0.9), (8, 9, "fox", 0.5)], "one.wav": [(1, 2, "owl", 0.7)]}


def test_tables_of_many_recordings_are_paired_by_name():
    expected = figures(list(TRUE.values()), [FOUND[name] for name in TRUE], durations=[60, 90])
    by_path = {Path("data", name): events for name, events in FOUND.items()}
    seconds = {"two.wav": 90, "one.wav": 60}
    assert figures(table(TRUE), table(FOUND), seconds) == expected
    assert figures(table(TRUE), by_path, pd.Series(seconds)) == expected
    assert figures(TRUE, table(by_path), [60, 90]) == expected
    assert metrics.event_scores(table(TRUE), table({})) == metrics.event_scores(TRUE, {})
    assert metrics.event_scores(table({}), table({})).f_score == 1
    assert metrics.event_scores(table({"one.wav": TRUE["one.wav"]}), FOUND["one.wav"]).f_score == 1


def test_durations_list_the_recordings_for_which_a_table_has_no_row():
    found = {"quiet.wav": [(1, 2, "owl")]}
    with pytest.raises(ValueError, match="list it in a dict of durations"):
        metrics.event_scores(table(TRUE), found)
    durations = dict.fromkeys([*TRUE, "quiet.wav", "still.wav"], 900)
    assert metrics.false_alarms_per_hour(table(TRUE), found, durations=durations) == 1


def test_a_table_may_label_clips_or_mark_unknown_time():
    clips = pd.DataFrame({"filename": ["one.wav", "two.wav", "two.wav"], "label": ["owl", "owl", "fox"]})
    assert figures(clips, FOUND) == PERFECT
    few_shot = pd.DataFrame({"Audiofilename": "a.wav", "Starttime": [1, 5], "Endtime": [2, 6], "OWL": ["POS", "UNK"]})
    assert figures(few_shot, {"a.wav": [(1, 2, "OWL", 0.5), (5, 6, "OWL", 0.9)]}) == PERFECT


@pytest.mark.parametrize(
    ("y_true", "y_pred", "durations", "message"),
    [
        (table(TRUE), list(FOUND.values()), 9, "must both be"),
        (table(TRUE), FOUND, [60, 90], "a dict by name"),
        (TRUE, {"east/one.wav": [], "west/one.wav": []}, 9, "y_true lacks"),
        ({"east/one.wav": [], "west/one.wav": []}, {"one.wav": []}, 9, "y_true lacks"),
        ({"east/one.wav": []}, {"west/one.wav": []}, 9, "y_true lacks"),
    ],
)
def test_recordings_are_never_paired_by_a_guess(y_true, y_pred, durations, message):
    with pytest.raises(ValueError, match=message):
        metrics.event_scores(y_true, y_pred, durations=durations)
