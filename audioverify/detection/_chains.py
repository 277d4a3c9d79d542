"""A fitted model as one block processor, and running recordings through it."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..audio import Recording, check_recordings, open_recording, with_rate
from ..core import Chain, Event, Frames, thread_map, threads
from ..decoding import decision_values, peak_margins
from ..features import steps_of


def detect(model: Any, recording: Recording, name: str = "The recording") -> Iterator[Event]:
    """The events of one recording as they are found.

    Memory does not grow with its length, unless a step has no processor and so must be given all of it at once.
    """
    steps = event_steps(model, recording)
    if works_in_blocks(steps[:-1]):
        for events in _run(steps, recording, name, to_events=True):
            yield from events
    else:
        yield from model.predict([recording])[0]


def score_blocks(steps: list[Any], recording: Recording) -> Iterator[Frames]:
    """The scores of one recording, block by block."""
    return _run(steps, recording, "The recording", to_events=False)


def score_recordings(model: Any, X: Any) -> np.ndarray:
    """The ``decision_function`` of a model from audio to events, in memory that does not grow with a recording."""
    steps = event_steps(model)[:-1]

    def score(item: tuple[int, Recording]) -> np.ndarray:
        return peak_margins(_run(steps, item[1], f"X[{item[0]}]", to_events=False))

    return decision_values(thread_map(score, list(enumerate(check_recordings(X)))))


def works_in_blocks(steps: list[Any]) -> bool:
    """Whether steps lead from audio to frames, and each has a block processor."""
    return all(hasattr(step, "processor") for step in steps) and not _takes_frames(steps[0])


def event_steps(model: Any, recording: Recording = None) -> list[Any]:
    """The steps from audio to events, checked. Of a model per site, those for the recording."""
    steps = steps_of(model)
    if recording is not None and hasattr(steps[0], "model_for"):
        steps = steps_of(steps[0].model_for(recording))
    for step in steps:
        # A user's own step may have nothing to learn without saying so in its tags.
        if type(step).__module__.startswith(("audioverify.", "sklearn.")) and hasattr(step, "fit"):
            check_is_fitted(step)
    if len(steps) < 2 or not hasattr(steps[-1], "event_processor") or _takes_frames(steps[0]):
        raise ValueError(
            "The model must be an EventDetector, or a pipeline from a step that takes audio, such as MFCCTransformer, "
            f"to a step that gives events, such as HangoverSmoother; got {[type(step).__name__ for step in steps]}. "
            "Of a PerSite, take one site's model."
        )
    return steps


def chain_of(steps: list[Any], name: str, rate: int, to_events: bool = True) -> Chain:
    """A fresh processor for samples at a rate."""
    methods = ["processor"] * (len(steps) - to_events) + ["event_processor"] * to_events
    for step, method in zip(steps, methods, strict=True):
        if not hasattr(step, method):
            raise ValueError(
                f"{type(step).__name__} has no {method} method, so it cannot be run block by block. Wrap a transformer "
                "of single rows in Framewise, or give your own step that method, as the documentation of Sliding shows."
            )
    processors, hop_length = [steps[0].processor(name, rate)], steps[0].hop_length_
    for step, method in zip(steps[1:], methods[1:], strict=True):
        processors.append(getattr(step, method)(hop_length))
        hop_length = getattr(processors[-1], "hop_length", hop_length)
    return Chain(processors)


def _takes_frames(step: Any) -> bool:
    """Whether a step has ``processor(hop_length)``, where one that takes audio has ``processor(name, rate)``."""
    return hasattr(step, "processor") and len(inspect.signature(step.processor).parameters) == 1


def _run(steps: list[Any], recording: Recording, name: str, to_events: bool) -> Iterator[Any]:
    with open_recording(with_rate(recording, getattr(steps[0], "input_rate", None)), name) as source:
        chain = chain_of(steps, source.name, source.rate, to_events)
        for block, last in source.blocks(0, source.block_size):
            with threads(getattr(steps[0], "n_jobs", None)):
                result = chain.push(block, last)
            yield result
