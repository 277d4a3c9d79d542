"""Which unmarked time of a plain list of events is unknown rather than background.

People stop marking, begin late, or mark a few events here and there. A model that is told that all unmarked time is
background learns to rank a lookalike below the marked events, but cannot do that with more events of their own kind. So
if many unmarked sounds outrank the marks that a model lacked, the marking is incomplete. Nothing becomes an example.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from ...core import Event, Label, thread_map, warn
from ...labels import Excerpt, Targets, complement, intersection, touching
from ...network import NetworkAED
from ._held_out import HeldOut, example_folds, score_of

_STEP_SHARE, _LEAST_STEPS = 0.15, 100  # of the fold models
_LEAST_SCORE = 0.1  # a mark counts as scoring no less
_USUAL_RANK, _TOLERATED = 0.6, 3.5  # this quantile of the ranks may be so many times the root of the number of marks
_BUNCHED, _MOST_HEARD = 1 / 3, 7  # marks within this share of their recording may have so many lookalikes each
_ALIKE = 0.1  # the quantile of the marks' scores from which a detection puts its gap between marks in doubt
_FAINTEST = 0.01  # the score from which a detection in such a gap is unknown time

Detections = list[list[Event]]  # of each excerpt


def doubt_unmarked(material: Sequence[Excerpt], targets: Targets, model: NetworkAED) -> list[Excerpt]:
    """The material with what sounds like a target as unknown time, where the marking of that class is incomplete."""
    listed = {index for index, item in enumerate(targets.items) if isinstance(item, list) and item}
    places = [place for place, excerpt in enumerate(material) if excerpt.index in listed]
    if not places:
        return list(material)
    folds, n_steps = example_folds(material), model.get_params()["n_steps"]
    fold_models = clone(model).set_params(n_steps=max(round(_STEP_SHARE * n_steps), min(n_steps, _LEAST_STEPS)))
    fold_models.fit(
        [excerpt.frames for excerpt in material],
        [excerpt.annotation for excerpt in material],
        per_network=HeldOut([[] for _ in material], folds).per_network(material),
        hard_negatives=False,  # they would be the very events that went unmarked
    )
    excerpts, lacked = [material[place] for place in places], [[fold[place] for place in places] for fold in folds]
    found = thread_map(lambda fold: [fold_models.candidates(own.frames, fold) for own in excerpts], range(len(folds)))

    for label, duration in fold_models.durations_.items():
        own = [[[event for event in events if event.label == label] for events in fold] for fold in found]
        unmarked = [list(map(_unmarked, fold, excerpts, strict=True)) for fold in own]
        scores, ranks = _ranked_marks(label, excerpts, lacked, own, unmarked)
        merged = [list(itertools.chain(*events)) for events in zip(*unmarked, strict=True)]
        n_heard = sum(score_of(event) >= _LEAST_SCORE for events in merged for event in events) / len(folds)
        if not ranks or not _is_incomplete(ranks, n_heard, _spread(label, excerpts)):
            continue
        alike = max(float(np.quantile(scores, _ALIKE)), _LEAST_SCORE)
        counts = Counter(
            e.index for e, events in zip(excerpts, merged, strict=True) for x in events if score_of(x) >= alike
        )
        if not counts:  # many sounds were heard, but none is like the marks
            continue
        excerpts = [_doubting(*pair, alike, duration) for pair in zip(excerpts, merged, strict=True)]
        warn(
            f"The marking of {label!r} seems incomplete, above all in X[{max(counts, key=counts.__getitem__)}]: "
            "unmarked sounds are as much like it as the marked ones. They are learnt neither as examples nor as "
            "background. To say what was reviewed, give Annotation(events, reviewed=[(start, end)])."
        )
    doubted = dict(zip(places, excerpts, strict=True))
    return [doubted.get(place, excerpt) for place, excerpt in enumerate(material)]


def _unmarked(found: list[Event], excerpt: Excerpt) -> list[Event]:
    return list(itertools.compress(found, ~touching(found, excerpt.annotation)))


def _ranked_marks(
    label: Label,
    excerpts: Sequence[Excerpt],
    lacked: Sequence[Detections],
    found: Sequence[Detections],
    unmarked: Sequence[Detections],
) -> tuple[list[float], list[int]]:
    """For each mark of a class, its score from the fold model that lacked it, and how many unmarked sounds beat that.

    A lone mark cannot be held out, so there all the models score it.
    """
    if not any(event.label == label for fold in lacked for events in fold for event in events):
        lacked = [[list(excerpt.annotation) for excerpt in excerpts]] * len(lacked)
    scores, ranks = [], []
    for fold_marks, fold_found, fold_unmarked in zip(lacked, found, unmarked, strict=True):
        others = np.sort([score_of(event) for events in fold_unmarked for event in events])
        for marks, events in zip(fold_marks, fold_found, strict=True):
            onsets, offsets, values = np.reshape([(*event[:2], score_of(event)) for event in events], (-1, 3)).T
            for mark in (mark for mark in marks if mark.label == label):
                scores.append(values[(onsets <= mark.offset) & (mark.onset <= offsets)].max(initial=_LEAST_SCORE))
                ranks.append(len(others) - int(others.searchsorted(scores[-1])))
    return scores, ranks


def _is_incomplete(ranks: list[int], n_heard: float, spread: float) -> bool:
    """Whether unmarked sounds outrank the usual mark, or far outnumber marks that lie in one corner of a recording.

    A few marks from one bout are more like each other than like later events, so their ranks alone may not tell.
    """
    is_outranked = np.quantile(ranks, _USUAL_RANK) > _TOLERATED * np.sqrt(len(ranks))
    return bool(is_outranked or (spread < _BUNCHED and n_heard > _MOST_HEARD * len(ranks)))


def _spread(label: Label, excerpts: Sequence[Excerpt]) -> float:
    """The share of its recording that a class's marks usually span. One or two marks show none, and count as 1."""
    spreads = []
    for _, own in itertools.groupby(excerpts, key=lambda excerpt: excerpt.index):
        parts = list(own)
        onsets = [event.onset for part in parts for event in part.annotation if event.label == label]
        length = parts[-1].span[1] - parts[0].span[0]
        spreads += [np.ptp(onsets) / length if len(onsets) > 2 else 1 for _ in onsets[:1]] * len(onsets)
    return float(np.mean(spreads))


def _doubting(excerpt: Excerpt, unmarked: list[Event], alike: float, margin: float) -> Excerpt:
    """In each gap between marks with a detection that scores ``alike``, the time around all detections is unknown.

    The rest of such a gap is still learnt as background, but false alarms can no longer be counted in it.
    """
    gaps = complement([event[:2] for event in excerpt.annotation], excerpt.span[1])
    doubted = list(itertools.compress(gaps, touching(gaps, [each for each in unmarked if score_of(each) >= alike])))
    around = [(max(0, each.onset - margin), each.offset + margin) for each in unmarked if score_of(each) >= _FAINTEST]
    return replace(
        excerpt.hiding(intersection(around, doubted)), typical=intersection(excerpt.typical, complement(doubted))
    )
