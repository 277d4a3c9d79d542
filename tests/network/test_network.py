from functools import partial

import numpy as np
import pytest

from audioverify import Frames, MFCCTransformer, NetworkAED
from audioverify.labels import UNKNOWN
from audioverify.network._losses import cross_entropy_gradient
from audioverify.network._optimiser import train
from audioverify.network._trunk import Architecture, Network

SHAPE = Architecture(n_bands=20, patch_shifts=(0, -2, 1), pool=3, shifts=((-1, 0, 1), (-6, -3, 0), (-4, 0, 4)))
START = Network.random(SHAPE, 3, np.random.default_rng(0))
NETWORK = Network(SHAPE, {name: array.astype(float) for name, array in START.weights.items()})


@pytest.mark.parametrize("name", NETWORK.weights)
def test_the_gradient_equals_finite_differences_over_separate_crops_and_known_frames(name):
    rng = np.random.default_rng(1)
    inputs, tracks = rng.normal(size=(60, 2, 2, SHAPE.n_bands)), rng.integers(-1, 2, size=(60, 2, 3))
    direction = rng.normal(size=NETWORK.weights[name].shape)

    def loss(step):
        moved = Network(SHAPE, NETWORK.weights | {name: NETWORK.weights[name] + step * direction})
        logits = np.stack([moved.logits(inputs[:, k].copy()) for k in range(2)], axis=1)
        return np.log1p(np.exp(np.where(tracks, -logits, logits)))[tracks != UNKNOWN].sum()

    slope = (NETWORK.gradient(inputs, partial(cross_entropy_gradient, tracks))[name] * direction).sum()
    assert slope == pytest.approx((loss(1e-7) - loss(-1e-7)) / 2e-7, rel=1e-4)


def test_a_frame_depends_on_just_the_stated_context():
    inputs = np.random.default_rng(2).normal(size=(300, 2, SHAPE.n_bands))
    changed = inputs.copy()
    changed[150] += 5
    moved = np.flatnonzero(np.abs(NETWORK.logits(changed) - NETWORK.logits(inputs)).max(axis=1) > 1e-13)
    assert (moved[-1] - 150, 150 - moved[0]) == SHAPE.context == (13, 6)


def test_training_learns_a_rule_that_looks_ahead():
    rng = np.random.default_rng(3)

    def batch():
        marks = rng.integers(2, size=(100, 4, 1))
        inputs = rng.normal(0, 0.3, (100, 4, 2, SHAPE.n_bands)) + marks[..., None]
        return inputs.astype("float32"), np.roll(marks, -3, 0)

    network = train(Network.random(SHAPE, 1, rng), (batch() for _ in range(80)), 80)
    inputs, tracks = batch()
    assert ((network.logits(inputs[:, 0].copy()) > 0) == tracks[:, 0])[:-3].mean() > 0.97


def test_weights_that_do_not_fit_the_architecture_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Network(Architecture(), START.weights)


def test_features_other_than_log_mel_bands_are_refused(glass_clips):
    clips, labels = glass_clips
    for features in MFCCTransformer().fit_transform(clips), [Frames.from_hop(np.ones((50, 64)), 0.01)] * len(clips):
        with pytest.raises(ValueError, match="needs log mel bands"):
            NetworkAED().fit(features, labels)
