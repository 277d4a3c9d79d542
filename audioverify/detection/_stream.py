"""Events from audio as it arrives."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..audio import check_rate
from ..core import Event, spans, threads
from ._chains import chain_of, event_steps

_MAX_BLOCK = 1 << 21


class EventStream:
    """Detect events in a live feed. It gives the events of ``model.predict``, whatever the sizes of the blocks.

    Events come in order of onset. Where classes may overlap, as with :class:`EventDetector`, an event waits at most 2 s
    for a longer one of another class that began before it.

    Parameters
    ----------
    model : estimator
        A fitted :class:`EventDetector`, or a pipeline from audio to events whose steps each have a
        :class:`Processor`. It is not changed.
    sample_rate : int
        The rate of the feed.

    Attributes
    ----------
    delay : float
        The most seconds of audio from an onset until the event is in ``ongoing``. The length of a block adds to it.
        :class:`EventDetector` counts it from where a sound can be recognised, and may then give an earlier onset.
    end_delay : float
        The same from the end of an event until ``push`` returns it.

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
        steps = event_steps(model)
        self._chain, self._n_jobs = chain_of(steps, "The stream", self.sample_rate), getattr(steps[0], "n_jobs", None)
        self.delay = self._chain.delay
        self.end_delay = self.delay + getattr(self._chain.last, "linger", 0.0)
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
        return getattr(self._chain.last, "ongoing", [])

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
        with threads(self._n_jobs):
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
