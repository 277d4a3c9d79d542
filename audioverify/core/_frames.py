"""Values on a time grid: features, or a score per class."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
lazy import pandas as pd

from ._checks import check_number
from ._events import Label
from ._grid import Grid, timed
from ._sequences import concatenate


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """The features or scores of one recording, with their times.

    ``len``, ``np.asarray`` and slicing work, and a slice keeps its times. :meth:`to_pandas` gives a data frame with
    times and names, and :meth:`from_hop` wraps features of your own.

    Attributes
    ----------
    values : ndarray of shape (n_frames, n_columns)
    grid : Grid or None
        None for frames whose times are unknown.
    columns : tuple
        The names of features, or the class of each column of scores.
    silent : ndarray of shape (n_frames,)
        Marks digital silence, and a last frame that had to be padded with it. Models leave these frames out of
        fitting and of mean scores, and decide them as background.
    background : int or None
        For scores, the column of the background. Unless the scores are probabilities of classes that may overlap,
        the largest value in a row is that frame's decision.
    starts : ndarray of shape (n_frames,) or None
        For a decoder's scores, marks the first frame of each event.
    foreground : ndarray of shape (n_frames,) or None
        For a network's probabilities, marks the frames in which a sound of any kind stands out from the background,
        with a break where another begins.

    Examples
    --------
    >>> frames = Frames.from_hop(np.zeros((100, 3)), 0.02)
    >>> frames[50:]
    <Frames: 50 x 3, 1 s to 2 s, hop 20 ms>
    """

    values: np.ndarray
    grid: Grid | None
    columns: tuple[Label, ...]
    silent: np.ndarray
    background: int | None = None
    starts: np.ndarray | None = None
    foreground: np.ndarray | None = None

    @classmethod
    def from_hop(
        cls,
        values: ArrayLike,
        hop_length: float | None,
        *,
        columns: Sequence[Label] | None = None,
        silent: ArrayLike | None = None,
        background: Label = None,
    ) -> Frames:
        """Frames of your own, where row ``i`` covers the hop that begins at ``i * hop_length`` seconds.

        Parameters
        ----------
        values : array-like of shape (n_frames, n_columns)
        hop_length : float or None
            None leaves the frames untimed.
        columns : sequence, optional
            A name for each column.
        silent : array-like of shape (n_frames,), optional
            True for frames that models should pass over.
        background : label, optional
            For scores, the one of ``columns`` that is the background.
        """
        values = np.asarray(values)
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise ValueError(f"Expected numbers of shape (n_frames, n_columns), got {values.dtype} {values.shape}.")
        names = _numbered(values.shape[1]) if columns is None else tuple(columns)
        marks = np.zeros(len(values), bool) if silent is None else np.asarray(silent, bool)
        if (*marks.shape, len(names)) != values.shape:
            raise ValueError(f"values has shape {values.shape}, but silent has {marks.shape} and columns {len(names)}.")
        if background is not None and background not in names:
            raise ValueError(f"background={background!r} is not among the columns {names}.")
        grid = None
        if hop_length is not None:
            check_number(hop_length, "hop_length", at_least=1e-6)
            hop, rate = Fraction(float(hop_length)).limit_denominator(10**7).as_integer_ratio()
            grid = Grid(rate, hop, hop)
        values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
        return cls(values, grid, names, marks, None if background is None else names.index(background))

    @classmethod
    def join(cls, blocks: Sequence[Frames]) -> Frames:
        """Consecutive blocks of one recording as one."""
        blocks = [block for block in blocks if len(block.values)] or blocks[-1:]
        first, last = blocks[0], blocks[-1]
        if len(blocks) == 1:
            return first
        grid = first.grid
        if grid and last.grid and grid.end != last.grid.end:
            grid = Grid(grid.rate, grid.hop, grid.length, grid.start, last.grid.end)
        values = concatenate([block.values for block in blocks])
        silent = np.concatenate([block.silent for block in blocks])
        starts, foreground = _joined([b.starts for b in blocks]), _joined([b.foreground for b in blocks])
        return cls(values, grid, first.columns, silent, first.background, starts, foreground)

    def with_values(
        self, values: np.ndarray, columns: tuple[Label, ...] | None = None, background: int | None = None
    ) -> Frames:
        """Other values on the same grid.

        Without ``columns``, values of the same width keep the columns and the background, and others are numbered.
        """
        if columns is None:
            is_alike = values.shape[1] == len(self.columns)
            columns, background = (self.columns, self.background) if is_alike else (_numbered(values.shape[1]), None)
        return Frames(values, self.grid, columns, self.silent, background)

    def to_pandas(self) -> Any:
        """The values as a data frame with named columns, whose index is the ``times`` if the frames have any."""
        index = None if self.grid is None else pd.Index(self.times, name="time")
        return pd.DataFrame(self.values, index, list(self.columns))

    def background_column(self) -> int:
        """``background``, for work that cannot do without it."""
        if self.background is None:
            raise ValueError(
                f"None of the columns {list(self.columns)[:12]} is known to be the background, so events cannot be "
                "told from it. Name it with background= on the model that scores the frames."
            )
        return self.background

    @property
    def edges(self) -> np.ndarray:
        """Seconds: frame ``i`` owns the time from ``edges[i]`` to ``edges[i + 1]``."""
        grid = timed(self.grid)
        return grid.edges(len(self)) / grid.rate

    @property
    def times(self) -> np.ndarray:
        """The middle of the time that each frame owns, in seconds."""
        edges = self.edges
        return (edges[:-1] + edges[1:]) / 2

    @property
    def duration(self) -> float:
        """The seconds that the frames own together."""
        edges = self.edges
        return float(edges[-1] - edges[0])

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_frames, n_columns)``."""
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __getitem__(self, key: Any) -> Any:
        """A forward slice of the frames is ``Frames``; any other index picks from the values."""
        if not isinstance(key, slice) or (key.step or 1) < 0:
            return self.values[key]
        first, stop, step = key.indices(len(self.values))
        grid = self.grid
        if grid is not None:
            end = grid.end if first < stop == len(self.values) else None
            grid = Grid(grid.rate, grid.hop * step, grid.length, grid.start + first * grid.hop, end)
        starts, foreground = (None if marks is None else marks[key] for marks in (self.starts, self.foreground))
        return Frames(self.values[key], grid, self.columns, self.silent[key], self.background, starts, foreground)

    def __repr__(self) -> str:
        parts = [f"{self.shape[0]} x {self.shape[1]}"]
        if self.grid is not None:
            parts += [f"{self.edges[0]:.6g} s to {self.edges[-1]:.6g} s", f"hop {1000 * self.grid.hop_length:.4g} ms"]
        if self.background is not None:
            parts.append(f"scores of {list(self.columns)}")
        return f"<Frames: {', '.join(parts)}>"


def _joined(marks: list[Any]) -> np.ndarray | None:
    return None if marks[0] is None else np.concatenate(marks)


@functools.lru_cache(maxsize=16)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(count))
