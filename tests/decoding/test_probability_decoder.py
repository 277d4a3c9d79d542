from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from audioverify import Frames, ProbabilityDecoder

HOP = 0.02


def probabilities(*curves):
    sounds = np.column_stack(curves)
    columns = ["background", *"abc"[: len(curves)]]
    return Frames.from_hop(np.column_stack([1 - sounds.max(1), sounds]), HOP, columns=columns, background="background")


def random_curves(seed):
    return probabilities(*uniform_filter1d(np.random.default_rng(seed).random((3, 600)), 9).clip(0, 1) ** 4 * 0.99)


def test_faint_and_sure_events_are_cut_alike_and_a_valley_parts_them():
    curve = np.repeat([0, 0.04, 0.2, 0.04, 0, 0.2, 1, 0.2, 0.9, 0], [30, 5, 20, 5, 40, 5, 20, 2, 20, 30])
    [events] = ProbabilityDecoder(event_cost=0.1).predict([probabilities(curve)])
    np.testing.assert_allclose(
        [(*e[:2], e.score) for e in events], [(0.7, 1.1, 0.2), (2.1, 2.5, 1), (2.54, 2.94, 0.9)], 1e-6
    )
    assert len(ProbabilityDecoder(min_gap=0.05).predict([probabilities(curve)])[0]) == 1


@given(st.integers(0, 99), st.integers(1, 200), st.sampled_from([0, 0.1, 0.5]))
def test_blocks_of_any_size_give_the_same_events_within_the_stated_delays(seed, size, min_gap):
    frames, decoder = random_curves(seed), ProbabilityDecoder(event_cost=0.1, min_gap=min_gap, duration=0.2)
    processor, live, certain = decoder.event_processor(HOP), [], {}
    for start in range(0, len(frames), size):
        ended = processor.push(frames[start : start + size], start + size >= len(frames))
        assert all(start * HOP <= event.offset + processor.delay + processor.linger + 1e-9 for event in ended)
        live += ended
        certain = {(e.onset, e.label): start * HOP for e in ended + processor.ongoing} | certain
    assert sorted(live) == sorted(decoder.predict([frames])[0])
    assert certain.keys() == {(event.onset, event.label) for event in live}
    assert all(time <= onset + processor.delay + 1e-9 for (onset, _), time in certain.items())


@pytest.mark.parametrize(
    ("sound", "earlier", "onset"),
    [
        (slice(170, 230), None, 3.4),
        (slice(170, 190), None, 4.0),  # it broke off
        (slice(20, 230), None, 4.0),  # it began too long ago
        (slice(150, 230), (0, 0.7), 4.0),  # it holds an event of the same class
        (slice(150, 230), (1, 0.9), 3.6),  # another class is sure of its first part
        (slice(150, 230), (1, 0.2), 3.0),
    ],
)
def test_an_event_begins_with_the_sound_that_leads_up_to_it(sound, earlier, onset):
    curves, foreground = np.zeros((2, 300)), np.zeros(300, bool)
    curves[0, 200:230], foreground[sound] = 0.9, True
    if earlier:
        curves[earlier[0], 150:180] = earlier[1]
    [events] = ProbabilityDecoder().predict([replace(probabilities(*curves), foreground=foreground)])
    assert events[-1][:3] == (pytest.approx(onset), pytest.approx(4.6), "a")


def test_a_sustained_sound_does_not_begin_with_a_faint_flicker_before_it():
    curve = np.repeat([0, 0.02, 0, 0.9, 0], [100, 10, 50, 300, 100])
    frames = replace(probabilities(curve), foreground=curve > 0.5)
    [[event]] = ProbabilityDecoder(duration=4, min_gap=64 * HOP).predict([frames])
    assert event.onset == pytest.approx(160 * HOP, abs=0.5)


@given(st.integers(0, 99), st.integers(1, 200), st.sampled_from([0, 0.1]))
@example(67, 1, 0.1)  # an event that has ended waits, while a later one has waited long enough
def test_onsets_from_the_foreground_are_final_and_do_not_depend_on_the_blocks(seed, size, min_gap):
    plain, decoder = random_curves(seed), ProbabilityDecoder(event_cost=0.1, min_gap=min_gap, duration=0.2)
    frames = replace(plain, foreground=np.random.default_rng(seed).random(600) < 0.9)
    processor, live, announced = decoder.event_processor(HOP), [], set()
    for start in range(0, len(frames), size):
        live += processor.push(frames[start : start + size], start + size >= len(frames))
        announced |= {(event.onset, event.label) for event in live + processor.ongoing}
    backdated, unchanged = decoder.predict([frames, plain])
    assert all(second.onset >= first.onset or second.offset > first.offset + 1.8 for first, second in pairwise(live))
    assert sorted(live) == sorted(backdated) != sorted(unchanged)
    assert {event[1:] for event in live} == {event[1:] for event in unchanged}
    assert announced == {(event.onset, event.label) for event in live}


@given(st.integers(0, 99), st.floats(0.01, 0.3))
def test_a_higher_cost_only_drops_events(seed, cost):
    everything, some = (ProbabilityDecoder(event_cost=c).predict([random_curves(seed)])[0] for c in (0, {"b": cost}))
    wanted = {event[1:] for event in everything if -np.log1p(-event.score) >= (cost if event.label == "b" else 0.4)}
    assert {event[1:] for event in some} == wanted


@pytest.mark.parametrize(
    ("options", "scale", "message"),
    [({}, 9, "needs probabilities"), ({"event_cost": {"z": 1}}, 1, "class 'z'"), ({"min_gap": -1}, 1, "min_gap")],
)
def test_it_refuses_what_it_cannot_use(options, scale, message):
    with pytest.raises(ValueError, match=message):
        ProbabilityDecoder(**options).predict([probabilities(np.full(9, 0.5 * scale))])
