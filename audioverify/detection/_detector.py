"""The detector that assembles and tunes itself."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..audio import Channels, check_rate, check_recordings, sample_rates
from ..core import Label, check_number, ragged, thread_map, threaded
from ..events import HangoverSmoother
from ..features import MFCCTransformer
from ..labels import check_detection_targets
from ..metrics import EventScoreMixin
from ..network import NetworkAED, sustained_classes, usual_steps
from ._chains import detect
from ._examples import NEVER
from ._held_out import held_out_counts
from ._material import Material, Split
from ._operating import OperatingPoint, best_point, operating_points, point_within

_N_FOLDS = 2
_HELD_OUT_STEPS = 0.25  # the share of training that comes before the held-out material joins in
_LEAST_HELD_OUT_STEPS = 80
_POOR_F_SCORE = 0.2
_HOPS = 0.002, 0.032  # the shortest and the longest, in seconds
_LONGEST_BRIDGE = 24  # hops


class EventDetector(EventScoreMixin, BaseEstimator):
    """Ten examples in, a detector out: features, model and operating point are chosen from the training data.

    It learns one class or many from labelled clips and annotated recordings, and needs some background: clips
    labelled "background", or the time between annotations.

    Parameters
    ----------
    false_alarms_per_hour : float, optional
        A budget for the operating point. By default it is that of the best event F-score on held-out material.
    event_cost : float, optional
        Fixes the operating point, in the unit of :class:`NetworkAED`. After ``fit``, use :meth:`set_operating_point`.
    sample_rate, input_rate, channels
        As for :class:`MFCCTransformer`.
    hop_length : float, optional
        By default a sixteenth of a usual event, between 2 and 32 ms.
    frame_length : float, optional
        By default 2.5 hops.
    min_gap : float, optional
        Detections of a class that are closer are joined. By default half a usual event, but at most 24 hops, and well
        below the pauses between annotated events.
    sustained, n_steps, snr_range, background
        As for :class:`NetworkAED`.
    progress : bool, default=True
        Show a bar on standard error once a fit has taken some seconds.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default as many as BLAS may use.

    Attributes
    ----------
    pipeline_ : Pipeline
        :class:`MFCCTransformer`, :class:`NetworkAED` and :class:`HangoverSmoother`, fitted.
    classes_ : ndarray of shape (n_classes,)
    background_ : label
    operating_points_ : list of OperatingPoint
        The held-out estimates at each cost.
    operating_point_ : OperatingPoint
        The one nearest to the cost in use.
    held_out_hours_ : float
        The background behind the estimates of false alarms.
    n_held_out_ : int
        The examples behind the other estimates.

    Examples
    --------
    >>> from audioverify import datasets
    >>> detector = EventDetector(n_steps=100).fit(*datasets.make_clips(["glass"]))
    >>> recording, truth = datasets.make_soundscape(["glass"], n_events=2, random_state=1)
    >>> [event.label for event in detector.predict([recording])[0]]
    ['glass', 'glass']
    """

    def __init__(
        self,
        *,
        false_alarms_per_hour: float | None = None,
        event_cost: float | None = None,
        sample_rate: int | None = None,
        input_rate: int | None = None,
        channels: Channels = None,
        hop_length: float | None = None,
        frame_length: float | None = None,
        min_gap: float | None = None,
        sustained: Collection[Label] | None = None,
        n_steps: int | None = None,
        snr_range: tuple[float, float] = (-12, 22),
        background: Label = None,
        progress: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.false_alarms_per_hour = false_alarms_per_hour
        self.event_cost = event_cost
        self.sample_rate = sample_rate
        self.input_rate = input_rate
        self.channels = channels
        self.hop_length = hop_length
        self.frame_length = frame_length
        self.min_gap = min_gap
        self.sustained = sustained
        self.n_steps = n_steps
        self.snr_range = snr_range
        self.background = background
        self.progress = progress
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """Train on recordings. An item of ``y`` is a label, or a list of events.

        Two networks each train without another third of the examples and the background, and are measured on it.
        They then go on with all the material.
        """
        from tqdm import tqdm

        _check_operating_point(self.false_alarms_per_hour, self.event_cost)
        recordings = check_recordings(X, self.input_rate)
        targets = check_detection_targets(y, len(recordings), self.background)
        rate = check_rate(self.sample_rate or min(sample_rates(recordings)), "sample_rate")
        material = Material(recordings, targets, rate, self.channels)
        pipeline = self._assemble(material)
        transformer, model, smoother = (step for _, step in pipeline.steps)
        split = Split(material, transformer.fit_transform(recordings), transformer.hop_length_)
        n_steps = model.n_steps
        n_early = max(round(_HELD_OUT_STEPS * n_steps), min(_LEAST_HELD_OUT_STEPS, (2 * n_steps + 2) // 3))
        bar = tqdm(
            desc="Training", total=_N_FOLDS * n_steps, leave=False, mininterval=2, delay=8, disable=not self.progress
        )

        def fold(part: int) -> tuple[Any, np.ndarray]:
            probe = clone(model).set_params(n_networks=1, n_steps=n_early, random_state=model.random_state + 1 + part)
            probe.fit(split.without(part), targets.items, on_step=bar.update)
            return probe, held_out_counts(make_pipeline(transformer, probe, smoother), material, split, part)

        with bar:
            probes, counts = zip(*thread_map(fold, range(_N_FOLDS)), strict=True)
            model.fit(split.without(None), targets.items, starts=probes, on_step=bar.update)

        self.pipeline_, self.classes_, self.background_ = pipeline, model.classes_, model.background_
        self.n_held_out_ = sum(0 <= example.part < _N_FOLDS for example in material.examples)
        self.held_out_hours_ = _N_FOLDS * split.hours_per_part
        self.operating_points_ = operating_points(np.sum(counts, axis=0), self.held_out_hours_)
        _warn_of_doubts(material, self.operating_points_)
        return self.set_operating_point(false_alarms_per_hour=self.false_alarms_per_hour, event_cost=self.event_cost)

    def set_operating_point(
        self, *, false_alarms_per_hour: float | None = None, event_cost: float | None = None
    ) -> Self:
        """Move to a budget or to a cost without training again; with neither, to the best F-score."""
        check_is_fitted(self, "pipeline_")
        _check_operating_point(false_alarms_per_hour, event_cost)
        self.false_alarms_per_hour, self.event_cost = false_alarms_per_hour, event_cost
        points = self.operating_points_
        if false_alarms_per_hour is not None:
            event_cost = point_within(points, false_alarms_per_hour, self.held_out_hours_, self.n_held_out_).event_cost
        elif event_cost is None:
            event_cost = best_point(points, self.n_held_out_).event_cost
        self.pipeline_[1].event_cost = event_cost
        self.operating_point_: OperatingPoint = min(points, key=lambda point: abs(point.event_cost - event_cost))
        return self

    @threaded
    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording, in memory that does not grow with its length."""
        check_is_fitted(self, "pipeline_")
        recordings = list(enumerate(check_recordings(X)))
        return ragged(thread_map(lambda item: list(detect(self, item[1], f"X[{item[0]}]")), recordings))

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Score :class:`Frames` for each recording: each class's margin over the background."""
        check_is_fitted(self, "pipeline_")
        return self.pipeline_[:-1].transform(X)

    def _assemble(self, material: Material) -> Pipeline:
        """The steps, suited to how long the examples are."""
        check_number(self.hop_length, "hop_length, in seconds,", above=0, at_most=1, optional=True)
        check_number(self.frame_length, "frame_length", above=0, optional=True)
        check_number(self.n_steps, "n_steps", at_least=1, whole=True, optional=True)
        lengths = list(material.durations.values())
        hop = self.hop_length or round(float(np.clip(min(np.median(lengths) / 16, min(lengths) / 6), *_HOPS)), 4)
        frame_length = self.frame_length or round(2.5 * hop, 5)
        bridge = min(float(np.median(lengths)) / 2, _LONGEST_BRIDGE * hop, material.shortest_pause() / 2)
        return make_pipeline(
            MFCCTransformer(
                sample_rate=material.rate,
                input_rate=self.input_rate,
                channels=self.channels,
                frame_length=frame_length,
                hop_length=hop,
                n_mfcc=None,
                n_mels=128 if frame_length > 0.04 else 48,  # finer than the model's bands, to shift pitch by
                deltas=0,
                taper="hann",
                preemphasis=0,
                min_frequency=material.rate / 500,
                n_jobs=self.n_jobs,
            ),
            NetworkAED(
                n_steps=self.n_steps or usual_steps(len(lengths)),
                snr_range=self.snr_range,
                sustained=sustained_classes(material.durations, self.sustained),
                background=material.background,
                random_state=int(check_random_state(self.random_state).randint(2**30)),
                n_jobs=self.n_jobs,
            ),
            HangoverSmoother(
                min_gap=round(bridge // hop * hop, 4) if self.min_gap is None else self.min_gap, min_duration=0
            ).fit([]),
        )


def _warn_of_doubts(material: Material, points: list[OperatingPoint]) -> None:
    if lone := list(dict.fromkeys(example.label for example in material.examples if example.part == NEVER)):
        message = f"Each of the classes {lone} has only one example, so none could be held out to set the threshold by."
        warnings.warn(message, stacklevel=4)
    if max(point.f_score for point in points) < _POOR_F_SCORE:
        warnings.warn("Few held-out examples were found. Check the labels, or add examples.", stacklevel=4)


def _check_operating_point(false_alarms_per_hour: float | None, event_cost: float | None) -> None:
    check_number(false_alarms_per_hour, "false_alarms_per_hour", above=0, optional=True)
    check_number(event_cost, "event_cost", at_least=0, optional=True)
    if None not in (false_alarms_per_hour, event_cost):
        raise ValueError("Give false_alarms_per_hour or event_cost, not both.")
