import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import DurationDecoder, Frames, HangoverSmoother

LABELS = ["background", "a", "b"]


def scores_of(values):
    return Frames.from_hop(values, 0.01, columns=LABELS[: np.shape(values)[1]], background="background")


def in_frames(events):
    return [(round(onset * 100), round(offset * 100), label) for onset, offset, label, _ in events]


def naive_hangover(decisions, gap, length):
    events = []
    for code in (1, 2):
        frames = np.flatnonzero(np.equal(decisions, code))
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > max(gap, 1)) + 1)
        events += [(run[0], run[-1] + 1, LABELS[code]) for run in runs if len(run) and run[-1] + 1 - run[0] >= length]
    return sorted(events)


decisions = st.lists(st.tuples(st.integers(0, 2), st.integers(1, 6)), min_size=1, max_size=30).map(
    lambda runs: np.repeat(*np.transpose(runs))
)


@given(decisions=decisions, gap=st.integers(0, 5), length=st.integers(0, 7), size=st.integers(1, 20))
def test_join_then_drop_in_one_block_or_many(decisions, gap, length, size):
    scores, smoother = scores_of(np.eye(3)[decisions]), HangoverSmoother(min_gap=gap / 100, min_duration=length / 100)
    (events,) = smoother.predict([scores])
    assert in_frames(events) == naive_hangover(decisions, gap, length)
    stream = smoother.event_processor(0.01)
    blocks = [stream.push(scores[first : first + size], False) for first in range(0, len(scores), size)]
    assert [*itertools.chain(*blocks), *stream.push(scores[:0], True)] == events


@given(decisions=decisions)
def test_the_defaults_are_three_and_five_hops(decisions):
    assert in_frames(HangoverSmoother().predict([scores_of(np.eye(3)[decisions])])[0]) == naive_hangover(
        decisions, 3, 5
    )


def test_a_decoders_starts_part_events_unless_a_gap_is_given():
    scores = replace(scores_of([[0, 1]] * 12), starts=np.arange(12) % 6 == 0)
    assert in_frames(HangoverSmoother().predict([scores])[0]) == [(0, 6, "a"), (6, 12, "a")]
    assert in_frames(HangoverSmoother(min_gap=0.03).predict([scores])[0]) == [(0, 12, "a")]


@given(seed=st.integers(0, 999), length=st.integers(1, 4), gap=st.integers(1, 4))
def test_the_duration_decoder_finds_the_best_of_all_lawful_segmentations(seed, length, gap):
    margins, cost = np.random.default_rng(seed).normal(0.3, 2, 10), 1.0

    def events_of(marks):
        return list(np.flatnonzero(np.diff([0, *marks, 0])).reshape(-1, 2))

    def worth(events):
        is_lawful = all(b - a >= length for a, b in events) and all(
            c - b >= gap for (_, b), (c, _) in itertools.pairwise(events)
        )
        return sum(margins[a:b].sum() - cost for a, b in events) if is_lawful else -np.inf

    best = max(map(events_of, itertools.product((0, 1), repeat=10)), key=worth)
    decoder = DurationDecoder(min_duration=length / 100, min_gap=gap / 100, event_cost=cost / 100)
    assert in_frames(decoder.predict([scores_of(np.column_stack([np.zeros(10), margins]))])[0]) == [
        (*e, "a") for e in best
    ]


@pytest.mark.parametrize("step", [HangoverSmoother(), DurationDecoder()], ids=repr)
def test_digital_silence_is_background(step):
    scores = replace(scores_of([[0, 9]] * 200), silent=np.arange(200) >= 100)
    assert in_frames(step.predict([scores])[0]) == [(0, 100, "a")]


@pytest.mark.parametrize("step", [HangoverSmoother(), DurationDecoder()], ids=repr)
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([scores_of(np.full((9, 2), np.nan))], "NaN"),
        (np.zeros((9, 2)), "Plain arrays have no times"),
        ([Frames.from_hop(np.zeros((9, 2)), None)], "Events need times"),
        ([Frames.from_hop(np.zeros((9, 2)), 0.01)], "background="),
        (scores_of(np.zeros((9, 2))), "Wrap it in a list"),
    ],
)
def test_what_is_not_timed_scores_is_refused(step, X, message):
    with pytest.raises(ValueError, match=message):
        step.predict(X)


def test_an_event_goes_on_through_a_dropout():
    scores = replace(scores_of([[0, 9]] * 300), silent=np.arange(300) % 15 == 7)
    assert in_frames(DurationDecoder().predict([scores])[0]) == [(0, 300, "a")]
