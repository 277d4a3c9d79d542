import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audioverify import Frames, MFCCTransformer


@pytest.fixture(scope="module")
def frames():
    return MFCCTransformer().fit_transform([(np.random.default_rng(0).normal(size=8123), 8000)])[0]


def test_frames_own_the_whole_recording_and_the_hop_around_their_centres(frames):
    assert (frames.edges[0], frames.edges[-1], frames.duration) == (0, 8123 / 8000, 8123 / 8000)
    np.testing.assert_allclose(frames.times[1:-1], 0.0125 + 0.01 * np.arange(1, len(frames) - 1))


@given(first=st.integers(-120, 120), stop=st.integers(-120, 120))
def test_a_slice_keeps_its_times(frames, first, stop):
    np.testing.assert_array_equal(frames[first:stop].times, frames.times[first:stop])
    np.testing.assert_array_equal(frames[first:stop], frames.values[first:stop])


def test_a_stride_keeps_the_centres(frames):
    np.testing.assert_allclose(frames[10:50:4].times, frames.times[10:50:4])


def test_joined_slices_are_the_whole(frames):
    joined = Frames.join([frames[:7], frames[7:7], frames[7:]])
    assert joined.grid == frames.grid
    np.testing.assert_array_equal(joined, frames)


def test_the_grid_survives_pickle_and_counts_in_hashes():
    slow, fast = (Frames.from_hop(np.ones((3, 2)), hop) for hop in (0.02, 0.01))
    assert pickle.loads(pickle.dumps(slow)).grid == slow.grid
    assert joblib.hash(slow) != joblib.hash(fast)


def test_a_hop_in_seconds_stays_exact_for_a_day():
    frames = Frames.from_hop(np.zeros((3_720_000, 1), np.float32), 512 / 22_050)
    assert frames.duration == 3_720_000 * 512 / 22_050


@pytest.mark.parametrize(
    ("values", "hop", "options", "message"),
    [
        (np.zeros(3), 0.01, {}, "n_frames, n_columns"),
        (np.zeros((3, 2)), 0, {}, "hop_length"),
        (np.zeros((3, 2)), 0.01, {"columns": ["a"]}, "columns 1"),
        (np.zeros((3, 2)), 0.01, {"background": "quiet"}, "'quiet' is not among"),
    ],
)
def test_bad_frames_are_refused(values, hop, options, message):
    with pytest.raises(ValueError, match=message):
        Frames.from_hop(values, hop, **options)


def test_frames_as_a_data_frame():
    frames = Frames.from_hop([[1, 2], [3, 4], [5, 6]], 0.5, columns=["pitch", "level"])
    assert pd.DataFrame(frames).to_numpy().tolist() == frames.values.tolist()
    assert frames[1:].to_pandas().to_dict() == {"pitch": {0.75: 3, 1.25: 5}, "level": {0.75: 4, 1.25: 6}}
