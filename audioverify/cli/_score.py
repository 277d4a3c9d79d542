"""``audioverify score``."""

import csv
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_outlier_detector
from sklearn.pipeline import make_pipeline

from ..core import Label
from ..detection import list_files
from ..features import steps_of
from ..labels.tables import guard
from ..storage import load_for_prediction
from ._messages import BAD_RECORDINGS, SUCCESS, say_unread
from ._models import background_class
from ._outputs import StandardOutput

Verdict = tuple[Label, float | None]


def run(options: Namespace) -> int:
    judge, files = _judge(load_for_prediction(options.model)), list_files(options.inputs)
    if not files:
        raise ValueError("There are no recordings to score.")
    writer, status = csv.writer(StandardOutput(), lineterminator="\n"), SUCCESS
    rows: list[list[Any]] = [["recording", "label", "score"]]  # the header waits for the first result
    for file in files:
        try:
            label, score = judge(file)
        except (OSError, ValueError) as error:
            if len(files) == 1:
                raise
            say_unread(file, error)
            status = BAD_RECORDINGS
        else:
            writer.writerows([*rows, [guard(str(file)), guard(label) if isinstance(label, str) else label, score]])
            rows = []
    return status


def _judge(model: Any) -> Callable[[Path], Verdict]:
    """What gives a clip its label and score, for each kind of model."""
    steps = steps_of(model)
    finds_events = [hasattr(step, "event_processor") for step in steps[-2:]]
    if finds_events == [False, True] and hasattr(steps[-2], "decision_function"):
        steps = steps[:-1]  # a verifier judges whole clips itself, with a threshold that is made for them
        model = make_pipeline(*steps)
    background = background_class(model)

    def judge(file: Path) -> Verdict:
        if is_outlier_detector(steps[-1]):
            score = -float(model.decision_function([file])[0])
            return "anomaly" if score > 0 else background, score
        [found] = model.predict([file])
        if isinstance(found, list):
            best = max(found, key=lambda event: event.score, default=None)
            return (background, None) if best is None else (best.label, best.score)
        method = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
        return found, None if method is None else float(np.max(method([file])))

    return judge
