"""The event F-score as a scorer for scikit-learn's model selection."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import audio
from ..base import setting_of
from ..core import Frames, check_number, is_label
from ._event_based import event_scores


@dataclass(frozen=True)
class EventFScorer:
    """The event F-score of ``estimator.predict(X)``; see :func:`make_event_f_scorer`."""

    collar: float
    offsets: bool

    def __call__(self, estimator: Any, X: Any, y_true: Any) -> float:
        y_pred = estimator.predict(X)
        if len(y_true) != len(y_pred):
            raise ValueError(f"y needs one item for each of the {len(y_pred)} recordings, got {len(y_true)}.")
        recordings = audio.check_recordings(X)
        rate = setting_of(estimator, "input_rate")
        durations = [
            _duration(recording, rate) if is_label(true) or is_label(detected) else None
            for recording, true, detected in zip(recordings, y_true, y_pred, strict=True)
        ]
        background = setting_of(estimator, "background_")
        if isinstance(recordings[0], Frames) and recordings[0].background is not None:  # scores, for a last step
            background = recordings[0].columns[recordings[0].background]
        return event_scores(
            y_true, y_pred, collar=self.collar, offsets=self.offsets, durations=durations, background=background
        ).f_score


def make_event_f_scorer(*, collar: float = 0.2, offsets: bool = True) -> Callable[[Any, Any, Any], float]:
    """A scorer of the event F-score, for ``scoring=`` in ``GridSearchCV`` or ``cross_val_score``.

    A label in ``y`` counts as one event over the whole recording, unless it is the estimator's background.
    ``event_f_scorer`` is this scorer with the defaults.

    Parameters
    ----------
    collar, offsets
        As for :func:`event_scores`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``. It can be pickled.

    Examples
    --------
    >>> make_event_f_scorer(collar=0.5, offsets=False)
    EventFScorer(collar=0.5, offsets=False)
    """
    check_number(collar, "collar", at_least=0)
    return EventFScorer(collar, offsets)


event_f_scorer = make_event_f_scorer()


def _duration(recording: Any, input_rate: int | None) -> float:
    return (
        recording.duration if isinstance(recording, Frames) else audio.duration(audio.with_rate(recording, input_rate))
    )
