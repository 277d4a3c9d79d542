"""``audioverify train``."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import audioverify

from ..storage import save_model
from ._arguments import PRESETS
from ._folder import load_examples
from ._messages import SUCCESS, say
from ._outputs import check_output


def run(options: Namespace) -> int:
    X, y = load_examples(options)
    check_output(options.output, X, options.overwrite)
    if not options.quiet:
        say(f"training on {len(X)} recordings")
    save_model(_model(options).fit(X, y), options.output)
    if not options.quiet:
        say(f"saved {options.output}")
    return SUCCESS


def _model(options: Namespace) -> Any:
    if options.preset:
        pipeline = getattr(audioverify.presets, PRESETS[options.preset])(background=options.background)
        pipeline[1].set_params(random_state=options.seed)
        return pipeline
    return audioverify.EventDetector(
        false_alarms_per_hour=options.false_alarms_per_hour,
        background=options.background,
        progress=not options.quiet,
        random_state=options.seed,
    )
