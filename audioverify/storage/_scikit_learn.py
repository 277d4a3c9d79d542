"""What a model file may hold of scikit-learn.

Its public estimators, splitters and metrics go by their public names, such as ``sklearn.decomposition.PCA``. The
private classes that they hold go by names of ours, so that a file outlives their renaming.
"""

import functools
import importlib
import inspect
from typing import Any

lazy from sklearn import metrics, neighbors, utils

from ._entries import Entry, Recipe

# The usual ones come first, since the search for a name of format 1 imports them in turn.
_MODULES = """
    pipeline preprocessing model_selection metrics decomposition discriminant_analysis calibration cluster compose
    covariance cross_decomposition dummy ensemble feature_extraction feature_extraction.image feature_extraction.text
    feature_selection frozen gaussian_process impute isotonic kernel_approximation kernel_ridge linear_model manifold
    mixture multiclass multioutput naive_bayes neighbors neural_network random_projection semi_supervised svm tree
"""
MODULES = [f"sklearn.{module}" for module in _MODULES.split()]


def scorer_arguments(attributes: dict[str, Any]) -> dict[str, Any]:
    """The arguments of ``make_scorer``, from the attributes of the scorer that it made."""
    return {
        "score_func": attributes["_score_func"],
        "greater_is_better": attributes["_sign"] > 0,
        "response_method": attributes["_response_method"],
        **attributes["_kwargs"],
    }


def _search_tree(model: Any) -> Any:
    """The index with which a model of nearest neighbours searches its examples, if it has one."""
    kind = {"kd_tree": neighbors.KDTree, "ball_tree": neighbors.BallTree}.get(model._fit_method)
    options = {"metric": model.effective_metric_, **model.effective_metric_params_}
    return kind and kind(model._fit_X, model.leaf_size, **options)


CLASSES: dict[str, Entry | Recipe] = {
    "scorer.Metric": Recipe(
        "sklearn.metrics._scorer:_Scorer",
        lambda scorer: scorer_arguments(vars(scorer)),
        lambda state: metrics.make_scorer(**state),
    ),
    "scorer.Default": Recipe(
        "sklearn.metrics._scorer:_PassthroughScorer",
        lambda scorer: {"estimator": scorer._estimator},
        lambda state: metrics.check_scoring(state["estimator"]),
    ),
    "sklearn.model_selection.TunedThresholdClassifierCV": Entry(
        "sklearn.model_selection:TunedThresholdClassifierCV",
        derived={"_curve_scorer": lambda model: model._get_curve_scorer()},
    ),
    **{
        f"sklearn.neighbors.{name}": Entry(f"sklearn.neighbors:{name}", derived={"_tree": _search_tree})
        for name in ("KNeighborsClassifier", "RadiusNeighborsClassifier", "NearestNeighbors", "LocalOutlierFactor")
    },
    "container.Bunch": Recipe("sklearn.utils:Bunch", dict, lambda state: utils.Bunch(**state)),
    "calibration.Fold": Entry("sklearn.calibration:_CalibratedClassifier"),
    "calibration.Sigmoid": Entry("sklearn.calibration:_SigmoidCalibration"),
    "calibration.Temperature": Entry("sklearn.calibration:_TemperatureScaling"),
}


def look_up(name: str) -> Any:
    """The public estimator class, splitter class or metric of this name, or None."""
    module, _, bare_name = name.rpartition(".")
    if module not in MODULES or bare_name.startswith("_"):
        return None
    found = vars(importlib.import_module(module)).get(bare_name)
    if inspect.isclass(found):
        return found if hasattr(found, "get_params") or hasattr(found, "get_n_splits") else None
    return found if module == "sklearn.metrics" and inspect.isfunction(found) else None


@functools.cache
def entry_for(name: str) -> Entry | None:
    """The entry of a public class. Its state is scikit-learn's to define, and is stored as ``pickle`` would get it."""
    return Entry(":".join(name.rsplit(".", 1))) if inspect.isclass(look_up(name)) else None


def name_of(code: Any) -> str | None:
    """The public name of a class or function, if :func:`look_up` knows it."""
    names = (f"{module}.{code.__name__}" for module in MODULES if f"{code.__module__}.".startswith(f"{module}."))
    return next((name for name in names if look_up(name) is code), None)


def full_name(bare_name: str) -> str | None:
    """The public name of a class or function, from its last part."""
    found = next(filter(None, (look_up(f"{module}.{bare_name}") for module in MODULES)), None)
    return found and name_of(found)
