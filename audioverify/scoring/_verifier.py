"""What the one-class and two-class verifiers share: mixtures, held-out evidence, and windows against a threshold."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..base import Segments
from ..core import Chain, Frames, Label, Processor, Sliding, check_number, thread_map
from ..models import Fit, Mixtures, Training
from ._base import GaussianScorer
from ._evidence import AdaptingEvidence, evidence, evidence_frames
from ._folds import Fold
from ._windows import Windows, decide_silence


class HeldOut(NamedTuple):
    """Mean evidence with its class index: per segment, and per window."""

    scores: np.ndarray
    codes: np.ndarray
    window_scores: np.ndarray
    window_codes: np.ndarray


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

    def _cross_fit(self, segments: Segments, folds: list[Fold] | None) -> HeldOut:
        """Fit the mixtures, and weigh the evidence that each fold holds out.

        With one fold the mixtures are its own. With an empty list all is weighed in its place, and with None nothing.
        """
        check_number(self.n_init, "n_init", at_least=1, whole=True)
        check_number(self.adaptation_time, "adaptation_time", above=0, optional=True)
        windows, seed = Windows.of(self.window, self.step, self.hop_length_), self._seed()
        everything = np.ones(len(segments.codes), bool)
        folds = folds or [(everything, everything & (folds is not None))]

        def fit(chosen: np.ndarray) -> tuple[Mixtures, list[Fit[Mixtures]], Training]:
            own = segments.where(chosen)
            training = self._training(own.sequences.values)
            fits = self._fit_mixtures(own, training, seed)
            return Mixtures.stack([fit.model for fit in fits]), fits, training

        def weigh(bank: Mixtures, test: Segments) -> HeldOut:
            per_frame = evidence(bank, test.sequences.values)
            in_windows = windows.means(per_frame, np.zeros(len(per_frame), bool), test.sequences.bounds)
            return HeldOut(
                test.sequences.means(per_frame, 0), test.codes, in_windows, test.codes.repeat(test.sequences.lengths)
            )

        sides = [train for train, _ in folds]
        fitted = thread_map(fit, [everything, *sides] if len(folds) > 1 else sides)
        self.mixtures_, fits, training = fitted[0]
        self.least_variances_ = training.floor
        self._record_convergence(fits)
        parts = [
            weigh(own[0], segments.where(test)) for own, (_, test) in zip(fitted[-len(folds) :], folds, strict=True)
        ]
        return HeldOut(*map(np.concatenate, zip(*parts, strict=True)))

    def _mean_evidence(self, X: Any, if_silent: float) -> np.ndarray:
        sequences = self._batch(X).audible()
        return sequences.means(evidence(self.mixtures_, sequences.values), if_silent)

    def processor(self, hop_length: float | None) -> Processor:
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
