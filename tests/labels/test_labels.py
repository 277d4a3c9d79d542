import numpy as np
import pandas as pd
import pytest

from audioverify import Frames
from audioverify.base import Batch
from audioverify.labels import check_targets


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
    ],
)
def test_the_background_class(y, background, expected):
    targets = check_targets(y, 2, background)
    assert targets.classes[targets.background] == expected


@pytest.mark.parametrize(
    ("y", "background", "message"),
    [
        ([(0.0, 1.0, "a"), (2.0, 3.0, "a")], None, "Wrap it in a list"),
        (["a", np.nan], None, r"y\[1\] is missing"),
        (["a", 0], None, "mixes strings and numbers"),
        ({"a": 1, "b": 2}, None, "must be a list"),
        (["a"], None, "2 and 1"),
        (["a", "b"], "c", "'c' is not among"),
        (["background", "BACKGROUND"], None, "several ways"),
    ],
)
def test_bad_targets_are_refused(y, background, message):
    with pytest.raises(ValueError, match=message):
        check_targets(y, 2, background)
