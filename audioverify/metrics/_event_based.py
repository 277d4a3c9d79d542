"""Scores that pair each true event with at most one detection."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Label, check_number
from ._scores import Scores, pool
from ._timeline import Timeline, compare, instants

_SLACK = 1e-6  # seconds by which the search is wider than the collar, so that rounding loses no pair


def event_scores(
    y_true: Any,
    y_pred: Any,
    *,
    collar: float = 0.2,
    offsets: bool = True,
    durations: Any = None,
    background: Label = None,
) -> Scores:
    """Event-based F-score and error rate, as in the DCASE challenges.

    Parameters
    ----------
    y_true, y_pred : sequence
        For each recording, its events or a label that counts as one event over all of it. A flat list of events is
        one recording. Two dicts are paired by their keys.
    collar : float, default=0.2
        Seconds by which onsets may differ. Offsets may differ by this or by half the true length, whichever is more.
    offsets : bool, default=True
        Whether offsets must agree too.
    durations : float or sequence of float, optional
        Seconds of each recording. Needed only for those that have a label in place of events.
    background : label, optional
        The class that is no event. By default "background" in any letter case.

    Returns
    -------
    Scores
        Counted in events under the best one-to-one matching, and pooled over the recordings.

    Examples
    --------
    >>> true = [(1.0, 2.0, "knock"), (5.0, 6.0, "cough")]
    >>> found = [(1.1, 2.1, "knock"), (5.0, 9.0, "cough")]
    >>> event_scores([true], [found]).f_score
    0.5
    >>> event_scores([true], [found], offsets=False).per_class["cough"].recall
    1.0
    """
    check_number(collar, "collar", at_least=0)
    true, detected, labels, _ = compare(y_true, y_pred, durations, background)
    pairs = _pairs_in_time(true, detected, collar, offsets)
    matches = _best_matching(pairs[true.label[pairs[:, 0]] == detected.label[pairs[:, 1]]])
    counted = (true.label, detected.label, true.label[matches[:, 0]])
    n_true, n_detected, n_matched = (np.bincount(codes, minlength=len(labels)) for codes in counted)
    return pool(labels, n_true, n_detected, n_matched, _count_substitutions(pairs, matches))


def _pairs_in_time(true: Timeline, detected: Timeline, collar: float, offsets: bool) -> np.ndarray:
    """Sorted rows of (true index, detected index) for the events that agree in time, whatever their class."""
    onsets = instants(detected.recording, detected.onset)
    order = np.argsort(onsets)
    reach = collar + _SLACK
    first = np.searchsorted(onsets[order], instants(true.recording, true.onset - reach), "left")
    last = np.searchsorted(onsets[order], instants(true.recording, true.onset + reach), "right")
    counts = last - first
    i = np.repeat(np.arange(len(counts)), counts)
    j = order[np.arange(len(i)) + np.repeat(last - counts.cumsum(), counts)]

    agree = np.abs(true.onset[i] - detected.onset[j]) <= collar
    if offsets:
        tolerance = np.maximum(collar, (true.offset - true.onset) / 2)
        agree &= np.abs(true.offset[i] - detected.offset[j]) <= tolerance[i]
    pairs = np.column_stack([i, j])[agree]
    return pairs[np.lexsort(pairs.T[::-1])]


def _best_matching(pairs: np.ndarray) -> np.ndarray:
    """A largest set of ``pairs`` in which no event occurs twice."""
    i, j = pairs.T
    if np.bincount(i).max(initial=0) <= 1 and np.bincount(j).max(initial=0) <= 1:
        return pairs  # nothing is contested, which is usual
    from scipy.sparse import csgraph, csr_array

    # Which of several best matchings is taken decides what is left to substitute. Detections choose in the order of
    # their first pair, as in sed_eval.
    _, first_pair, which = np.unique(j, return_index=True, return_inverse=True)
    turn = first_pair[which]
    graph = csr_array((np.ones(len(pairs), bool), (turn.astype(np.int32), i.astype(np.int32))))
    partner = csgraph.maximum_bipartite_matching(graph, perm_type="column")
    return pairs[partner[turn] == i]


def _count_substitutions(pairs: np.ndarray, matches: np.ndarray) -> int:
    """Each missed event in turn takes the first spare detection that agrees with it in time, as in sed_eval."""
    used_true, used_detected = (set(side) for side in matches.T.tolist())
    for i, j in zip(*pairs.T.tolist(), strict=True):
        if i not in used_true and j not in used_detected:
            used_true.add(i)
            used_detected.add(j)
    return len(used_true) - len(matches)
