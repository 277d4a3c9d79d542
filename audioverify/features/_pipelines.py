"""Looking inside fitted models."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def steps_of(model: Any) -> list[Any]:
    """The estimators that do a model's work, in order, out of any pipelines, searches and wrappers around them."""
    if isinstance(model, Pipeline):
        return [part for _, step in model.steps if step not in (None, "passthrough") for part in steps_of(step)]
    if isinstance(model, FrozenEstimator):
        return steps_of(model.estimator)
    inner = getattr(model, "best_estimator_", getattr(model, "pipeline_", None))
    return [model] if inner is None else steps_of(inner)


def setting_of(model: Any, name: str) -> Any:
    """The attribute of that name on the first step that sets it, or None."""
    steps = steps_of(model)
    values = (getattr(step, name, None) for step in steps)
    inner = getattr(steps[0], "global_estimator_", None)
    return next((value for value in values if value is not None), inner and setting_of(inner, name))
