"""Operating points: how a model does on held-out material at each cost per event, and which to choose."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core import Event, Frames
from ..datasets import make_scenes
from ..metrics import event_scores
from ..scoring import USUAL_COST
from ._material import Material, Piece

COSTS = USUAL_COST * 2 ** np.arange(-4, 3.1, 0.5)
_SNRS = (20, 10, 5, 0, -5)
_MOST_SECONDS = 120.0  # of held-out clips, and of background, that are mixed
_VOUCHING_ALARMS = 3  # none seen where 3 were allowed puts the rate within the budget with 95% confidence
_DOUBT = 0.1  # of the F-score of one example: what a cost twice or half the usual one must gain


class OperatingPoint(NamedTuple):
    """A cost per event, and how it did on held-out examples and background."""

    event_cost: float
    f_score: float
    precision: float
    recall: float
    false_alarms_per_hour: float


def held_out_counts(pipeline: Any, material: Material, features: Sequence[Frames], part: int, seed: int) -> np.ndarray:
    """Per cost: the matched, true and detected events, and the false alarms, in one part of the material.

    Annotated events and background count where they were recorded. Clips are mixed over the part's background.
    """
    transformer, model, smoother = (step for _, step in pipeline.steps)
    examples, backgrounds = (
        [p for p in pieces if p.part == part] for pieces in (material.examples, material.backgrounds)
    )
    collar = float(np.clip(np.median(list(material.durations.values())) / 4, 2 * transformer.hop_length_, 1))

    def at_each_cost(frames: Frames) -> list[list[Event]]:
        hop = transformer.hop_length_
        emissions = model._emitter(hop).push(frames, True)
        return list(smoother.predict([model._decoder(hop, cost).push(emissions, True) for cost in COSTS]))

    def count(truth: list[Any], events: list[Event], n_false_alarms: Any) -> np.ndarray:
        scores = event_scores([truth], [events], collar=collar, offsets=False)
        return np.array([scores.n_matched, scores.n_true, scores.n_detected, n_false_alarms])

    counts, layout = np.zeros((len(COSTS), 4), int), material.layout(features)
    truths: dict[tuple[int, bool], list[Any]] = {(piece.recording, piece.is_clip): [] for piece in backgrounds}
    for piece in (example for example in examples if not example.is_clip):
        truths.setdefault((piece.recording, False), []).append((piece.onset, piece.offset, piece.label))
    for (index, is_clip), truth in truths.items():
        (parts, is_quiet), edges = layout[index], features[index].edges
        for row, events in zip(counts, at_each_cost(features[index]), strict=True):
            middles = edges[1:-1].searchsorted([(event.onset + event.offset) / 2 for event in events])
            own = [
                event for event, middle in zip(events, middles, strict=True) if parts[middle] == part and not is_clip
            ]
            row += count(truth, own, np.count_nonzero((parts[middles] == part) & is_quiet[middles]))

    sounds, noises = (_audible(material, pieces, seed) for pieces in ([e for e in examples if e.is_clip], backgrounds))
    if sounds and noises:
        usual = max(0.25, min(4.0, 2 * float(np.median([piece.duration for piece, _ in sounds]))))
        labels, waves = [piece.label for piece, _ in sounds], [wave for _, wave in sounds]
        gap = (2 * usual, 4 * usual) if model.sustained_ else (usual, 2 * usual + 1)
        scenes, annotations = make_scenes(
            waves, labels, [wave for _, wave in noises], snrs=_SNRS, gap=gap, random_state=seed
        )
        for frames, events in zip(transformer.transform(scenes), annotations, strict=True):
            counts += [count(events, found, 0) for found in at_each_cost(frames)]
    return counts


def operating_points(counts: np.ndarray, hours: float) -> list[OperatingPoint]:
    """From the summed counts of all folds, which held out so many hours of background."""
    return [
        OperatingPoint(cost, 2 * hits / max(true + found, 1), hits / max(found, 1), hits / max(true, 1), alarms / hours)
        for cost, (hits, true, found, alarms) in zip(COSTS.tolist(), counts.tolist(), strict=True)
    ]


def best_point(points: Sequence[OperatingPoint], n_examples: int) -> OperatingPoint:
    """The best F-score. The fewer the examples that showed it, the more a cost must gain over the usual one."""
    doubt = _DOUBT / max(n_examples, 1) + 1e-9
    return max(points, key=lambda point: point.f_score - doubt * np.log2(point.event_cost / USUAL_COST) ** 2)


def point_within(points: Sequence[OperatingPoint], budget: float, hours: float, n_examples: int) -> OperatingPoint:
    """The point of most recall from which on false alarms stay within a budget per hour."""
    rates = np.maximum.accumulate([point.false_alarms_per_hour for point in points][::-1])[::-1]
    within = [point for point, rate in zip(points, rates, strict=True) if rate <= budget]
    if not within:
        warnings.warn(
            f"No operating point kept to false_alarms_per_hour={budget:g}; the strictest gave {rates[-1]:.3g} on "
            "held-out background. Check that the background is free of the sounds to find.",
            stacklevel=4,
        )
        return points[-1]
    if budget * hours >= _VOUCHING_ALARMS:
        return max(reversed(within), key=lambda point: point.recall)
    warnings.warn(
        f"There is too little background to vouch for false_alarms_per_hour={budget:g}: {60 * hours:.3g} minutes were "
        f"held out, and it takes {60 * _VOUCHING_ALARMS / budget:.3g}. The operating point is a cautious guess.",
        stacklevel=4,
    )
    wanted = max(within[0].event_cost * (_VOUCHING_ALARMS / (budget * hours)) ** 0.4, best_point(points, n_examples)[0])
    return next((point for point in within if point.event_cost >= wanted), points[-1])


def _audible(material: Material, pieces: list[Piece], seed: int) -> list[tuple[Piece, tuple[np.ndarray, int]]]:
    """A random choice of the pieces that are not digital silence, with their samples."""
    chosen, left = [], _MOST_SECONDS
    for piece in (pieces[index] for index in np.random.default_rng(seed).permutation(len(pieces))):
        if left > 0 and (wave := material.read(piece, _MOST_SECONDS / 2))[0].any():
            chosen.append((piece, wave))
            left -= piece.duration
    return chosen
