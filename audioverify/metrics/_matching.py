"""Which detection stands for which true event."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..core import check_number
from ._comparison import Comparison
from ._timeline import Timeline, intersections, onsets_within

_SLACK = 1e-9  # seconds, so that rounding loses no pair


@dataclass(frozen=True)
class Tolerance:
    """When two events agree in time; see :func:`event_scores`."""

    collar: float = 0.2
    offsets: bool = True
    iou: float | None = None

    def __post_init__(self) -> None:
        check_number(self.collar, "collar", at_least=0)
        check_number(self.iou, "iou", above=0, at_most=1, optional=True)

    def describe(self) -> str:
        if self.iou is not None:
            return f"an intersection over union of at least {self.iou:g}"
        return f"{'onset and offset' if self.offsets else 'onset'}, with a collar of {self.collar:g} s"

    def pairs(self, comparison: Comparison) -> np.ndarray:
        """Sorted rows of (true index, detected index) for the events that agree in time, whatever their class."""
        true, detected = (_without_times(side, comparison.is_clip) for side in (comparison.true, comparison.detected))
        if self.iou is not None:
            i, j, shared = intersections(true, detected, "recording")
            agree = shared.length + _SLACK >= self.iou * (true.length[i] + detected.length[j] - shared.length)
        else:
            reach = self.collar + _SLACK
            i, j = onsets_within(
                true._replace(onset=true.onset - reach, offset=true.onset + reach), detected, "recording"
            )
            agree = np.abs(true.onset[i] - detected.onset[j]) <= self.collar
            if self.offsets:
                agree &= np.abs(true.offset[i] - detected.offset[j]) <= np.maximum(self.collar, true.length[i] / 2)
        return np.column_stack(np.divmod(np.sort((i * detected.size + j)[agree]), max(detected.size, 1)))


def match_events(
    comparison: Comparison, tolerance: Tolerance, priority: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, int]:
    """Which detections are right, which count at all, and how many of the wrong ones are substitutions.

    Of detections that compete for a true event, those of higher ``priority`` win; by default those in known time.
    """
    pairs = tolerance.pairs(comparison)
    matches = _best_matching(comparison, pairs, comparison.is_judged.astype(int) if priority is None else priority)
    is_right = np.zeros(comparison.detected.size, bool)
    is_right[matches[:, 1]] = True
    is_counted = is_right | comparison.is_judged
    is_spare = (is_counted & ~is_right)[pairs[:, 1]] & np.isin(pairs[:, 0], matches[:, 0], invert=True)
    return is_right, is_counted, _count_substitutions(pairs[is_spare])


def _best_matching(comparison: Comparison, pairs: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """A largest set of ``pairs`` of one class in which no event occurs twice.

    Detections take their turn by falling ``priority``, and one that has a partner always keeps one. So the matching
    is also a largest one for the detections at or above any priority.
    """
    pairs = pairs[comparison.true.label[pairs[:, 0]] == comparison.detected.label[pairs[:, 1]]]
    i, j = pairs.T
    is_contested = (np.bincount(i)[i] > 1) | (np.bincount(j)[j] > 1)
    i, j = pairs[is_contested].T
    detections, firsts, counts = np.unique(j, return_index=True, return_counts=True)
    choices = tuple(i[np.argsort(j, kind="stable")].tolist())
    order, stops = np.lexsort((firsts, -priority[detections])), counts.cumsum()
    spans = zip(*(column[order].tolist() for column in (detections, stops - counts, stops)), strict=True)
    candidates = {detection: choices[start:stop] for detection, start, stop in spans}

    # Which of several best matchings is taken decides what is left to substitute. As in sed_eval, detections of one
    # priority first take what is free, in the order of their first pair.
    partner: dict[int, int] = {}
    exhausted: set[int] = set()
    for _, equals in groupby(candidates, key=priority.tolist().__getitem__):
        waiting = []
        for detection in equals:
            for true in candidates[detection]:
                if true not in partner:
                    partner[true] = detection
                    break
            else:
                waiting.append(detection)
        for detection in waiting:
            _make_room(detection, candidates, partner, exhausted)
    return np.concatenate([pairs[~is_contested], np.array([list(partner), list(partner.values())], int).T])


def _make_room(detection: int, candidates: dict[int, tuple], partner: dict[int, int], exhausted: set[int]) -> None:
    """Give a detection a true event by moving others on to their next choice, along a shortest augmenting path.

    ``partner`` maps true events to detections. ``exhausted`` holds the true events from which no such path leads.
    """
    came_from: dict[int, int | None] = {}  # for each true event reached, the one whose partner would move to it
    queue: list[int | None] = [None]
    for given_up in queue:
        for true in candidates[detection if given_up is None else partner[given_up]]:
            if true in came_from or true in exhausted:
                continue
            came_from[true] = given_up
            if true not in partner:
                while (previous := came_from[true]) is not None:
                    partner[true], true = partner[previous], previous
                partner[true] = detection
                return
            queue.append(true)
    exhausted.update(came_from)


def _count_substitutions(spare_pairs: np.ndarray) -> int:
    """Each missed event in turn takes the first wrong detection that agrees with it in time, as in sed_eval."""
    used_true, used_detected = set(), set()
    for i, j in zip(*spare_pairs.T.tolist(), strict=True):
        if i not in used_true and j not in used_detected:
            used_true.add(i)
            used_detected.add(j)
    return len(used_true)


def _without_times(events: Timeline, is_clip: np.ndarray) -> Timeline:
    """A clip's label says nothing of time, so all events in such a clip are given the same."""
    untimed = is_clip[events.recording]
    return events._replace(onset=np.where(untimed, 0, events.onset), offset=np.where(untimed, 1, events.offset))
