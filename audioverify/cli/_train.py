"""``audioverify train``."""

import math
import re
import warnings
from argparse import Namespace
from collections import Counter
from typing import Any

from sklearn.pipeline import make_pipeline

import audioverify

from ..audio import check_rate
from ..core import BACKGROUND, check_number
from ..features import setting_of
from ..labels import labels_in
from ..storage import load_model, private_file_of, save_model
from ._messages import SUCCESS, say
from ._models import load_examples
from ._outputs import check_output


def run(options: Namespace) -> int:
    _check_options(options)
    start = _earlier_detector(options) if options.start else None
    X, y = load_examples(options, start, (options.background or BACKGROUND) if options.preset == "anomaly" else None)
    private = None if options.preset else private_file_of(options.output)
    for path in filter(None, [options.output, private]):
        check_output(path, X, options.overwrite)
    counts = Counter(str(label) for item in y for label in labels_in(item))
    if not (start or options.preset) and counts.keys() <= {options.background or BACKGROUND}:
        raise ValueError("There are no examples of a sound to find. To learn normal sound alone, use --preset anomaly.")
    if not options.quiet:
        examples = ", ".join(f"{count} of {label}" for label, count in counts.most_common(10))
        say(f"training on {len(X)} recordings" + (f", with examples: {examples}" if examples else ""))
    # The library calls a recording by its place in X, which only this command knows.
    warnings.showwarning = lambda message, *_, **__: say(
        "warning: " + re.sub(r"\bX\[(\d+)\]", lambda match: str(X[int(match[1])]), str(message))
    )
    model = (start or _new_model(options)).fit(X, y)
    save_model(model, options.output)
    if not options.quiet:
        if isinstance(model, audioverify.EventDetector):
            _say_estimates(model.operating_point_)
        say(f"saved {options.output}")
        if private:
            say(f"saved {private} for --from; keep it private, since your audio can be roughly rebuilt from it")
    return SUCCESS


def _say_estimates(point: Any) -> None:
    """Say what was measured on held-out material, with the intervals of confidence."""
    if not math.isnan(point.recall):
        low, high = point.recall_interval
        say(f"estimated recall: {point.recall:.0%}, and likely between {low:.0%} and {high:.0%}")
    if not math.isnan(rate := point.false_alarms_per_hour):
        low, high = point.false_alarms_interval
        say(f"estimated false alarms an hour: {rate:.1f}, and likely between {low:.1f} and {high:.1f}")


def _check_options(options: Namespace) -> None:
    if options.start and (options.preset or options.background):
        raise ValueError("--from goes with neither --preset nor --background: the model has its own.")
    check_number(options.false_alarms_per_hour, "--false-alarms-per-hour", above=0, optional=True)
    if options.false_alarms_per_hour is not None and options.preset in ("verifier", "ait"):
        raise ValueError(f"--false-alarms-per-hour does not go with --preset {options.preset}, which has no budget.")
    if options.sample_rate is not None:
        check_rate(options.sample_rate, "--sample-rate")


def _earlier_detector(options: Namespace) -> Any:
    """The detector to go on from. It keeps the settings that are not given again."""
    detector = load_model(options.start)
    if not isinstance(detector, audioverify.EventDetector):
        raise ValueError(f"Only an EventDetector can go on learning, and {options.start} holds none. Train it anew.")
    if not detector.material_:
        raise ValueError(
            f"{options.start} cannot go on without the audio that it was trained on, which is in "
            f"{private_file_of(options.start)} unless the model is of format 1. Fetch that file, or train anew."
        )
    if options.sample_rate not in (None, rate := setting_of(detector, "sample_rate_")):
        raise ValueError(
            f"--sample-rate {options.sample_rate} does not go with --from: {options.start} has learnt at {rate} Hz. "
            "Leave it out, or train a new model."
        )
    detector.set_params(warm_start=True, progress=not options.quiet)
    if options.use_channels is not None:
        detector.set_params(channels=options.use_channels)
    if options.false_alarms_per_hour is not None:
        detector.set_params(false_alarms_per_hour=options.false_alarms_per_hour, event_cost=None)
    return detector if options.seed is None else detector.set_params(random_state=options.seed)


def _new_model(options: Namespace) -> Any:
    seed, background = options.seed or 0, options.background
    if options.preset is None:
        return audioverify.EventDetector(
            false_alarms_per_hour=options.false_alarms_per_hour,
            sample_rate=options.sample_rate,
            channels=options.use_channels,
            background=background,
            progress=not options.quiet,
            random_state=seed,
        )
    if options.preset == "anomaly":
        verifier = audioverify.OneClassGMMVerifier(
            false_alarms_per_hour=options.false_alarms_per_hour, background=background
        )
        pipeline = make_pipeline(audioverify.MFCCTransformer(), verifier, audioverify.DurationDecoder())
    elif options.preset == "verifier":
        pipeline = audioverify.presets.two_class_verifier(background=background)
    else:
        pipeline = audioverify.presets.ait_detector(background=background)
    pipeline[0].set_params(sample_rate=options.sample_rate or pipeline[0].sample_rate, channels=options.use_channels)
    pipeline[1].set_params(random_state=seed)
    return pipeline
