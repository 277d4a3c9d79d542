import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import Frames
from audioverify.decoding import LoopDecoder, StateChain


def chain(columns, cost):
    return StateChain(np.array(columns), np.full(len(columns), -0.2), np.full(len(columns), -1.7), cost)


CHAINS = [chain([0], 0), chain([1, 2], 2.0), chain([3, 4, 5], 0.5)]
CLASS_OF_STATE = np.array([0, 1, 1, 2, 2, 2])


def decoder(delay):
    return LoopDecoder(CHAINS, ("background", "a", "b"), 0, 0.01, delay)


def textbook_viterbi(emissions):
    moves = np.full((6, 6), -np.inf)
    moves[[1, 3, 4], [2, 4, 5]] = -1.7
    for first, cost in [(0, 0), (1, 2.0), (3, 0.5)]:
        moves[[0, 2, 5], first] = -1.7 - cost
    moves[range(6), range(6)] = -0.2
    best, pointers = moves[0] + emissions[0], []
    for row in emissions[1:]:
        pointers.append((best[:, None] + moves).argmax(axis=0))
        best = (best[:, None] + moves).max(axis=0) + row
    path = [max([0, 2, 5], key=best.__getitem__)]
    for row in reversed(pointers):
        path.insert(0, row[path[0]])
    return np.array(path)


@given(seed=st.integers(0, 999), n_frames=st.integers(1, 200))
def test_with_enough_lag_the_decisions_and_starts_are_the_viterbi_path(seed, n_frames):
    emissions = np.random.default_rng(seed).normal(0, 3, (n_frames, 6)).astype(np.float32)
    path, scores = textbook_viterbi(emissions), decoder(1.0).push(Frames.from_hop(emissions, 0.01), True)
    np.testing.assert_array_equal(scores.values.argmax(axis=1), CLASS_OF_STATE[path])
    np.testing.assert_array_equal(scores.starts, np.isin(path, [1, 3]) & (np.diff(path, prepend=0) != 0))


@given(cuts=st.lists(st.integers(0, 300), max_size=20), delay=st.sampled_from([0.01, 0.07, 0.5]))
def test_blocks_do_not_matter_and_the_delay_is_bounded(cuts, delay):
    rng = np.random.default_rng(len(cuts))
    frames = Frames.from_hop(rng.normal(0, 3, (300, 6)), 0.01, silent=rng.random(300) < 0.02)
    whole, stream, parts = decoder(delay).push(frames, True), decoder(delay), []
    for first, stop in zip([0, *sorted(cuts)], [*sorted(cuts), 300], strict=True):
        parts.append(stream.push(frames[first:stop], False))
        assert stop - sum(map(len, parts)) <= round(stream.delay / 0.01)
    joined = Frames.join([*parts, stream.push(frames[300:], True)])
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(joined, whole)
    np.testing.assert_array_equal(joined.starts, whole.starts)


def test_a_score_is_the_evidence_less_the_cost():
    emissions = np.column_stack([np.zeros(30), np.repeat([-9.0, 2.0, -9.0], 10)])
    loop = LoopDecoder([StateChain.free([0]), StateChain.free([1], 5)], ("background", "a"), 0, 0.1, 5)
    assert loop.push(Frames.from_hop(emissions, 0.1), True)[10, 1] == pytest.approx(2)  # a frame later costs its 2
    loop = LoopDecoder([StateChain.free([0]), StateChain.free([1], 25)], ("background", "a"), 0, 0.1, 5)
    assert loop.push(Frames.from_hop(emissions, 0.1), True)[15, 1] == pytest.approx(20 - 25)


def test_a_faint_event_is_found_though_it_takes_longer_than_the_lag_to_pay_its_cost():
    emissions = np.column_stack([np.zeros(1000), np.full(1000, 0.1)])
    loop = LoopDecoder([StateChain.free([0]), StateChain.free([1], 30)], ("background", "a"), 0, 0.01, 0.5)
    assert loop.push(Frames.from_hop(emissions, 0.01), True).values.argmax(axis=1)[300:].all()
