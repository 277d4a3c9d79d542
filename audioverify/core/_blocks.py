"""Block processors: the one implementation behind whole clips, day-long files and live streams."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ._frames import Frames


class Processor(Protocol):
    """Takes a block, keeps a little state, and hands on what is final."""

    @property
    def delay(self) -> float:
        """The most seconds by which the output trails the input."""

    def push(self, block: Any, last: bool) -> Any:
        """Process the next block, which may be empty. ``last`` ends the recording."""


class Chain:
    """Processors in series."""

    def __init__(self, processors: Sequence[Processor]) -> None:
        self.processors = processors
        self.delay = sum(processor.delay for processor in processors)

    @property
    def last(self) -> Any:
        final = self.processors[-1]
        return final.last if isinstance(final, Chain) else final

    def push(self, block: Any, last: bool) -> Any:
        for processor in self.processors:
            block = processor.push(block, last)
        return block


class Sliding:
    """A function of whole recordings as a processor, given how far around a frame the function looks.

    The function keeps the number of frames. It always gets a stretch that begins at a multiple of ``step``.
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
        self._held: list[Frames] = []
        self._done = 0  # held frames that were handed on, and stay only as context
        self._nothing: Frames | None = None

    def push(self, block: Frames, last: bool) -> Frames:
        if not self._held and (last or (self.before, self.after, self.step) == (0, 0, 1)):
            return self.function(block)
        held = Frames.join([*self._held, block])
        ready = len(held) if last else max(0, len(held) - self.after) // self.step * self.step
        if ready == self._done and self._nothing is not None:
            self._held = [held]
            return self._nothing
        result = self.function(held)[self._done : ready]
        dropped = max(0, ready - self.before) // self.step * self.step
        self._held, self._done, self._nothing = [held[dropped:]], ready - dropped, result[:0]
        return result
