"""``audioverify evaluate``."""

from __future__ import annotations

from argparse import Namespace

from ..audio import duration
from ..base import setting_of
from ..core import Event, check_number
from ..metrics import detection_report
from ..storage import load_model
from ._folder import load_examples
from ._messages import Indexing, say


def run(options: Namespace) -> int:
    check_number(options.collar, "--collar", at_least=0)
    model = load_model(options.model)
    X, y = load_examples(options)
    indexing = Indexing(model, X, options)
    truth, found = dict(zip(X, y, strict=True)), dict(indexing)
    if not found:
        raise ValueError(f"None of the recordings in {options.folder} could be read.")
    if indexing.status:
        say(f"warning: the report covers only {len(found)} of {len(X)} recordings.")
    background = options.background or setting_of(model, "background_")
    # Folders and tables give labels as text, also where the model's are numbers.
    report = detection_report(
        [truth[path] if isinstance(truth[path], str) else _as_text(truth[path]) for path in found],
        [_as_text(events) for events in found.values()],
        collar=options.collar,
        offsets=not options.ignore_offsets,
        durations=[duration(path) for path in found],
        background=None if background is None else str(background),
    )
    print(report, flush=True)
    return indexing.status


def _as_text(events: list[Event]) -> list[Event]:
    return [event._replace(label=str(event.label)) for event in events]
