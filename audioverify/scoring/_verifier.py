"""What the two verifiers share: mixtures fitted in folds, and windows of evidence compared with a threshold."""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from ..base import Segments
from ..core import Chain, Frames, Label, Processor, Sliding, check_number, thread_map
from ..models import Fit, Mixtures, Training
from ._base import GaussianScorer
from ._evidence import AdaptingEvidence, evidence, evidence_frames
from ._folds import Fold
from ._windows import Windows, decide_silence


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
