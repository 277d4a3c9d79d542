"""Entries for scikit-learn's decision trees, forests and boosted trees.

A tree is stored as columns under names of ours, with a row for each node. A node whose ``left`` is not positive is a
leaf. Any other sends a sample to the row ``left`` if its ``feature`` is at most ``threshold``, or is missing and
``missing_left`` is set, and else to the row ``right``. ``values`` holds what each node predicts, and the other columns
what training saw there. scikit-learn has no public way to build a tree, so only this module knows its records.

Compiled code walks those records without checking any index, so all that it relies on is checked at loading.
"""

from typing import Any

import numpy as np
lazy from sklearn.ensemble._hist_gradient_boosting.common import PREDICTOR_RECORD_DTYPE
lazy from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
lazy from sklearn.tree._tree import NODE_DTYPE, Tree

from ._entries import Entry, Recipe

# For each column, its field in scikit-learn's records.
_FIELDS = {
    "left": "left_child",
    "right": "right_child",
    "feature": "feature",
    "threshold": "threshold",
    "missing_left": "missing_go_to_left",
    "count": "n_node_samples",
    "weight": "weighted_n_node_samples",
    "impurity": "impurity",
}
_BINNED_FIELDS = {
    "left": "left",
    "right": "right",
    "feature": "feature_idx",
    "threshold": "num_threshold",
    "missing_left": "missing_go_to_left",
    "count": "count",
    "values": "value",
    "gain": "gain",
    "depth": "depth",
    "bin": "bin_threshold",
}


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"a decision tree has {what}")


def _check_features(features: np.ndarray, n_features: int) -> None:
    _require(((features >= 0) & (features < n_features)).all(), "a split on a feature that does not exist")


def _columns(nodes: np.ndarray, fields: dict[str, str]) -> dict[str, np.ndarray]:
    return {column: nodes[field] for column, field in fields.items()}


def _records(state: dict[str, Any], fields: dict[str, str], dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """scikit-learn's records of a tree's nodes, with zeros in the fields that are not stored, and its leaves."""
    nodes = np.zeros(len(state["left"]), dtype)
    for column, field in fields.items():
        nodes[field] = state[column]
    # Each node but the root must be the child of exactly one earlier node, so that every walk ends at a leaf.
    left, right = nodes[fields["left"]], nodes[fields["right"]]
    parents = np.flatnonzero(left > 0)
    children = np.stack([left[parents], right[parents]])
    is_tree = len(nodes) and np.array_equal(np.sort(children, axis=None), np.arange(1, len(nodes)))
    _require(is_tree and (children > parents).all(), "broken branches")
    return nodes, left <= 0


def _tree_state(tree: Any) -> dict[str, Any]:
    shape = {"n_features": tree.n_features, "n_classes": tree.n_classes}
    return shape | _columns(tree.__getstate__()["nodes"], _FIELDS) | {"values": tree.value}


def _build_tree(state: dict[str, Any]) -> Any:
    nodes, is_leaf = _records(state, _FIELDS, NODE_DTYPE)
    for field in ("left_child", "right_child", "split_kind"):
        nodes[field][is_leaf] = -1
    n_features, n_classes = state["n_features"], np.array(state["n_classes"], np.intp)
    _check_features(nodes["feature"][~is_leaf], n_features)
    _require(n_classes.ndim == 1 and n_classes.min() > 0, "no classes")
    tree = Tree(n_features, n_classes, len(n_classes), np.full(n_features, -1, np.intp))  # -1 is a numeric feature
    tree.__setstate__({"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": state["values"]})
    tree.max_depth = tree.compute_node_depths().max() - 1
    return tree


def _build_binned_tree(state: dict[str, Any]) -> Any:
    nodes, is_leaf = _records(state, _BINNED_FIELDS, PREDICTOR_RECORD_DTYPE)
    nodes["is_leaf"], no_categories = is_leaf, np.zeros((0, 8), np.uint32)
    return TreePredictor(nodes, no_categories, no_categories)


def _check_single(model: Any) -> None:
    if hasattr(model, "tree_"):
        _require(model.tree_.n_features == model.n_features_in_, "another number of features than its model")


def _check_forest(model: Any) -> None:
    subsets = getattr(model, "estimators_features_", None)
    members: Any = getattr(model, "estimators_", [])
    for index, member in enumerate(members.flat if isinstance(members, np.ndarray) else members):
        n_features = model.n_features_in_ if subsets is None else min(model.n_features_in_, len(subsets[index]))
        _require(isinstance(member.tree_, Tree), "no nodes")
        _require(member.tree_.n_features == n_features, "another number of features than its model")


def _check_boosted(model: Any) -> None:
    _check_forest(model)
    if hasattr(model, "estimators_"):
        start = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
        _require(start.shape[1:] == model.estimators_.shape[1:], "another number of classes than its model")


def _check_binned(model: Any) -> None:
    if hasattr(model, "_predictors"):
        _require(not model._bin_mapper.is_categorical_.any(), "a split on categories")
        for trees in model._predictors:
            for tree in trees:
                _check_features(tree.nodes["feature_idx"], model.n_features_in_)


def _entries(module: str, names: str, **options: Any) -> dict[str, Entry]:
    return {f"sklearn.{module}.{name}": Entry(f"sklearn.{module}:{name}", **options) for name in names.split()}


_CATEGORICAL = "is_categorical_ _preprocessor _categorical_encoder _categorical_counts"
_LOSS = {"_loss": lambda model: model._get_loss(sample_weight=None)}

CLASSES: dict[str, Entry | Recipe] = {
    "tree.Nodes": Recipe("sklearn.tree._tree:Tree", _tree_state, _build_tree),
    "tree.BinnedNodes": Recipe(
        "sklearn.ensemble._hist_gradient_boosting.predictor:TreePredictor",
        lambda tree: _columns(tree.nodes, _BINNED_FIELDS),
        _build_binned_tree,
    ),
    "tree.Bins": Entry("sklearn.ensemble._hist_gradient_boosting.binning:_BinMapper"),
    **_entries(
        "tree",
        "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor",
        categorical=_CATEGORICAL,
        check=_check_single,
    ),
    **_entries(
        "ensemble",
        "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor IsolationForest "
        "RandomTreesEmbedding",
        categorical=_CATEGORICAL,
        check=_check_forest,
    ),
    **_entries("ensemble", "GradientBoostingClassifier GradientBoostingRegressor", derived=_LOSS, check=_check_boosted),
    **_entries(
        "ensemble",
        "HistGradientBoostingClassifier HistGradientBoostingRegressor",
        renamed={"trees": "_predictors", "bins": "_bin_mapper", "baseline": "_baseline_prediction"},
        derived=_LOSS,
        categorical="is_categorical_ _preprocessor",
        check=_check_binned,
    ),
}
