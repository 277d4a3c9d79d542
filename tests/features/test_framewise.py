import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler

from audioverify import Frames, Framewise

VALUES = np.random.default_rng(0).normal(3, 2, (100, 4))


def test_silence_is_left_out_of_the_fit_and_the_grid_is_kept():
    frames = Frames.from_hop(VALUES, 0.1, silent=np.arange(100) >= 60)
    (result,) = Framewise(StandardScaler()).fit_transform([frames])
    np.testing.assert_allclose(result, (VALUES - VALUES[:60].mean(axis=0)) / VALUES[:60].std(axis=0))
    assert result.grid == frames.grid
    np.testing.assert_array_equal(result.silent, frames.silent)


def test_a_supervised_transformer_gets_the_class_of_each_frame():
    in_event = (np.arange(100) >= 20) & (np.arange(100) < 50)
    (result,) = Framewise(LinearDiscriminantAnalysis()).fit_transform(
        [Frames.from_hop(VALUES, 0.1)], [[(2, 5, "knock")]]
    )
    np.testing.assert_allclose(result, LinearDiscriminantAnalysis().fit_transform(VALUES, in_event))


@pytest.mark.parametrize(("background", "n_noise_frames"), [(None, 100), ("noise", 170)])
def test_noise_clips_beside_annotations_make_no_third_class(background, n_noise_frames):
    step = Framewise(LinearDiscriminantAnalysis(), background=background)
    step.fit([Frames.from_hop(VALUES, 0.1)] * 2, ["noise", [(2, 5, "knock")]])
    np.testing.assert_allclose(step.transformer_.priors_, np.divide([30, n_noise_frames], 30 + n_noise_frames))
