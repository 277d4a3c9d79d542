"""scikit-learn's classifiers in model files, and damage to the arrays that its compiled code trusts."""

import zipfile

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from audioverify import load_model, save_model
from audioverify.storage import _files

X = np.random.default_rng(0).normal(size=(90, 4))
Y = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]

TREE = DecisionTreeClassifier(random_state=0)
FOREST = ensemble.RandomForestClassifier(3, random_state=0)
BOOSTED = ensemble.GradientBoostingClassifier(n_estimators=3)
BINNED = ensemble.HistGradientBoostingClassifier(max_iter=3, early_stopping=True, scoring="accuracy", random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "classifier",
    [
        *(TREE, FOREST, BOOSTED, BINNED),
        ensemble.ExtraTreesClassifier(3, max_leaf_nodes=6, ccp_alpha=0.01),
        ensemble.AdaBoostClassifier(n_estimators=3),
        ensemble.IsolationForest(n_estimators=3, max_features=2),
        ensemble.VotingClassifier([("tree", TREE), ("bayes", GaussianNB())], voting="soft"),
        *(LogisticRegression(), SGDClassifier(), SVC(), KNeighborsClassifier(), MLPClassifier(5, max_iter=5)),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_a_loaded_classifier_scores_the_same(classifier, tmp_path):
    model, new = clone(classifier).fit(X, Y), X[::-1] + 0.1
    save_model(model, tmp_path / "m")
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    np.testing.assert_array_equal(getattr(load_model(tmp_path / "m"), method)(new), getattr(model, method)(new))


def test_a_loaded_tree_knows_its_depth(tmp_path):
    tree = clone(TREE).fit(X, Y)
    save_model(tree, tmp_path / "m")
    assert load_model(tmp_path / "m").get_depth() == tree.get_depth() > 2


@pytest.mark.parametrize("classifier", [TREE, FOREST, BINNED], ids=lambda classifier: type(classifier).__name__)
def test_missing_values_and_importances_survive(classifier, tmp_path):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.2, np.nan, X)
    model = clone(classifier).fit(gappy, Y)
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(gappy[::-1]), model.predict_proba(gappy[::-1]))
    np.testing.assert_array_equal(getattr(loaded, "feature_importances_", 0), getattr(model, "feature_importances_", 0))
    text = zipfile.Path(tmp_path / "m", "model.json").read_text()
    assert not any(name in text for name in ("missing_go_to_left", "_preprocessor", "_predictors"))


@pytest.mark.parametrize("classifier", [TREE, FOREST, BINNED], ids=lambda classifier: type(classifier).__name__)
def test_splits_on_categories_are_refused_by_name(classifier, tmp_path):
    model = clone(classifier).set_params(categorical_features=[0]).fit(np.abs(X).round(), Y == "a")
    with pytest.raises(ValueError, match=f"its {type(model).__name__} has categorical features"):
        save_model(model, tmp_path / "m")


def at_root(field, value):
    def damage(model):
        is_binned = hasattr(model, "_predictors")
        (model._predictors[0][0].nodes if is_binned else model.tree_.__getstate__()["nodes"])[field][0] = value

    return damage


@pytest.mark.parametrize(
    ("classifier", "damage"),
    [
        (TREE, at_root("left_child", 10**9)),
        (TREE, at_root("left_child", 0)),
        (TREE, at_root("right_child", -1)),
        (TREE, at_root("feature", 4)),
        (TREE, at_root("feature", -2)),
        (TREE, lambda model: setattr(model, "n_features_in_", 1)),
        (FOREST, lambda model: setattr(model, "n_features_in_", 1)),
        (BOOSTED, lambda model: setattr(model.estimators_[0, 0], "tree_", None)),
        (BOOSTED, lambda model: setattr(model, "estimators_", np.tile(model.estimators_, 9))),
        (BINNED, at_root("left", 10**9)),
        (BINNED, at_root("right", 0)),
        (BINNED, at_root("feature_idx", 4)),
        (BINNED, lambda model: model._bin_mapper.is_categorical_.fill(1)),
    ],
)
def test_damaged_trees_are_refused(classifier, damage, tmp_path, monkeypatch):
    model = clone(classifier).fit(X, Y)
    damage(model)
    with monkeypatch.context() as patch:
        patch.setattr(_files, "_read", lambda *_, **__: None)  # saving would notice the damage too
        save_model(model, tmp_path / "m")
    with pytest.raises(ValueError, match=r"Cannot load .* damaged"):
        load_model(tmp_path / "m")
