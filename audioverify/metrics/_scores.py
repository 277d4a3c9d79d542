"""Counts, and the figures that follow from them."""

from dataclasses import dataclass, field

import numpy as np

from ..core import Label
from ._comparison import Comparison


@dataclass(frozen=True, repr=False)
class Scores:
    """How well detections agree with the truth, counted in events or in segments.

    Attributes
    ----------
    n_true, n_detected : int
        How many there are on each side.
    n_matched : int
        Pairs that agree in time and class.
    n_substituted : int
        Further pairs that agree in time alone. Always 0 within a class.
    per_class : dict of Scores
        The same figures for each label that occurs on either side.

    Examples
    --------
    >>> Scores(n_true=4, n_detected=2, n_matched=2)
    Scores(f_score=0.667, precision=1.000, recall=0.500, error_rate=0.500, n_true=4, n_detected=2, n_matched=2)
    """

    n_true: int
    n_detected: int
    n_matched: int
    n_substituted: int = 0
    per_class: dict[Label, Scores] = field(default_factory=dict)

    @property
    def precision(self) -> float:
        """The share of detections that are right."""
        return share(self.n_matched, self.n_detected, self.n_true)

    @property
    def recall(self) -> float:
        """The share of the truth that was found."""
        return share(self.n_matched, self.n_true, self.n_detected)

    @property
    def f_score(self) -> float:
        """The harmonic mean of precision and recall."""
        return harmonic_mean(self.precision, self.recall)

    @property
    def macro_f_score(self) -> float:
        """The mean of the classes' F-scores, in which a rare class weighs as much as a common one.

        A class that is never detected, or never true, counts with an F-score of 0. sed_eval leaves it out.
        """
        return float(np.mean([scores.f_score for scores in self.per_class.values() or [self]]))

    @property
    def error_rate(self) -> float:
        """Substitutions, misses and insertions over ``n_true``. It can exceed 1."""
        return error_rate(self.n_true, self.n_detected, self.n_matched, self.n_substituted)

    def __repr__(self) -> str:
        rates = [f"{name}={getattr(self, name):.3f}" for name in ("f_score", "precision", "recall", "error_rate")]
        counts = [f"{name}={getattr(self, name)}" for name in ("n_true", "n_detected", "n_matched")]
        return f"Scores({', '.join(rates + counts)})"


def pool(
    comparison: Comparison, true: np.ndarray, detected: np.ndarray, matched: np.ndarray, substituted: float
) -> Scores:
    """Overall scores from the counts of each class. A class that occurs in unknown time alone is left out."""
    counts = np.column_stack([true, detected, matched]).astype(int)
    seen = [comparison.true.label, comparison.detected.label[comparison.is_judged], np.flatnonzero(detected)]
    per_class = {comparison.labels[code]: Scores(*counts[code].tolist()) for code in np.unique(np.concatenate(seen))}
    n_true, n_detected, n_matched = counts.sum(axis=0).tolist()
    return Scores(n_true, n_detected, n_matched, int(substituted), per_class)


def share(hits: float, total: float, other_total: float) -> float:
    """``hits / total``. An empty side is perfect if the other is empty too, and worthless if not."""
    return hits / total if total else float(not other_total)


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)


def error_rate(true: float, detected: float, matched: float, substituted: float) -> float:
    """Errors over the amount of truth, or over 1 where there is none. A substitution is one error, not two."""
    return ((true - matched) + (detected - matched - substituted)) / (true or 1)
