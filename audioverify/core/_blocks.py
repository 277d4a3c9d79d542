"""Block processors: the one implementation behind whole clips, day-long files and live streams."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ._frames import Frames


class Processor(Protocol):
    """What a step is at detection time: it takes a block, keeps a little state, and hands on what is final.

    A fitted step makes a fresh processor for each recording or stream, so that ``transform``, an archive and a live
    feed share one implementation. However a recording is cut into blocks, the outputs must add up to the same.

    ======================= ================================ ==============================================
    Step                    Its method                       The processor's ``push``
    ======================= ================================ ==============================================
    The first               ``processor(name, rate)``        From samples to :class:`Frames`
    One in the middle       ``processor(hop_length)``        From :class:`Frames` to :class:`Frames`
    The last                ``event_processor(hop_length)``  From score :class:`Frames` to a list of events
    ======================= ================================ ==============================================

    A first step gets the recording's name, for messages, and its samples as they are stored. It must have the attribute
    ``hop_length_``. A later processor that changes the hop gives the new one as its attribute ``hop_length``.

    See Also
    --------
    Sliding : Makes a processor of a function.
    Chain : Joins processors.
    """

    @property
    def delay(self) -> float:
        """The most seconds by which the output trails the input."""

    def push(self, block: Any, last: bool) -> Any:
        """Process the next block, which may be empty. ``last`` ends the recording."""


class Chain:
    """Processors in series, as one :class:`Processor` whose delay is the sum of theirs.

    Parameters
    ----------
    processors : sequence of Processor
    """

    def __init__(self, processors: Sequence[Processor]) -> None:
        self.processors = processors
        self.delay = sum(processor.delay for processor in processors)

    @property
    def last(self) -> Any:
        """The processor that gives the output."""
        final = self.processors[-1]
        return final.last if isinstance(final, Chain) else final

    def push(self, block: Any, last: bool) -> Any:
        """Pass the next block through all processors."""
        for processor in self.processors:
            block = processor.push(block, last)
        return block


class Sliding:
    """A function of a recording's frames as a :class:`Processor`, given how far around each frame it looks.

    Parameters
    ----------
    function : callable
        From :class:`Frames`, of which there may be none, to as many :class:`Frames` on the same grid.
    hop_length : float or None
        The seconds from one frame to the next, from which the delay is computed.
    before, after : int, default=0
        The most frames before and after a frame on which its result depends.
    step : int, default=1
        The function always gets a stretch that begins at a multiple of this many frames.

    Examples
    --------
    A step of your own works in streams once it has a ``processor`` method:

    >>> from scipy.ndimage import median_filter
    >>> from sklearn.base import BaseEstimator
    >>> class Median(BaseEstimator):
    ...     def fit(self, X, y=None):
    ...         return self
    ...
    ...     def transform(self, X):
    ...         return [self.smooth(frames) for frames in X]
    ...
    ...     def smooth(self, frames):
    ...         return frames.with_values(median_filter(frames.values, (5, 1)))
    ...
    ...     def processor(self, hop_length):
    ...         return Sliding(self.smooth, hop_length, before=2, after=2)
    >>> Median().processor(0.01).delay
    0.02
    """

    def __init__(
        self,
        function: Callable[[Frames], Frames],
        hop_length: float | None,
        before: int = 0,
        after: int = 0,
        step: int = 1,
    ) -> None:
        self.function, self.before, self.after, self.step = function, before, after, step
        self.delay = (after + step - 1) * (hop_length or 0.0)
        self._is_framewise = (before, after, step) == (0, 0, 1)
        self._held: Frames | None = None
        self._done = 0  # held frames that were handed on, and stay only as context
        self._nothing: Frames | None = None

    def push(self, block: Frames, last: bool) -> Frames:
        """Take the next frames, and return the results that no later frame can change."""
        if self._nothing is not None and not (last or len(block.values)):
            return self._nothing
        if last and self._held is None:
            return self.function(block)
        if self._is_framewise:
            return self._noting_form(self.function(block))
        held = block if self._held is None else Frames.join([self._held, block])
        n_held = len(held.values)
        ready = n_held if last else max(0, n_held - self.after) // self.step * self.step
        if ready == self._done and self._nothing is not None:
            self._held = held
            return self._nothing
        whole = self.function(held)
        if len(whole) != n_held:
            raise ValueError(f"The function of a Sliding must keep the number of frames: {n_held} gave {len(whole)}.")
        result, dropped = whole[self._done : ready], max(0, ready - self.before) // self.step * self.step
        self._held, self._done = held[dropped:], ready - dropped
        return self._noting_form(result)

    def _noting_form(self, result: Frames) -> Frames:
        """Keep an empty result, to hand on without a call while there is nothing new."""
        if self._nothing is None:
            self._nothing = result[:0]
        return result
