"""Stored models, with the settings that the command line may change."""

from argparse import Namespace
from typing import Any

from ..base import setting_of, steps_of
from ..core import BACKGROUND, Label, plain_label
from ..storage import load_for_prediction


def load_detector(options: Namespace) -> Any:
    """The model, at the operating point that ``--event-cost`` gives."""
    model = load_for_prediction(options.model)
    if not options.event_cost:
        return model
    costs = dict(options.event_cost)
    cost: Any = costs.pop("", None)
    detector = getattr(model, "best_estimator_", model)
    if hasattr(detector, "set_operating_point"):
        background = background_class(model)
        classes = {name: label for name, label in classes_by_name(model).items() if label != background}
        if unknown := costs.keys() - classes.keys():
            raise ValueError(f"--event-cost names {min(unknown)!r}, but the model's classes are {', '.join(classes)}.")
        by_class = {
            label: costs.get(name, cost) for name, label in classes.items() if name in costs or cost is not None
        }
        detector.set_operating_point(event_cost=by_class if costs else cost)
        return model
    decoders = [step for step in steps_of(model) if hasattr(step, "event_cost")]
    if not decoders or costs:
        raise ValueError(f"The model in {options.model} has no event cost{' per class' if decoders else ''} to set.")
    decoders[-1].set_params(event_cost=cost)
    return model


def classes_by_name(model: Any) -> dict[str, Label]:
    """The model's classes by their text. Folders, tables and options give text, also where the labels are numbers."""
    classes = setting_of(model, "classes_")
    return {str(label): plain_label(label) for label in (() if classes is None else classes)}


def background_class(model: Any) -> Label:
    """The label that the model has for the background."""
    background = setting_of(model, "background_")
    return BACKGROUND if background is None else background
