"""Events from audio as it arrives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..audio import Recording, check_rate, open_recording, with_rate
from ..core import Chain, Event, serial_blas, spans
from ..features import MFCCTransformer

_MAX_BLOCK = 1 << 21


class EventStream:
    """Detect events in a live feed. It gives the events of ``model.predict``, whatever the sizes of the blocks.

    Parameters
    ----------
    model : estimator
        A fitted :class:`EventDetector`, or a pipeline from :class:`MFCCTransformer` to events. It is not changed.
    sample_rate : int
        The rate of the feed.

    Attributes
    ----------
    delay : float
        The most seconds of audio after an onset until the event is in ``ongoing``, or after its end until ``push``
        returns it. The length of a block adds to it.

    Examples
    --------
    >>> from audioverify import datasets, presets
    >>> model = presets.two_class_verifier().fit(*datasets.make_clips(["alarm"]))
    >>> (samples, rate), truth = datasets.make_soundscape(["alarm"], n_events=2)
    >>> stream = EventStream(model, rate)
    >>> events = [event for block in np.array_split(samples, 50) for event in stream.push(block)] + stream.close()
    >>> [event[:3] for event in events] == [event[:3] for event in model.predict([(samples, rate)])[0]]
    True
    """

    def __init__(self, model: Any, sample_rate: int) -> None:
        self.sample_rate = check_rate(sample_rate, "sample_rate")
        self._chain = _event_chain(_steps(model), "The stream", self.sample_rate)
        self.delay = self._chain.delay
        self._n_samples = 0
        self._channel_shape: tuple[int, ...] | None = None
        self._is_closed = False

    @property
    def time(self) -> float:
        """The seconds of audio that were pushed."""
        return self._n_samples / self.sample_rate

    @property
    def ongoing(self) -> list[Event]:
        """The events that have begun but were not yet returned, each with its offset and score so far."""
        return self._chain.last.ongoing

    def push(self, samples: ArrayLike) -> list[Event]:
        """Take the next samples, of shape (n,) or (n, n_channels), and return the events that have ended."""
        if self._is_closed:
            raise ValueError("The stream is closed. Make a new EventStream for more audio.")
        block = np.atleast_1d(samples)
        if not len(block):
            return []
        if self._channel_shape not in (None, block.shape[1:]):
            raise ValueError(
                f"The block has shape {block.shape}, but earlier ones had {('n', *self._channel_shape)}. "
                "The axis order is (n_samples, n_channels)."
            )
        events = []
        with serial_blas:
            for span in spans(0, len(block), _MAX_BLOCK):
                events += self._chain.push(block[span], False)
                self._n_samples += span.stop - span.start
        self._channel_shape = block.shape[1:]
        return events

    def close(self) -> list[Event]:
        """End the stream, and return the remaining events."""
        has_rest = self._n_samples > 0 and not self._is_closed
        self._is_closed = True
        return self._chain.push(np.zeros(0, np.float32), True) if has_rest else []


def detect(model: Any, recording: Recording, name: str = "The recording") -> Iterator[Event]:
    """The events of one recording as they are found, in memory that does not grow with its length."""
    steps = _steps(model.model_for(recording) if hasattr(model, "model_for") else model)
    with open_recording(with_rate(recording, steps[0].input_rate), name) as source:
        chain = _event_chain(steps, source.name, source.rate)
        for block, last in source.blocks(0, source.block_size):
            with serial_blas:
                events = chain.push(block, last)
            yield from events


def _steps(model: Any) -> list[Any]:
    """The steps of a model from audio to events, checked to work in blocks."""
    steps = _flattened(model)
    if not isinstance(steps[0], MFCCTransformer) or not hasattr(steps[-1], "_event_processor"):
        raise ValueError(
            "The model must be an EventDetector, or a pipeline from MFCCTransformer to a step that gives events, such "
            f"as HangoverSmoother; got {[type(step).__name__ for step in steps]}. Of a PerSite, take one site's model."
        )
    for step in steps[1:-1]:
        if not hasattr(step, "_processor"):
            raise ValueError(f"{type(step).__name__} cannot work in blocks. Wrap a transformer of rows in Framewise.")
    return steps


def _flattened(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [part for _, step in model.steps if step not in (None, "passthrough") for part in _flattened(step)]
    check_is_fitted(model)
    inner = getattr(model, "best_estimator_", getattr(model, "pipeline_", None))
    return [model] if inner is None else _flattened(inner)


def _event_chain(steps: list[Any], name: str, rate: int) -> Chain:
    features, *middle, last = steps
    hop_length = features.hop_length_
    scorers = (step._processor(hop_length) for step in middle)
    return Chain([features._processor(name, rate), *scorers, last._event_processor(hop_length)])
