import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import audioverify as av

VALUES = np.random.default_rng(0).normal(size=(37, 3)).cumsum(axis=0)


def autocorrelation(column, lag):
    centred = column - column.mean()
    return np.correlate(centred, centred, "full")[len(column) - 1 + lag] / (centred @ centred)


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        *((name, getattr(np, name)(VALUES, axis=0)) for name in ("mean", "std", "min", "max", "median")),
        ("p2.5", np.percentile(VALUES, 2.5, axis=0)),
        ("acf4", [autocorrelation(column, 4) for column in VALUES.T]),
        ("trend", 36 * np.polyfit(np.arange(37), VALUES, 1)[0]),
        (scipy.stats.skew, scipy.stats.skew(VALUES)),
    ],
)
def test_statistics_of_the_audible_frames(statistic, expected):
    padded = av.Frames.from_hop(np.vstack([VALUES, np.full((5, 3), -36)]), 0.01, silent=np.arange(42) >= 37)
    np.testing.assert_allclose(av.Pooling(statistics=statistic).fit_transform([VALUES, padded]), [expected] * 2)


def test_short_constant_and_silent_recordings_are_finite():
    recordings = [(np.zeros(8000), 8000), (np.ones(10), 8000), (np.random.default_rng(0).normal(size=400), 8000)]
    assert np.isfinite(make_pipeline(av.MFCCTransformer(), av.Pooling()).fit_transform(recordings)).all()


def test_the_default_suits_the_number_of_features():
    assert "acf4" in av.Pooling().fit([VALUES]).statistics_
    assert av.Pooling().fit([np.ones((2, 256))]).statistics_ == ("mean", "std")


def test_names_in_a_union_and_under_pandas_output(glass_clips):
    union = make_union(av.Pooling(statistics=["mean", "p90"]), av.Pooling(statistics="max"))
    pipe = make_pipeline(av.MFCCTransformer(n_mfcc=2, deltas=0), union).set_output(transform="pandas")
    table = pipe.fit_transform(glass_clips[0])
    assert isinstance(table, pd.DataFrame)
    assert list(table)[2:5] == ["pooling-1__energy_p90", "pooling-1__mfcc1_p90", "pooling-2__energy_max"]
    assert list(table) == list(pipe.get_feature_names_out())
    assert table["pooling-2__energy_max"][0] == pipe[0].transform(glass_clips[0])[0].values[:, 0].max()


@pytest.mark.parametrize("settings", [{}, {"transform_output": "pandas", "enable_metadata_routing": True}])
def test_a_classifier_follows(glass_clips, settings):
    with config_context(**settings):
        pipe = make_pipeline(av.MFCCTransformer(), av.Pooling(), StandardScaler(), LogisticRegression())
        assert cross_val_score(pipe, *glass_clips, cv=2).min() == 1


@pytest.mark.parametrize("statistics", ["average", ["p101"], ["acf0"], [], ["mean", "mean"], 5, lambda x, axis: 0])
def test_bad_statistics(statistics):
    with pytest.raises(ValueError, match=r"statistics must|a number per feature"):
        av.Pooling(statistics=statistics).fit_transform([VALUES])


def test_rows_keep_their_index_beside_other_columns(glass_clips):
    table = pd.DataFrame({"clip": glass_clips[0][:3], "hour": [5, 6, 7]}, index=[9, 4, 2])
    audio = make_pipeline(av.MFCCTransformer(), av.Framewise(StandardScaler()), av.Pooling())
    columns = make_column_transformer((audio, "clip"), remainder="passthrough").set_output(transform="pandas")
    assert columns.fit_transform(table)["remainder__hour"].to_dict() == {9: 5, 4: 6, 2: 7}
