"""The features that a model is given, in any of their three forms."""

import functools
import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data
lazy import pandas as pd

from ..core import Frames, Processor, Sequences, frames_within, map_recordings, ragged, thread_map, timed
from ..labels import Targets

_EDGE_FRAMES = 8  # a stretch of background this short may be just the edge of an event
_N_PIECES = 12  # into which a lone recording is cut
_RUN_FRAMES = 8192
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


@dataclass(frozen=True, eq=False)
class Segments:
    """Labelled stretches of audible frames."""

    sequences: Sequences
    codes: np.ndarray  # the class index of each
    recordings: np.ndarray  # the recording that each is from

    def where(self, chosen: np.ndarray) -> Segments:
        """The segments that a mask chooses."""
        return Segments(self.sequences.where(chosen), self.codes[chosen], self.recordings[chosen])

    def without_copies(self) -> Segments:
        """The segments without those that repeat an earlier one exactly."""
        digests = [hash(values.tobytes()) for values in np.split(self.sequences.values, self.sequences.bounds[1:-1])]
        return self.where(np.isin(np.arange(len(digests)), np.unique(digests, return_index=True)[1]))

    def with_pieces_of(self, code: int) -> Segments:
        """The segments with this class cut into pieces if it is one segment, so that some of it can be held out."""
        (own,), bounds = np.nonzero(self.codes == code), self.sequences.bounds
        if len(own) > 1:
            return self
        cuts = np.union1d(bounds, np.linspace(bounds[own[0]], bounds[own[0] + 1], _N_PIECES + 1).astype(np.int64))
        sources = bounds.searchsorted(cuts[:-1], side="right") - 1
        return Segments(Sequences(self.sequences.values, cuts), self.codes[sources], self.recordings[sources])


@dataclass(frozen=True, eq=False)
class Batch:
    """Recordings as frames, or a plain table whose rows are recordings of one frame each."""

    items: Sequence[Frames | np.ndarray]  # a table is the only item
    is_table: bool

    @functools.cached_property
    def recordings(self) -> list[Frames]:
        """The items as ``Frames``. Plain arrays are wrapped only on demand, since that costs as much as scoring."""
        return [item if isinstance(item, Frames) else Frames.from_hop(item, None) for item in self.items]

    def __len__(self) -> int:
        return len(self.items[0] if self.is_table else self.items)

    @property
    def hop_length(self) -> float | None:
        """The seconds from one frame to the next, or None if no recording has times."""
        return next(filter(None, map(_hop_length, self.items)), None)

    def __getitem__(self, index: int) -> Frames:
        return self.recordings[0][index : index + 1] if self.is_table else self.recordings[index]

    def each(self) -> list[Frames]:
        """The recordings one by one."""
        return [self[index] for index in range(len(self))]

    def audible(self) -> Sequences:
        """Each recording without its digital silence."""
        if self.is_table:
            return Sequences(self.recordings[0].values, np.arange(len(self) + 1))
        return Sequences.of(list(map(_audible, self.items)))

    def map_audible(self, function: Callable[[Sequences], np.ndarray]) -> np.ndarray:
        """Apply a function that gives a row per sequence to all recordings, without their digital silence.

        Short recordings are joined into runs that fit the processor's cache, and the runs are shared among threads.
        """
        if self.is_table:
            return np.concatenate(thread_map(function, self.audible().parts()))
        arrays = list(map(_audible, self.items))
        runs = np.cumsum([0, *map(len, arrays[:-1])]) // _RUN_FRAMES
        cuts = [0, *(np.flatnonzero(np.diff(runs)) + 1), len(arrays)]
        return np.concatenate(
            thread_map(lambda run: function(Sequences.of(arrays[run[0] : run[1]])), list(itertools.pairwise(cuts)))
        )

    def segments(self, targets: Targets) -> Segments:
        """The frames of each event and each stretch of known background. Every class must have some.

        Frames that belong to several classes at once teach only a class that has no others.
        """
        if targets.has_events:
            found = [(index, *part) for index in range(len(self)) for part in self._parts(targets, index)]
            if not found:
                raise ValueError("y marks no event and no reviewed time, so there is nothing to learn from.")
            has_own = {code for _, code, _, own in found if len(own)}
            arrays = [own if code in has_own else every for _, code, every, own in found]
            recordings, codes = np.transpose([part[:2] for part in found])
            segments = Segments(Sequences.of(arrays), codes, recordings)
        else:
            segments = Segments(self.audible(), np.searchsorted(targets.classes, targets.items), np.arange(len(self)))
        segments = segments.where(segments.sequences.lengths > 0)
        if missing := np.delete(targets.classes, segments.codes).tolist():
            raise ValueError(
                f"The class {missing[0]!r} has no labelled audio, or only digital silence. Add a recording of it."
            )
        quiet = segments.sequences.lengths[segments.codes == targets.background]
        if (
            targets.has_events
            and 0 < quiet.max(initial=0) <= _EDGE_FRAMES
            and any(frames.silent[:-1].any() for frames in self.recordings)
        ):
            message = (
                "The background is nearly all digital silence, so any sound will count as an event. Add real noise."
            )
            warnings.warn(message, stacklevel=4)
        return segments

    def process(self, start: Callable[[float | None], Processor]) -> np.ndarray:
        """Each recording through a processor of its own, which ``start`` makes for the hop in seconds."""
        results = map_recordings(lambda frames: start(_hop_length(frames)).push(frames, True), self.recordings)
        return results[0].values if self.is_table else ragged(results)

    def stretches(self, targets: Targets, index: int) -> list[tuple[int, slice]]:
        """The class index and the frames of each event and each stretch of known background in one recording."""
        frames = self[index]
        if not targets.is_timed(index):
            return [(code, slice(0, len(frames))) for *_, code in targets.segments(index, 1.0)]
        edges, least = frames.edges, timed(_hop_length(frames)) / 2
        return [
            (code, frames_within(edges, onset, offset))
            for onset, offset, code in targets.segments(index, edges[-1])
            if offset >= edges[0] and (code != targets.background or offset - onset >= least)
        ]

    def _parts(self, targets: Targets, index: int) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """For each stretch its class index, its audible frames, and those of them that no other sound shares."""
        frames, stretches = self[index], self.stretches(targets, index)
        is_present = np.zeros((len(targets.classes), len(frames)), bool)
        for code, stretch in stretches:
            is_present[code, stretch] = code != targets.background
        is_own = (is_present.sum(axis=0) < 2) & ~frames.silent
        return [(code, _audible(frames[part]), frames.values[part][is_own[part]]) for code, part in stretches]


class FramesTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer whose output is :class:`Frames` per recording, which no data frame can hold."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Otherwise scikit-learn wraps each subclass's output anew under set_config(transform_output="pandas").
        super().__init_subclass__(**kwargs | {"auto_wrap_output_keys": None})
        if "transform" in vars(cls):
            cls.transform = _keeping_index(cls.transform)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", a series of recordings gives a series of :class:`Frames` with the same index."""
        if transform is not None:
            self._transform_output = transform
        return self

    def __sklearn_clone__(self) -> Self:
        return super().__sklearn_clone__().set_output(transform=getattr(self, "_transform_output", None))


def _keeping_index(transform: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Under pandas output the index must reach ``Pooling``, or ``ColumnTransformer`` cannot align its rows."""

    @functools.wraps(transform)
    def wrapper(self: Any, X: Any) -> Any:
        result = transform(self, X)
        output = getattr(self, "_transform_output", get_config()["transform_output"])
        if output == "pandas" and hasattr(X, "iloc") and result.ndim == 1:
            return pd.Series(result, X.index)
        return result

    return wrapper


def check_batch(estimator: Any, X: Any, *, reset: bool) -> Batch:
    """Check features. With ``reset`` the estimator remembers their width and hop; without, they must be the same."""
    if isinstance(X, Frames):
        raise ValueError("Expected a list of Frames, one per recording, got a single one. Wrap it in a list: [frames].")
    if _holds_recordings(X):
        batch = Batch([_check_recording(item, index) for index, item in enumerate(X)], is_table=False)
        if reset:
            estimator.n_features_in_ = batch.items[0].shape[1]
    else:
        table = validate_data(estimator, X, reset=reset, dtype=[np.float64, np.float32], order="C")
        batch = Batch([Frames.from_hop(table, None)], is_table=True)
    if reset:
        estimator.hop_length_ = batch.hop_length
    for index, frames in enumerate(batch.items):
        if frames.shape[1] != estimator.n_features_in_:
            raise ValueError(
                f"X[{index}] has {frames.shape[1]} features, but {type(estimator).__name__} "
                f"is expecting {estimator.n_features_in_} features as input."
            )
        hop, expected = _hop_length(frames), estimator.hop_length_
        if hop and expected and not math.isclose(hop, expected, rel_tol=0.01):
            raise ValueError(f"X[{index}] has a hop of {hop:g} s, but the features in fit had {expected:g} s.")
    return batch


def _holds_recordings(X: Any) -> bool:
    is_ragged = isinstance(X, (list, tuple)) or (getattr(X, "ndim", 0) == 1 and X.dtype.kind in "OU")
    if not is_ragged or not len(X):
        return False
    first = next(iter(X))
    is_waveform = isinstance(first, tuple) and len(first) == 2 and np.ndim(first[0]) > np.ndim(first[1])
    if is_waveform or isinstance(first, str) or hasattr(first, "__fspath__"):
        raise ValueError("Expected features, got audio. Start a pipeline with MFCCTransformer().")
    return isinstance(first, Frames) or np.ndim(first) == 2


def _check_recording(item: Any, index: int) -> Frames | np.ndarray:
    if not isinstance(item, Frames) and not (type(item) is np.ndarray and item.ndim == 2 and item.dtype in _FLOATS):
        try:
            item = Frames.from_hop(item, None)
        except ValueError as error:
            raise ValueError(f"X[{index}]: {error}") from None
    values = item.values if isinstance(item, Frames) else item
    if not values.size:
        raise ValueError(f"X[{index}] is empty: its shape is {values.shape}.")
    # The sum of squares is the quicker test, but it may overflow.
    if not math.isfinite(np.vdot(values, values)) and not np.isfinite(values).all():
        raise ValueError(f"X[{index}] contains NaN or infinity.")
    return item


def _audible(item: Frames | np.ndarray) -> np.ndarray:
    if not isinstance(item, Frames):
        return item
    return item.values[~item.silent] if item.silent.any() else item.values


def _hop_length(item: Frames | np.ndarray) -> float | None:
    return item.grid.hop_length if isinstance(item, Frames) and item.grid else None
