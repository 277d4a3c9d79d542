from dataclasses import replace

import numpy as np
import pytest

from audioverify.network._optimiser import train
from audioverify.network._trunk import FRAMES_AFTER, FRAMES_BEFORE, N_BANDS, Network

RNG = np.random.default_rng(0)
NETWORK = Network(**{name: array.astype(float) for name, array in vars(Network.random(4, RNG)).items()})


@pytest.mark.parametrize("name", vars(NETWORK))
def test_the_gradient_equals_finite_differences_over_separate_crops(name):
    rng = np.random.default_rng(1)
    inputs, states = rng.normal(size=(60, 2, 2, N_BANDS)), rng.integers(4, size=(60, 2))
    direction = rng.normal(size=getattr(NETWORK, name).shape)

    def loss(step):
        moved = replace(NETWORK, **{name: getattr(NETWORK, name) + step * direction})
        return -sum(np.log(moved.probabilities(inputs[:, k].copy())[states[:, k], range(60)]).sum() for k in range(2))

    slope = (getattr(NETWORK.gradient(inputs, states), name) * direction).sum()
    assert slope == pytest.approx((loss(1e-7) - loss(-1e-7)) / 2e-7, rel=1e-4)


def test_a_frame_depends_on_just_the_stated_context():
    inputs = np.random.default_rng(2).normal(size=(300, 2, N_BANDS))
    changed = inputs.copy()
    changed[150] += 5
    moved = np.flatnonzero(np.abs(NETWORK.probabilities(changed) - NETWORK.probabilities(inputs)).max(axis=0) > 1e-13)
    assert (moved[0], moved[-1]) == (150 - FRAMES_AFTER, 150 + FRAMES_BEFORE)


def test_training_learns_a_rule_that_looks_ahead():
    rng = np.random.default_rng(3)

    def batch():
        marks = rng.integers(2, size=(100, 4))
        return (rng.normal(0, 0.3, (100, 4, 2, N_BANDS)) + marks[..., None, None]).astype("float32"), np.roll(
            marks, -3, 0
        )

    network = train(Network.random(2, rng), (batch() for _ in range(80)), 80)
    inputs, states = batch()
    assert (network.probabilities(inputs[:, 0].copy()).argmax(axis=0) == states[:, 0])[:-3].mean() > 0.97
