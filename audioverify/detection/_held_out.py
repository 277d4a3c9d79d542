"""Counting a model's hits and false alarms, at each cost per event, in the part of the material that it never saw."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..core import Event, Frames, owners
from ..datasets import make_scenes
from ..metrics import event_scores
from ._examples import Piece
from ._material import Material, Split
from ._operating import COSTS

_SNRS = (20, 10, 5, 0, -5)
_MOST_SECONDS = 120.0  # of held-out clips, and of background, that are mixed


def held_out_counts(pipeline: Any, material: Material, split: Split, part: int) -> np.ndarray:
    """A row per cost: the matched, true and detected events, and the false alarms."""
    examples = [example for example in material.examples if example.part == part]
    backgrounds = [piece for piece in split.backgrounds if piece.part == part]
    collar = float(np.clip(np.median(list(material.durations.values())) / 4, 2 * pipeline[0].hop_length_, 1))
    counts = np.zeros((len(COSTS), 4), int)

    def add(truth: list[Any], found: list[list[Event]]) -> None:
        for row, events in zip(counts, found, strict=True):
            scores = event_scores([truth], [events], collar=collar, offsets=False)
            row[:3] += scores.n_matched, scores.n_true, scores.n_detected

    # Annotated events and background count where they were recorded.
    truths = defaultdict(list)
    for event in (example for example in examples if not example.is_clip):
        truths[event.recording].append((event.onset, event.offset, event.label))
    annotated = {*truths, *(piece.recording for piece in backgrounds if not piece.is_clip)}
    for index in sorted({*truths, *(piece.recording for piece in backgrounds)}):
        parts, is_quiet, edges = split.parts[index], split.is_quiet[index], split.edges[index]
        found = [
            [event for event in events if parts[owners(edges, *[(event.onset + event.offset) / 2] * 2)] == part]
            for events in _at_each_cost(pipeline, split.features[index])
        ]
        counts[:, 3] += [sum(is_quiet[owners(edges, *event[:2])].all() for event in events) for events in found]
        if index in annotated:
            add(truths[index], found)

    scenes, annotations = _scenes(pipeline[1], material, [e for e in examples if e.is_clip], backgrounds)
    for scene, truth in zip(scenes, annotations, strict=True):
        add(truth, _at_each_cost(pipeline, pipeline[0].transform([scene])[0]))
    return counts


def _at_each_cost(pipeline: Any, features: Frames) -> list[list[Event]]:
    return [pipeline[2].predict([scores])[0] for scores in pipeline[1].scores_at(features, COSTS)]


def _scenes(model: Any, material: Material, clips: list[Piece], backgrounds: list[Piece]) -> tuple[list, list]:
    """Clips mixed over background, with the truth."""
    if not clips:
        return [], []
    rng = np.random.default_rng(model.random_state)
    clips, backgrounds = _some(clips, rng), _some(backgrounds, rng)
    sounds, noises = ([(material.read(p, _MOST_SECONDS), material.rate) for p in own] for own in (clips, backgrounds))
    pause = float(np.clip(2 * np.median([clip.duration for clip in clips]), 0.25, 4))
    gap = (2 * pause, 4 * pause) if model.sustained_ else (pause, 2 * pause + 1)
    return make_scenes(sounds, [clip.label for clip in clips], noises, snrs=_SNRS, gap=gap, random_state=rng)


def _some(pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    """A random choice of pieces that just fill the time allowed."""
    shuffled = [pieces[index] for index in rng.permutation(len(pieces))]
    return shuffled[: 1 + np.cumsum([piece.duration for piece in shuffled]).searchsorted(_MOST_SECONDS)]
