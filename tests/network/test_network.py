from functools import partial

import numpy as np
import pytest

from audioverify import Frames, MFCCTransformer, NetworkAED
from audioverify.labels import UNKNOWN
from audioverify.network._training import FOREGROUND_WEIGHT, cross_entropy_gradient, train
from audioverify.network._trunk import Architecture, Network

SHAPE = Architecture(n_bands=22, patch_shifts=(0, -2, 1), shifts=((-1, 0, 1), (-6, -3, 0), (-4, 0, 4)))
NETWORK = Network.random(SHAPE, 3, np.random.default_rng(0))


def naive_logits(weights, inputs):
    """The network as its description has it, in double precision."""

    def shifted(values, shift, fill):
        rows = np.arange(len(values)) + shift
        is_inside = (rows >= 0) & (rows < len(values))
        return np.where(is_inside[:, None], values[rows % len(values)], fill)

    rises, levels, responses = inputs[:, 0], inputs[:, 1], []
    for first in range(0, SHAPE.n_bands - SHAPE.patch_bands + 1, SHAPE.patch_hop):
        bands = slice(first, first + SHAPE.patch_bands)
        patch = [shifted(rises, shift, rises)[:, bands] for shift in SHAPE.patch_shifts]
        patch += [levels[:, bands] - SHAPE.centring * levels[:, bands].mean(axis=1, keepdims=True)]
        responses.append(np.hstack([*patch, np.ones((len(inputs), 1))]) @ weights["filters"])
    pooled = np.hstack([np.max(responses[k : k + SHAPE.pool], axis=0) for k in range(0, len(responses), SHAPE.pool)])
    hidden = np.maximum(np.maximum(pooled, 0) @ weights["projection"] + weights["biases"][0], 0)
    for layer, bias, shifts in zip(weights["layers"], weights["biases"][1:], SHAPE.shifts, strict=True):
        taps = [shifted(hidden @ part, shift, 0) for part, shift in zip(np.hsplit(layer, 3), shifts, strict=True)]
        hidden = hidden + np.maximum(sum(taps) + bias, 0)
    return hidden @ weights["output"] + weights["output_bias"]


def test_the_logits_equal_a_naive_formula():
    inputs = np.random.default_rng(1).normal(size=(60, 2, SHAPE.n_bands))
    np.testing.assert_allclose(NETWORK.logits(inputs.astype("f4")), naive_logits(NETWORK.weights, inputs), atol=1e-5)


@pytest.mark.parametrize("name", NETWORK.weights)
def test_the_gradient_equals_finite_differences_over_separate_crops_and_known_frames(name):
    rng = np.random.default_rng(1)
    inputs, tracks = rng.normal(size=(60, 2, 2, SHAPE.n_bands)), rng.integers(-1, 2, size=(60, 2, 3))
    direction = rng.normal(size=NETWORK.weights[name].shape)

    def loss(step):
        moved = NETWORK.weights | {name: NETWORK.weights[name] + step * direction}
        logits = np.stack([naive_logits(moved, inputs[:, k]) for k in range(2)], axis=1)
        losses = np.log1p(np.exp(np.where(tracks, -logits, logits))) * [1, 1, FOREGROUND_WEIGHT]
        return losses[tracks != UNKNOWN].sum()

    gradient = NETWORK.gradient(inputs.astype("f4"), partial(cross_entropy_gradient, tracks))[name]
    assert (gradient * direction).sum() == pytest.approx((loss(1e-8) - loss(-1e-8)) / 2e-8, rel=1e-3)


def test_a_frame_depends_on_just_the_stated_context():
    inputs = np.random.default_rng(2).normal(size=(300, 2, SHAPE.n_bands)).astype("f4")
    changed = inputs.copy()
    changed[150] += 5
    moved = np.flatnonzero(np.abs(NETWORK.logits(changed) - NETWORK.logits(inputs)).max(axis=1) > 0)
    assert (moved[-1] - 150, 150 - moved[0]) == SHAPE.context == (13, 6)


def test_training_learns_a_rule_that_looks_ahead():
    rng = np.random.default_rng(3)

    def batch():
        marks = rng.integers(2, size=(100, 4, 1))
        inputs = rng.normal(0, 0.3, (100, 4, 2, SHAPE.n_bands)) + marks[..., None]
        return inputs.astype("float32"), np.roll(marks, -3, 0)

    network = train(Network.random(SHAPE, 1, rng), lambda _, n_steps: (batch() for _ in range(n_steps)), 80)
    inputs, tracks = batch()
    assert ((network.logits(inputs[:, 0].copy()) > 0) == tracks[:, 0])[:-3].mean() > 0.97


def test_weights_that_do_not_fit_the_architecture_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Network(Architecture(), NETWORK.weights)


def test_features_other_than_log_mel_bands_are_refused(glass_clips):
    clips, labels = glass_clips
    for features in MFCCTransformer().fit_transform(clips), [Frames.from_hop(np.ones((50, 64)), 0.01)] * len(clips):
        with pytest.raises(ValueError, match="needs log mel bands"):
            NetworkAED().fit(features, labels)
