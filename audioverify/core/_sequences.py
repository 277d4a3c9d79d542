"""Many sequences of frames in one array, so that short ones cost no more per frame than long ones."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._threads import thread_map

_LARGE = 1 << 20  # bytes


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence ``i`` is ``values[bounds[i]:bounds[i + 1]]``."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, arrays: Sequence[np.ndarray]) -> Sequences:
        values = arrays[0] if len(arrays) == 1 else concatenate(arrays)
        return cls(np.ascontiguousarray(values), np.cumsum([0, *map(len, arrays)]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.bounds[1:] - self.bounds[:-1]

    def where(self, chosen: np.ndarray) -> Sequences:
        """The sequences that a mask chooses."""
        if chosen.all():
            return self
        rows = np.compress(np.repeat(chosen, self.lengths), self.values, axis=0)
        return Sequences(rows, np.append(0, np.cumsum(self.lengths[chosen])))

    def parts(self, n_frames: int = 8192) -> list[Sequences]:
        """Runs of whole sequences with about ``n_frames`` in each."""
        cuts = np.unique([0, *self.bounds.searchsorted(range(n_frames, self.bounds[-1], n_frames)), len(self)])
        bounds = (self.bounds[first : last + 1] for first, last in itertools.pairwise(cuts))
        return [Sequences(self.values[own[0] : own[-1]], own - own[0]) for own in bounds]

    def means(self, per_frame: np.ndarray, empty: float) -> np.ndarray:
        """The mean of a number per frame over each sequence, and ``empty`` for a sequence without frames."""
        lengths = self.lengths
        result, filled = np.full(len(self), empty, np.float64), lengths > 0
        result[filled] = np.add.reduceat(per_frame, self.bounds[:-1][filled], dtype=np.float64) / lengths[filled]
        return result


def concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """``np.concatenate``, but large arrays are copied on all threads: touching fresh memory is most of the cost."""
    if min(array.nbytes for array in arrays[:2]) < _LARGE:
        return np.concatenate(arrays)
    bounds = np.cumsum([0, *map(len, arrays)])
    result = np.empty((bounds[-1], *arrays[0].shape[1:]), np.result_type(*{array.dtype for array in arrays}))
    thread_map(lambda index: np.copyto(result[bounds[index] : bounds[index + 1]], arrays[index]), range(len(arrays)))
    return result


def ragged(items: Sequence[Any]) -> np.ndarray:
    """One item per recording in a 1-D object array, the only ragged form that all of scikit-learn passes on."""
    return np.fromiter(items, object, len(items))
