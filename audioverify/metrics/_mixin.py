"""The default score of estimators that predict events."""

from __future__ import annotations

from typing import Any

from ._scorer import event_f_scorer


class EventScoreMixin:
    """Lets ``GridSearchCV`` and ``cross_val_score`` work without ``scoring=``."""

    def score(self, X: Any, y: Any) -> float:
        """The event F-score of ``predict(X)`` against ``y``, as by ``event_f_scorer``."""
        return event_f_scorer(self, X, y)
