"""``audioverify evaluate``."""

from argparse import Namespace

from ..audio import duration
from ..core import check_number
from ..metrics import detection_report
from ._messages import Indexing, say
from ._models import background_class, classes_by_name, load_detector, load_examples
from ._outputs import StandardOutput


def run(options: Namespace) -> int:
    check_number(options.collar, "--collar", at_least=0)
    check_number(options.iou, "--iou", above=0, at_most=1, optional=True)
    model = load_detector(options)
    X, y = load_examples(options, model)
    indexing = Indexing(model, X, options)
    truth, found = dict(zip(X, y, strict=True)), dict(indexing)
    if not found:
        raise ValueError(f"None of the recordings in {', '.join(map(str, options.folders))} could be read.")
    if indexing.status:
        say(f"warning: the report covers only {len(found)} of {len(X)} recordings.")
    background = classes_by_name(model).get(options.background, options.background)
    report = detection_report(
        [truth[path] for path in found],
        list(found.values()),
        collar=options.collar,
        offsets=not options.ignore_offsets,
        iou=options.iou,
        durations=[duration(path) for path in found],
        background=background_class(model) if background is None else background,
    )
    StandardOutput().write(report + "\n")
    return indexing.status
