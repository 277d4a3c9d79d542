import numpy as np
import pytest

from audioverify.datasets import make_background, make_scenes, make_sound

HUM = np.full(8000, 0.01, np.float32), 16_000  # constant, so that it can be taken away again


def test_each_sound_lies_where_the_truth_says_at_the_asked_ratio():
    sounds = {kind: make_sound(kind) for kind in ("cough", "glass", "knock")}
    X, y = make_scenes(list(sounds.values()), list(sounds), [HUM], snrs=[20, -10], gap=(0.5, 1))
    for (scene, rate), events, snr in zip(X, y, (20, -10), strict=True):
        rest = scene - 0.01
        assert sorted(event.label for event in events) == list(sounds)
        for onset, offset, label, _ in events:
            part = rest[round(onset * rate) : round(offset * rate)]
            assert 20 * np.log10(np.sqrt(np.mean(part**2)) / 0.01) == pytest.approx(snr, abs=0.01)
            assert np.corrcoef(part, sounds[label][0])[0, 1] > 0.9999
            part[:] = 0
        assert np.abs(rest).max() < 1e-8


def test_gains_vary_within_their_range_and_seeds_repeat():
    def levels(seed):
        X, _ = make_scenes([make_sound("knock")], ["knock"], [HUM], snrs=[0] * 20, gain_range=6, random_state=seed)
        return [20 * np.log10(scene[0] / 0.01) for scene, _ in X]

    assert levels(0) == levels(0) != levels(1)
    assert 6 < np.ptp(levels(0)) <= 12


def test_digital_silence_has_no_ratio():
    with pytest.raises(ValueError, match=r"sounds\[0\] is digital silence"):
        make_scenes([(np.zeros(99), 16_000)], ["a"], [make_background(1)])
