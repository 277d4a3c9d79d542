"""Stored models, with the settings that the command line may change, and the folders of examples for them."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..core import BACKGROUND, Label, plain_label
from ..features import setting_of, steps_of
from ..files import load_folder
from ..labels import relabelled
from ..storage import load_for_prediction
from ._messages import say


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


def load_examples(options: Namespace, model: Any = None, unlabelled: Label = None) -> tuple[list[Path], list[Any]]:
    """The recordings of all folders, each once, with the labels as ``model`` spells them."""
    if options.annotations and len(options.folders) > 1:
        raise ValueError("--annotations goes with one folder of recordings.")
    examples: dict[Path, tuple[Path, Any]] = {}
    for folder in options.folders:
        X, y = load_folder(
            folder,
            annotations=options.annotations,
            unlabelled=unlabelled,
            label_column=options.label_column,
            default_label=options.default_label,
            encoding=options.encoding,
        )
        own = {path.parent.resolve() / path.name: (path, item) for path, item in zip(X, y, strict=True)}
        if again := [path for place, (path, _) in own.items() if place in examples]:
            say(f"warning: {len(again)} recordings, such as {again[0]}, are given again. The labels in {folder} count.")
        examples |= own
    known = {} if model is None else classes_by_name(model)
    if model is not None and (background := setting_of(model, "background_")) is not None:
        known = {BACKGROUND: background, str(background): background} | known
    y = [relabelled(item, lambda label: known.get(str(label), label)) for _, item in examples.values()]
    return [path for path, _ in examples.values()], y
