"""The folders of examples that ``train`` and ``evaluate`` take."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..base import setting_of
from ..core import BACKGROUND, Label
from ..files import load_folder
from ..labels import relabelled
from ._messages import say
from ._models import classes_by_name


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
