"""A fitted model as one block processor, and running recordings through it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sklearn.utils.validation import check_is_fitted

from ..audio import Recording, open_recording, with_rate
from ..base import steps_of
from ..core import Chain, Event, Frames, threads
from ..features import MFCCTransformer


def detect(model: Any, recording: Recording, name: str = "The recording") -> Iterator[Event]:
    """The events of one recording as they are found, in memory that does not grow with its length."""
    for events in _run(event_steps(model, recording), recording, name, to_events=True):
        yield from events


def score_blocks(steps: list[Any], recording: Recording) -> Iterator[Frames]:
    """The scores of one recording, block by block."""
    return _run(steps, recording, "The recording", to_events=False)


def works_in_blocks(steps: list[Any]) -> bool:
    """Whether steps lead from audio to frames, and each is a block processor."""
    return isinstance(steps[0], MFCCTransformer) and all(hasattr(step, "processor") for step in steps)


def event_steps(model: Any, recording: Recording = None) -> list[Any]:
    """The steps from audio to events, checked. Of a model per site, those for the recording."""
    steps = steps_of(model)
    if recording is not None and hasattr(steps[0], "model_for"):
        steps = steps_of(steps[0].model_for(recording))
    for step in steps:
        check_is_fitted(step)
    if not hasattr(steps[-1], "event_processor") or not works_in_blocks(steps[:-1] or steps):
        raise ValueError(
            "The model must be an EventDetector, or a pipeline from MFCCTransformer to a step that gives events, such "
            f"as HangoverSmoother; got {[type(step).__name__ for step in steps]}. Wrap other transformers in "
            "Framewise. Of a PerSite, take one site's model."
        )
    return steps


def chain_of(steps: list[Any], name: str, rate: int, to_events: bool = True) -> Chain:
    """A fresh processor for samples at a rate."""
    features, *later = steps
    starts = [step.processor for step in later[:-1]]
    starts += [step.event_processor if to_events else step.processor for step in later[-1:]]
    return Chain([features.processor(name, rate), *(start(features.hop_length_) for start in starts)])


def _run(steps: list[Any], recording: Recording, name: str, to_events: bool) -> Iterator[Any]:
    with open_recording(with_rate(recording, steps[0].input_rate), name) as source:
        chain = chain_of(steps, source.name, source.rate, to_events)
        for block, last in source.blocks(0, source.block_size):
            with threads(steps[0].n_jobs):
                result = chain.push(block, last)
            yield result
