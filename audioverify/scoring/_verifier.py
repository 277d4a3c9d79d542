"""What the one-class and two-class verifiers share: mixtures, held-out evidence, and windows against a threshold."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ..core import Chain, Frames, Label, Processor, Segments, Sliding, check_number, thread_map
from ..models import Fit, Mixtures, Training
from ._base import GaussianScorer
from ._evidence import AdaptingEvidence, evidence, evidence_frames
from ._folds import Fold
from ._windows import Windows, decide_silence


class Verifier(GaussianScorer):
    """Weighs each frame's evidence against the background."""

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
        """The classes, the background's column, and whether that is more than a guess."""
        raise NotImplementedError

    def _cross_fit(self, segments: Segments, folds: list[Fold]) -> tuple[np.ndarray, ...]:
        """Fit the mixtures. Returns held-out evidence and its class codes, per segment and then per window.

        Without folds the evidence is on the training data. With one, the mixtures are that fold's own.
        """
        check_number(self.n_init, "n_init", at_least=1, whole=True)
        check_number(self.adaptation_time, "adaptation_time", above=0, optional=True)
        windows, seed = Windows.of(self.window, self.step, self.hop_length_), self._seed()
        everything = np.ones(len(segments.codes), bool)
        folds = folds or [(everything, everything)]
        final = [(np.any([train for train, _ in folds], axis=0), ~everything)] if len(folds) > 1 else []

        def run(fold: Fold) -> tuple[Any, ...]:
            train, test = segments.where(fold[0]), segments.where(fold[1])
            training = self._training(train.sequences.values)
            fits = self._fit_mixtures(train, training, seed)
            frames = evidence(Mixtures.stack([fit.model for fit in fits]), test.sequences.values)
            in_windows = windows.means(frames, np.zeros(len(frames), bool), test.sequences.bounds)
            window_codes = np.repeat(test.codes, test.sequences.lengths)
            return fits, training, test.sequences.means(frames, 0.0), test.codes, in_windows, window_codes

        fits, trainings, *held_out = zip(*thread_map(run, final + folds), strict=True)
        self.mixtures_ = Mixtures.stack([fit.model for fit in fits[0]])
        self.least_variances_ = trainings[0].floor
        self._record_convergence(fits[0])
        return tuple(np.concatenate(parts) for parts in held_out)

    def _mean_evidence(self, X: Any, if_silent: float) -> np.ndarray:
        sequences = self._batch(X).audible()
        return sequences.means(evidence(self.mixtures_, sequences.values), if_silent)

    def _processor(self, hop_length: float | None) -> Processor:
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
