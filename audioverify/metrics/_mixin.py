"""The default score of estimators that predict events."""

from typing import Any

from ._scorer import event_f_scorer


class EventScoreMixin:
    """Lets ``GridSearchCV`` and ``cross_val_score`` work without ``scoring=``."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The event F-score of ``predict(X)`` against ``y``, as by ``event_f_scorer``.

        A labelled clip counts as one event, which is found if its class is detected anywhere in the clip. Nothing is
        counted in the unknown time of an ``Annotation``. ``sample_weight`` weighs the events of each recording.
        """
        return event_f_scorer(self, X, y, sample_weight)
