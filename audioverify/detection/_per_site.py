"""A model for each site."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from ..audio import Recording, check_recordings
from ..core import ragged
from ..decoding import NO_EVIDENCE, decision_values
from ..labels import check_items
from ..metrics import EventScoreMixin, sounds_of


class PerSite(EventScoreMixin, BaseEstimator):
    """Train a detector for each site, on that site's recordings and on those that belong to no site.

    A recording from any other site gets the global model, which is trained on everything.

    Parameters
    ----------
    estimator : estimator
        Anything that predicts events.
    site_of : callable
        Maps a recording to its site, or to None for one that all sites share, such as an isolated event.
    n_jobs : int, optional
        Models to train at once, through joblib; by default one, on as many threads as it allows itself.

    Attributes
    ----------
    estimators_ : dict
        The fitted model of each site.
    global_estimator_ : estimator

    Examples
    --------
    >>> from pathlib import Path
    >>> from audioverify import presets
    >>> def room(path):
    ...     return None if Path(path).parent.name == "isolated" else Path(path).parent.name
    >>> primary_system = PerSite(presets.ait_detector(), site_of=room)
    """

    def __init__(self, estimator: Any, *, site_of: Callable[[Recording], Hashable], n_jobs: int | None = None) -> None:
        self.estimator = estimator
        self.site_of = site_of
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the global model and each site's."""
        recordings = check_recordings(X)
        items = None if y is None else check_items(y)
        sites = list(map(self._site, recordings))
        self.global_estimator_ = clone(self.estimator).fit(recordings, items)
        members = {
            site: [index for index, own in enumerate(sites) if own in (site, None)]
            for site in dict.fromkeys(sites)
            if site is not None
        }
        fitted = Parallel(self.n_jobs)(
            delayed(_fit_site)(
                clone(self.estimator), site, [recordings[i] for i in own], items and [items[i] for i in own]
            )
            for site, own in members.items()
        )
        self.estimators_ = dict(zip(members, fitted, strict=True))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording, from its site's model."""
        results = []
        for index, recording in enumerate(check_recordings(X)):
            with _naming(f"In X[{index}], taken alone"):
                results.append(self.model_for(recording).predict([recording])[0])
        return ragged(results)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each recording's score from its site's model, with a column for each sound if there are several.

        The columns are those of the global model. A sound that a site's model does not know has the lowest score.
        """
        rows = []
        for index, recording in enumerate(check_recordings(X)):
            model = self.model_for(recording)
            with _naming(f"In X[{index}], taken alone"):
                scores = dict(zip(sounds_of(model), model.decision_function([recording]).flat, strict=True))
            rows.append(np.array([scores.get(sound, NO_EVIDENCE) for sound in sounds_of(self.global_estimator_)]))
        return decision_values(rows)

    def model_for(self, recording: Recording) -> Any:
        """The fitted model that serves a recording."""
        check_is_fitted(self, "estimators_")
        return self.estimators_.get(self._site(recording), self.global_estimator_)

    def _site(self, recording: Recording) -> Hashable:
        if not callable(self.site_of):
            raise ValueError(f"site_of must be a function from a recording to its site, got {self.site_of!r}.")
        site = self.site_of(recording)
        return site if site == site else None  # a table marks no site with NaN


def _fit_site(estimator: Any, site: Hashable, X: list[Recording], y: list[Any] | None) -> Any:
    with _naming(f"At the site {site!r}"):
        return estimator.fit(X, y)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error
