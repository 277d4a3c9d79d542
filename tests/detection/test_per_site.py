import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from audioverify import PerSite, presets


class Echo(BaseEstimator):
    """Predicts what it was trained on."""

    def fit(self, X, y):
        self.seen_ = list(zip(X, y, strict=True))
        return self

    def predict(self, X):
        return [self.seen_] * len(X)


def folder(path):
    return path.rpartition("/")[0] or None


@pytest.mark.parametrize("form", [list, pd.Series, pd.DataFrame])
def test_sites_share_loose_recordings_and_strangers_get_the_global_model(form):
    model = PerSite(Echo(), site_of=folder).fit(form(["a/1", "b/2", "3", "a/4"]), form([1, 2, 3, 4]))
    found = [[label for _, label in seen] for seen in model.predict(["a/9", "b/9", "c/9", "9"])]
    assert found == [[1, 3, 4], [2, 3], [1, 2, 3, 4], [1, 2, 3, 4]]


def test_real_detectors_and_a_site_that_cannot_be_trained(scenes):
    X, y = scenes
    model = PerSite(presets.ait_detector(), site_of=lambda recording: len(recording[0]) % 2).fit(X, y)
    assert model.predict(X[:1])[0] == model.estimators_[len(X[0][0]) % 2].predict(X[:1])[0] != []
    with pytest.raises(ValueError, match=r"At the site True: .*only one class"):
        PerSite(presets.ait_detector(), site_of=lambda recording: recording is X[0]).fit(X, [[], *y[1:]])
