"""Entries for scikit-learn's decision trees, forests and boosted trees.

Compiled code walks their arrays without checking any index, so all that it relies on is checked at loading.
"""

import pkgutil
from typing import Any

import numpy as np

from ._entries import Entry, Recipe

_TREE = "sklearn.tree._tree:Tree"
_BINNED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor:TreePredictor"


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"a decision tree has {what}")


def _check_branches(left: np.ndarray, right: np.ndarray, is_leaf: np.ndarray) -> None:
    """Each node but the root must be the child of exactly one earlier node, so that every walk ends at a leaf."""
    parents, children = np.flatnonzero(~is_leaf), np.stack([left[~is_leaf], right[~is_leaf]])
    is_tree = len(left) and np.array_equal(np.sort(children, axis=None), np.arange(1, len(left)))
    _require(is_tree and (children > parents).all(), "broken branches")


def _check_features(features: np.ndarray, n_features: int) -> None:
    _require(((features >= 0) & (features < n_features)).all(), "a split on a feature that does not exist")


def _tree_state(tree: Any) -> dict[str, Any]:
    state = tree.__getstate__()
    return {
        "n_features": tree.n_features,
        "n_classes": tree.n_classes,
        "nodes": state["nodes"],
        "values": state["values"],
    }


def _build_tree(state: dict[str, Any]) -> Any:
    nodes, n_classes = state["nodes"], np.array(state["n_classes"], np.intp)
    is_leaf = nodes["left_child"] == -1
    _check_branches(nodes["left_child"], nodes["right_child"], is_leaf)
    _check_features(nodes["feature"][~is_leaf], state["n_features"])
    _require((nodes["right_child"][is_leaf] == -1).all(), "broken branches")
    _require(n_classes.ndim == 1 and n_classes.min() > 0, "no classes")
    tree = pkgutil.resolve_name(_TREE)(state["n_features"], n_classes, len(n_classes))
    tree.__setstate__({"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": state["values"]})
    tree.max_depth = tree.compute_node_depths().max() - 1
    return tree


def _build_binned_tree(state: dict[str, Any]) -> Any:
    nodes, no_categories = state["nodes"], np.zeros((0, 8), np.uint32)
    _check_branches(nodes["left"], nodes["right"], nodes["is_leaf"] != 0)
    _require(not nodes["is_categorical"].any(), "a split on categories")
    return pkgutil.resolve_name(_BINNED_TREE)(nodes, no_categories, no_categories)


def _check_single(model: Any) -> None:
    if hasattr(model, "tree_"):
        _require(model.tree_.n_features == model.n_features_in_, "another number of features than its model")


def _check_forest(model: Any) -> None:
    subsets = getattr(model, "estimators_features_", None)
    members: Any = getattr(model, "estimators_", [])
    for index, member in enumerate(members.flat if isinstance(members, np.ndarray) else members):
        n_features = model.n_features_in_ if subsets is None else min(model.n_features_in_, len(subsets[index]))
        _require(isinstance(member.tree_, pkgutil.resolve_name(_TREE)), "no nodes")
        _require(member.tree_.n_features == n_features, "another number of features than its model")


def _check_boosted(model: Any) -> None:
    _check_forest(model)
    if hasattr(model, "estimators_"):
        start = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
        _require(start.shape[1:] == model.estimators_.shape[1:], "another number of classes than its model")


def _check_binned(model: Any) -> None:
    if hasattr(model, "_predictors"):
        _require(model._preprocessor is None and not model._bin_mapper.is_categorical_.any(), "a split on categories")
        for trees in model._predictors:
            for tree in trees:
                _check_features(tree.nodes["feature_idx"], model.n_features_in_)


def _entries(module: str, names: str, **options: Any) -> dict[str, Entry]:
    return {f"sklearn.{module}.{name}": Entry(f"sklearn.{module}:{name}", **options) for name in names.split()}


_LOSS = {"_loss": lambda model: model._get_loss(sample_weight=None)}

CLASSES: dict[str, Entry | Recipe] = {
    "tree.Nodes": Recipe(_TREE, _tree_state, _build_tree),
    "tree.BinnedNodes": Recipe(_BINNED_TREE, lambda tree: {"nodes": tree.nodes}, _build_binned_tree),
    "tree.Bins": Entry("sklearn.ensemble._hist_gradient_boosting.binning:_BinMapper"),
    **_entries(
        "tree",
        "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor",
        check=_check_single,
    ),
    **_entries(
        "ensemble",
        "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor IsolationForest "
        "RandomTreesEmbedding",
        check=_check_forest,
    ),
    **_entries("ensemble", "GradientBoostingClassifier GradientBoostingRegressor", derived=_LOSS, check=_check_boosted),
    **_entries(
        "ensemble", "HistGradientBoostingClassifier HistGradientBoostingRegressor", derived=_LOSS, check=_check_binned
    ),
}
