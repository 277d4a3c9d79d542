"""What the two verifiers share: mixtures fitted in folds, and windows of evidence compared with a threshold."""

import warnings
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv

from ..core import Chain, Frames, Label, Processor, Sliding, check_number, sorted_labels, thread_map
from ..features import Segments
from ..labels import assign_folds
from ._base import GaussianScorer
from ._em import Fit, Training
from ._evidence import AdaptingEvidence, evidence, evidence_frames
from ._mixtures import Mixtures
from ._windows import Windows, decide_silence

Fold = tuple[np.ndarray, np.ndarray]  # masks of the segments to train on, and of those held out


class HeldOut(NamedTuple):
    """One fold: the segments that its mixtures were fitted on, those held out, and the evidence of their frames."""

    train: Segments
    test: Segments
    evidence: np.ndarray


class Verifier(GaussianScorer):
    """Scores each frame by its evidence against the background, in nats, and compares means with a threshold."""

    # As for scikit-learn's group splitters, routed groups arrive without a call of set_fit_request.
    __metadata_request__fit: ClassVar = {"groups": True}

    window: float
    step: float | None
    adaptation_time: float | None
    n_init: int
    mixtures_: Mixtures
    threshold_: float
    window_threshold_: float

    def _fit_mixtures(self, segments: Segments, training: Training, seed: int) -> list[Fit[Mixtures]]:
        """The background's mixture, then the target's if there is one."""
        raise NotImplementedError

    def _columns(self) -> tuple[tuple[Label, ...], int, bool]:
        """The classes, the background's column, and whether the labels said that it is the background."""
        raise NotImplementedError

    def _cross_fit(self, segments: Segments, folds: list[Fold]) -> list[HeldOut]:
        """Fit the mixtures, and weigh the frames that each fold holds out.

        With several folds the final mixtures use all the segments; with one, they are that fold's.
        """
        check_number(self.n_init, "n_init", at_least=1, whole=True)
        check_number(self.adaptation_time, "adaptation_time", above=0, optional=True)
        Windows.of(self.window, self.step, self.hop_length_)
        seed = self._seed()

        def fit(own: Segments) -> tuple[Mixtures, list[Fit[Mixtures]], Training]:
            training = self._training(own.sequences.values)
            fits = self._fit_mixtures(own, training, seed)
            return Mixtures.stack([fit.model for fit in fits]), fits, training

        trains, tests = ([segments.where(fold[side]) for fold in folds] for side in (0, 1))
        fitted = thread_map(fit, trains if len(folds) == 1 else [*trains, segments])
        self.mixtures_, fits, training = fitted[-1]
        self.least_variances_ = training.floor
        self._record_convergence(fits)
        return [
            HeldOut(train, test, evidence(mixtures, test.sequences.values))
            for train, test, (mixtures, *_) in zip(trains, tests, fitted, strict=False)
        ]

    def _window_means(self, per_frame: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """For each frame of the sequences between ``bounds``, the mean over its window."""
        windows = Windows.of(self.window, self.step, self.hop_length_)
        return windows.means(per_frame, np.zeros(len(per_frame), bool), bounds)

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames to scores: each window's mean evidence, beside the threshold."""
        windows, (classes, background, is_known) = Windows.of(self.window, self.step, hop_length), self._columns()
        threshold = self._window_evidence_threshold

        def decide(frames: Frames) -> Frames:
            scores = np.empty((len(frames), 2), frames.values.dtype)
            scores[:, 1 - background] = windows.means(frames.values[:, 0], frames.silent)
            scores[:, background] = threshold
            if background == 0:  # a tie goes to the first column, but belongs to the target
                scores[:, 0] = np.nextafter(scores[:1, 0], -np.inf)
            decide_silence(scores, frames.silent, background)
            return frames.with_values(scores, classes, background if is_known else None)

        weigh: Processor = Sliding(partial(evidence_frames, self.mixtures_), hop_length)
        if self.adaptation_time is not None and hop_length is not None:
            weigh = AdaptingEvidence(self.mixtures_, self.least_variances_, windows, threshold, self.adaptation_time)
        return Chain([weigh, windows.sliding(decide)])

    @property
    def _window_evidence_threshold(self) -> float:
        return self.window_threshold_


def held_out_folds(cv: Any, segments: Segments, n_recordings: int, groups: Any = None) -> list[Fold]:
    """Folds that each train on every class and together hold out every class. A class of one example allows none.

    A number of folds holds out whole groups if it can, else whole recordings, else single segments.
    """
    if groups is not None:
        groups = _check_groups(groups, n_recordings)
    if not isinstance(cv, Integral):
        return _folds_of_splitter(cv, segments, n_recordings, groups)
    check_number(cv, "cv", at_least=2, whole=True)
    numbers = None if groups is None else assign_folds(segments.codes, int(cv), groups[segments.recordings])
    if numbers is None:
        if groups is not None:
            message = "The groups leave no fold that trains on every class, so the threshold does not respect them."
            warnings.warn(message, stacklevel=4)
        numbers = assign_folds(segments.codes, int(cv), segments.recordings, np.arange(len(segments.codes)))
    return [] if numbers is None else [(numbers != number, numbers == number) for number in np.unique(numbers)]


def in_sample(segments: Segments) -> list[Fold]:
    """One fold that trains and tests on everything, for when nothing can be held out."""
    everything = np.ones(len(segments.codes), bool)
    return [(everything, everything)]


def _check_groups(groups: Any, n_recordings: int) -> np.ndarray:
    """The groups as numbers."""
    groups = np.ravel(groups).tolist()
    if len(groups) != n_recordings:
        raise ValueError(f"groups must have an item for each of the {n_recordings} recordings, got {len(groups)}.")
    if missing := [index for index, group in enumerate(groups) if group is None or group != group]:
        raise ValueError(f"groups[{missing[0]}] is missing. Give that recording a group of its own.")
    numbers = {group: number for number, group in enumerate(sorted_labels(groups))}
    return np.array([numbers[group] for group in groups])


def _folds_of_splitter(cv: Any, segments: Segments, n_recordings: int, groups: np.ndarray | None) -> list[Fold]:
    strata = np.zeros(n_recordings, int)
    np.maximum.at(strata, segments.recordings, segments.codes)
    folds = []
    for train, test in check_cv(cv, strata, classifier=True).split(strata, strata, groups):
        if len(np.setxor1d(train, test)) < len(train) + len(test) or max([*train, *test]) >= n_recordings:
            raise ValueError(f"cv must split the {n_recordings} recordings in X, but has others or repeats one.")
        folds.append((np.isin(segments.recordings, train), np.isin(segments.recordings, test)))
    sides = [*(train for train, _ in folds), np.any([test for _, test in folds], axis=0)]
    if not folds or any(set(segments.codes[side]) != set(segments.codes) for side in sides):
        raise ValueError(f"cv={cv!r} must leave every class both to train on and held out. Use stratified folds.")
    return folds
