"""Events, scores and audio of any length, reduced to about as many columns as a picture has pixels.

Each reduction keeps extremes, so that one short event still shows in a day of audio.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from ..audio import Recording, Source, open_recording, read_blocks
from ..core import Event, Frames

N_COLUMNS = 2000
_FRAME_LENGTH = 0.03  # seconds, rounded to a power of two in samples
_LEAST_FRAMES, _LEAST_FRAME_SIZE = 100, 128  # a brief stretch gets shorter frames, down to so many samples


class Span(NamedTuple):
    """The seconds that are shown."""

    onset: float
    offset: float

    @property
    def length(self) -> float:
        return self.offset - self.onset


def bars(events: list[tuple[float, float]], span: Span) -> np.ndarray:
    """Rows of onset and offset for the events in view, in order. Those less than a column apart are joined."""
    times = np.array(sorted(events)).reshape(-1, 2)
    onsets, offsets = times[(times[:, 1] >= span.onset) & (times[:, 0] <= span.offset)].T
    reached = np.maximum.accumulate(offsets)
    is_first = onsets - np.append(-np.inf, reached[:-1]) > span.length / N_COLUMNS
    return np.column_stack([onsets[is_first], reached[np.roll(is_first, -1)]])


def boxes(events: Sequence[Event], span: Span) -> np.ndarray:
    """Rows of onset, offset and band in kHz for the events in view. Of those that look the same, one is kept."""
    rows = np.array([(*event[:2], *event.band) for event in events if event.band]).reshape(-1, 4) / (1, 1, 1000, 1000)
    rows = rows[(rows[:, 1] >= span.onset) & (rows[:, 0] <= span.offset)]
    looks = np.column_stack([np.round(rows[:, :2] * N_COLUMNS / span.length), rows[:, 2:]])
    return rows[np.unique(looks, axis=0, return_index=True)[1]]


def envelope(frames: Frames, span: Span) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges in time of the columns in view, and the lowest and highest of each score in each."""
    # Bisection, since the edges of a whole day would outweigh its values.
    first = bisect_right(range(len(frames)), span.onset, key=lambda index: frames[index : index + 1].edges[1])
    stop = bisect_left(range(len(frames)), span.offset, key=lambda index: frames[index : index + 1].edges[0])
    shown = frames[first:stop]
    starts = np.arange(0, len(shown), max(1, len(shown) // N_COLUMNS))
    edges = np.array([*(shown[start:][:1].edges[0] for start in starts.tolist()), shown[-1:].edges[-1]])
    return edges, np.minimum.reduceat(shown.values, starts), np.maximum.reduceat(shown.values, starts)


def peak_spectrogram(recording: Recording, span: Span) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    """The highest level in dB of each frequency (rows) in each column, and the image's extent in seconds and kHz."""
    with open_recording(recording) as source:
        rate, n_samples = source.rate, max(1, round(span.length * source.rate))
        length = 2 ** round(math.log2(min(_FRAME_LENGTH * rate, max(n_samples / _LEAST_FRAMES, _LEAST_FRAME_SIZE))))
        hop = min(max(1, n_samples // N_COLUMNS), length)
        per_column = max(1, round(n_samples / N_COLUMNS / hop))
        width, window = hop * per_column, np.hanning(length).astype(np.float32)
        n_columns, lead = math.ceil(n_samples / width), (length - hop) // 2  # a frame is centred on its hop

        pieces, held = [], np.zeros(0, np.float32)
        for block in _padded(source, round(span.onset * rate) - lead, n_columns * width + length - hop):
            held = np.concatenate([held, block])
            if ready := max(0, len(held) - length + hop) // width:
                frames = sliding_window_view(held, length)[::hop][: ready * per_column]
                pieces.append(np.abs(scipy.fft.rfft(frames * window)).reshape(ready, per_column, -1).max(axis=1))
                held = held[ready * width :]
    levels = 20 * np.log10(np.concatenate(pieces).T + 1e-10)
    return levels, (span.onset, span.onset + n_columns * width / rate, 0.0, rate / 2000)


def _padded(source: Source, start: int, count: int) -> Iterator[np.ndarray]:
    """``count`` mono samples from ``start`` on, in blocks, with zeros where the recording has none."""
    yield np.zeros(max(0, -start), np.float32)
    count += min(0, start)
    for block in read_blocks(source, max(0, start), count):
        count -= len(block)
        yield block
    for left in range(count, 0, -source.block_size):
        yield np.zeros(min(left, source.block_size), np.float32)


def score_tracks(blocks: Iterable[Frames]) -> tuple[Frames | None, Frames | None]:
    """The margin and the probabilities from consecutive blocks of scores. At most one of them is not None.

    Scores that all lie between 0 and 1 are probabilities. Of others, only the margin is kept.
    """
    margins, probabilities = [], []
    are_probabilities = True
    for block in blocks:
        if not isinstance(block, Frames):
            raise ValueError(f"scores must be the score Frames of one recording, got {type(block).__name__}.")
        margins.append(_best_margin(block))
        are_probabilities &= block.values.min(initial=0) >= 0 and block.values.max(initial=1) <= 1
        if are_probabilities:
            probabilities.append(block)
    if not margins:
        return None, None
    return (None, Frames.join(probabilities)) if are_probabilities else (Frames.join(margins), None)


def _best_margin(scores: Frames) -> Frames:
    """By how much the best class beats the background at each frame."""
    background, values = scores.background_column(), scores.values
    best = np.full((len(scores), 1), -np.inf, values.dtype)
    for column in set(range(values.shape[1])) - {background}:  # one at a time, so that a day's scores are not copied
        np.maximum(best, values[:, column, None], out=best)
    best -= values[:, background, None]
    return scores.with_values(best, ("margin",))
