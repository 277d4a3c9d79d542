import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import Event, Frames
from audioverify.features import Batch
from audioverify.labels import ABSENT, PRESENT, UNKNOWN, Annotation, assign_folds, check_targets


def segments_of(events, duration=10.0):
    targets = check_targets([events], 1)
    return [(onset, offset, targets.classes[code]) for onset, offset, code in targets.segments(0, duration)]


def test_unsorted_and_overlapping_events_leave_the_rest_as_background():
    assert segments_of([(5, 6, "b"), (1, 4, "a"), (2, 3, "b")]) == [
        (0, 1, "background"),
        (1, 4, "a"),
        (2, 3, "b"),
        (4, 5, "background"),
        (5, 6, "b"),
        (6, 10, "background"),
    ]


def test_an_event_of_no_length_gets_the_frame_that_owns_its_time():
    frames = Frames.from_hop(np.arange(10.0)[:, None], 0.1)
    segments = Batch([frames], is_table=False).segments(check_targets([[(0.52, 0.52, "click")]], 1))
    assert segments.where(segments.codes == 1).sequences.values.tolist() == [[5.0]]


def test_rounding_past_the_end_is_clipped():
    assert segments_of([(9, 10.04, "a")])[-1] == (9, 10, "a")


def test_a_data_frame_is_a_list_of_events():
    table = pd.DataFrame({"Label": ["a"], "Start (s)": [1.0], "End (s)": [2.0]})
    assert segments_of(table) == segments_of([(1, 2, "a")])


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([(1, 2, "a"), (9, 12, "a")], r"y\[0\], event 1: it ends at 12 s, but the recording lasts 10 s"),
        ([(3, 2, "a")], r"y\[0\], event 0: its offset is before its onset"),
        ([(1, 2)], r"expected \(onset, offset, label\)"),
    ],
)
def test_bad_events_are_named(events, message):
    with pytest.raises(ValueError, match=message):
        segments_of(events)


@pytest.mark.parametrize(
    ("y", "background", "expected"),
    [
        (["alarm", "Background"], None, "Background"),
        (["alarm", "quiet"], "quiet", "quiet"),
        (["alarm", [(0, 1, "alarm")]], None, "background"),
        ([0, [(0, 1, 1)]], None, 0),
        ([[], [(0, 1, 0)]], None, "background"),
        ([0, -1], None, 0),
        ([0, 2], None, 0),
        ([1, -1], None, None),
        (["noise", "cough"], None, None),
        (["dog", []], None, "background"),
        (["cat", {"dog", "rooster"}], None, None),
        ([set(), {"dog", "rooster"}], None, "background"),
        ([0, {1, 2}], None, 0),
        (["noise", [(0, 1, "cough")]], "noise", "noise"),
        (["dog", [(0, 1, "cough")]], "background", "background"),
    ],
)
def test_the_background_class(y, background, expected):
    assert check_targets(y, 2, background).background_label == expected


@pytest.mark.parametrize("y", [["noise", [(0, 1, "cough")]], [0, 1, []], [0, 1, Annotation([(0, 1, 2)])]])
def test_a_label_that_could_be_a_sound_or_the_background_is_refused(y):
    with pytest.raises(ValueError, match="could be a sound to find or the background"):
        check_targets(y, len(y))


@pytest.mark.parametrize(
    ("y", "background", "message"),
    [
        ([(0.0, 1.0, "a"), (2.0, 3.0, "a")], None, "Wrap it in a list"),
        (["a", np.nan], None, r"y\[1\] is missing"),
        (["a", 0], None, "mixes strings and numbers"),
        ({"a": 1, "b": 2}, None, "must be a list"),
        ([["a", "b"], "a"], None, "several labels as a set"),
        (Annotation([(0, 1, "a")] * 2), None, "Wrap one in a list"),
        (["a"], None, "2 and 1"),
        (["a", "b"], "c", "'c' is not among"),
        (["background", "BACKGROUND"], None, "several ways"),
    ],
)
def test_bad_targets_are_refused(y, background, message):
    with pytest.raises(ValueError, match=message):
        check_targets(y, 2, background)


spans = st.tuples(st.integers(0, 19), st.integers(1, 8)).map(lambda span: (span[0], min(20, sum(span))))


@given(st.lists(st.tuples(spans, st.sampled_from("ab")), max_size=5), st.none() | st.lists(spans, max_size=3))
def test_tracks_follow_the_definition(marks, reviewed):
    targets = check_targets([Annotation([(*span, label) for span, label in marks], reviewed), {"a", "b"}], 2)
    for second, row in enumerate(targets.tracks(0, np.arange(21.0)).tolist()):
        heard = {label for (onset, offset), label in marks if onset <= second < offset}
        rest = ABSENT if reviewed is None or any(start <= second < end for start, end in reviewed) else UNKNOWN
        quiet = ABSENT if heard else PRESENT if rest == ABSENT else UNKNOWN
        assert row == [PRESENT if "a" in heard else rest, PRESENT if "b" in heard else rest, quiet]


def test_tracks_of_labels_without_times():
    targets = check_targets(pd.Series(["a", {"a", "b"}, "background", set()]), 4)
    assert [targets.tracks(index, np.arange(2.0))[0].tolist() for index in range(4)] == [
        [UNKNOWN, ABSENT, UNKNOWN],
        [UNKNOWN, UNKNOWN, UNKNOWN],
        [ABSENT, ABSENT, PRESENT],
        [ABSENT, ABSENT, PRESENT],
    ]


def test_an_event_labelled_background_is_reviewed_time():
    marks = Annotation([(1, 2, "a"), (7, 8, "background")], reviewed=[(2, 3)])
    assert segments_of(marks) == [(1, 2, "a"), (2, 3, "background"), (7, 8, "background")]


def test_a_data_frame_keeps_its_unknown_time():
    table = pd.DataFrame({"Audiofilename": "a.wav", "Starttime": [1, 5], "Endtime": [2, 6], "FROG": ["POS", "UNK"]})
    expected = [(0, 1, "background"), (1, 2, "FROG"), (2, 5, "background"), (6, 10, "background")]
    assert segments_of(table) == expected
    assert segments_of(Annotation(table, reviewed=[(0, 6)])) == expected[:3]


def test_marks_that_merge_keep_both_bands():
    marks = [Event(1, 3, "a", band=(100, 200)), Event(2, 3, "a", band=(150, 400))]
    (event,) = check_targets([marks], 1).annotation(0, 10)
    assert (event[:2], event.band) == ((1, 3), (100, 400))


@pytest.mark.parametrize("reviewed", [[(3, 2)], [(0, np.nan)], [(0, 1, 2)], "all", 5])
def test_bad_reviewed_spans_are_refused(reviewed):
    with pytest.raises(ValueError, match="reviewed"):
        Annotation([], reviewed)


def test_shared_frames_teach_only_a_class_that_has_no_others():
    frames = Frames.from_hop(np.arange(10.0)[:, None], 1)
    y = [[(0, 3, "a"), (2, 7, "b"), (4, 5, "c")], {"a", "b"}]
    segments = Batch([frames] * 2, is_table=False).segments(check_targets(y, 2))
    by_class = [segments.where(segments.codes == code).sequences.values.ravel().tolist() for code in range(4)]
    assert by_class == [[0, 1], [3, 5, 6], [7, 8, 9], [4]]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), min_size=1, max_size=20))
def test_folds_keep_groups_whole_and_leave_every_class_to_train_on(examples):
    classes, groups = np.transpose(examples)
    folds = assign_folds(classes, 3, groups)
    if folds is None:
        folds = assign_folds(classes, 3, groups, range(len(classes)))
        assert (folds is None) == (np.unique(classes, return_counts=True)[1].min() == 1)
    else:
        assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert folds is None or all(set(classes[folds != fold]) == set(classes) for fold in folds)
