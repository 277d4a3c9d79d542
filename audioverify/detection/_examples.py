"""The examples in training recordings: where their sound lies, and which are copies of each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core import Frames, Label

N_PARTS = 3  # of the material; each fold holds out one
NEVER = -1  # the part of what is never held out
_COPY_CORRELATION, _COMPARED_SECONDS, _MOST_COMPARED = 0.35, 5.0, 100
_SHORTEST_MARGIN = 0.25  # seconds of quiet at an end of a clip that are not part of its sound


@dataclass(frozen=True)
class Piece:
    """An example, or a stretch of background."""

    recording: int
    onset: float
    offset: float
    label: Label
    is_clip: bool
    part: int = NEVER

    @property
    def duration(self) -> float:
        return self.offset - self.onset


Reader = Callable[[Piece, float], np.ndarray]  # the samples of a piece, up to so many seconds


def dealt(examples: list[Piece], read: Reader) -> list[Piece]:
    """Each class goes round the parts, with copies of a sound together. A class's only sound is never held out."""
    alike = defaultdict(list)
    for example in examples:
        alike[example.label, round(example.duration * 1000)].append(example)
    originals = {example: first for same in alike.values() for example, first in _originals(same, read)}
    turns: dict[Label, dict[Piece, int]] = defaultdict(dict)
    for example in examples:
        turns[example.label].setdefault(originals[example], len(turns[example.label]))
    parts = (turns[e.label][originals[e]] % N_PARTS if len(turns[e.label]) > 1 else NEVER for e in examples)
    return [replace(example, part=part) for example, part in zip(examples, parts, strict=True)]


def trimmed(clip: Piece, energy: Frames) -> Piece:
    """A clip without the silence or the bare noise at its ends, given its log energy."""
    decibels = np.where(energy.silent, -np.inf, energy.values[:, 0] * 10 / np.log(10))
    peak, floor = decibels.max(), np.quantile(decibels[~energy.silent], 0.1)
    loud = np.flatnonzero(decibels > max(peak - 40, floor + 8 if floor < peak - 15 else -np.inf))
    onset, offset = energy.edges[[loud[0], loud[-1] + 1]].tolist()
    return replace(
        clip,
        onset=onset if onset > _SHORTEST_MARGIN else clip.onset,
        offset=offset if offset < clip.offset - _SHORTEST_MARGIN else clip.offset,
    )


def _originals(same: list[Piece], read: Reader) -> Iterator[tuple[Piece, Piece]]:
    """For examples of one class and length, the first with the same waveform, whatever its gain and noise."""
    if len(same) == 1 or same[0].duration < 1e-3:
        yield from zip(same, same, strict=True)
        return
    firsts: list[tuple[Piece, np.ndarray]] = []
    for example in same:
        wave = np.diff(read(example, _COMPARED_SECONDS))  # so that hum does not make copies
        wave /= np.linalg.norm(wave) + 1e-30
        matches = (first for first, other in firsts if wave[: len(other)] @ other[: len(wave)] > _COPY_CORRELATION)
        original = next(matches, example)
        if original is example and len(firsts) < _MOST_COMPARED:
            firsts.append((example, wave))
        yield example, original
