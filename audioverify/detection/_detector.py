"""The detector that assembles and tunes itself."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..audio import Channels, check_channels, check_rate, check_recordings
from ..core import (
    BACKGROUND,
    Band,
    Event,
    Label,
    check_choice,
    check_number,
    is_background,
    is_label,
    ragged,
    thread_map,
    threaded,
)
from ..events import ProbabilityDecoder
from ..features import MFCCTransformer
from ..labels import Targets, check_detection_targets, check_items, check_targets, find_background, labels_in
from ..metrics import EventScoreMixin
from ..models import USUAL_COST, check_by_class, onset_order, setting_for
from ..network import NetworkAED, StateHead, sustained_classes, usual_durations, usual_steps
from ._chains import detect, score_recordings
from ._progress import progress_bar
from .fitting import (
    N_NETWORKS,
    Lesson,
    Memento,
    OperatingPoint,
    TrainingAudio,
    alarm_rates,
    calibrate,
    common_rate,
    cost_within,
    heard_again,
    hold_out,
    hop_for,
    inaudible_classes,
    locate,
    make_lessons,
    measure,
    mel_transformer,
    operating_points,
    point_at,
    rate_for_low_calls,
    remember,
    revise,
    settled,
    slowness,
    thresholds_for,
    warn,
    warn_without_background,
)

Cost = float | Mapping[Label, float] | None

_POOR_RECALL = 0.2
_SCOUT_SHARE = 0.25  # of the steps, in a first fit that settles what the labels left open
_WARM_SHARE = 0.35  # of the usual steps, in a fit that goes on from another


class EventDetector(EventScoreMixin, BaseEstimator):
    """Ten examples in, a detector out: features, model and operating point are chosen from the training data.

    It learns one class or many from labelled clips and annotated recordings, and ignores other sounds. Events of
    different classes may overlap, and the score of each is the probability that it is right. It does best with some
    background of the site: recordings labelled "background", or the time between annotations.

    Parameters
    ----------
    false_alarms_per_hour : float, optional
        A budget for the operating point. By default events are reported from a score of 0.33, which is near the best
        event F-score.
    event_cost : float or dict by class, optional
        Fixes the operating point: an event is reported if ``-log(1 - score)`` is at least this. So 0.01 keeps scores
        above 0.01, and 4.6 those above 0.99. Either setting may change after ``fit``.
    sample_rate : int, optional
        The rate of analysis; by default the site's or the examples', whichever is lower, and less for very low calls.
    input_rate, channels
        As for :class:`MFCCTransformer`.
    hop_length : float, optional
        By default a fifteenth of a usual event, and at most 32 ms, or more for very low calls.
    frame_length : float, optional
        By default 2.5 hops.
    min_gap : float, optional
        Detections of a class that are closer are joined. By default it is a little more than the pauses within the
        class's examples, and well below those between its annotated events. It may change after ``fit``.
    sustained, n_steps, snr_range, background
        As for :class:`NetworkAED`.
    warm_start : bool, default=False
        Let ``fit`` go on from the last fit, with the same features. It may be given the new material alone, or the old
        with it. A detector always keeps the mel bands of some of its examples; with this it keeps some background too.
    progress : bool, default=True
        Show a bar in a terminal or a notebook once a fit has taken some seconds.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default as many as BLAS may use.

    Attributes
    ----------
    pipeline_ : Pipeline
        :class:`MFCCTransformer`, :class:`NetworkAED` and :class:`ProbabilityDecoder`, fitted.
    classes_ : ndarray of shape (n_classes,)
    background_ : label
    annotations_ : list of Annotation
        For each training recording, the events that were learnt from it, and the time that served as background.
        It shows the places that were settled on for labels without times.
    bands_ : dict
        The lowest and the highest frequency of each class in Hz, which its detections carry.
    operating_points_ : list of OperatingPoint
        The held-out estimates at 17 costs. What could not be measured is NaN, as all is after a warm start.
    operating_point_ : OperatingPoint
        Those at the cost in use.
    alarm_rates_ : ndarray
        The false alarms per hour that a budget assumes at each of those costs, whether or not they were measured.
    held_out_hours_ : float
        The background behind the estimates of false alarms.
    n_held_out_ : int
        The examples behind the other estimates.

    See Also
    --------
    EventStream, index_files : Run a fitted detector on a live feed, and on an archive.
    write_clips : Writes detections to be heard, sorted and fed back.

    Examples
    --------
    >>> from audioverify import datasets
    >>> detector = EventDetector(n_steps=150).fit(*datasets.make_clips(["glass"]))
    >>> recording, truth = datasets.make_soundscape(["glass"], n_events=2, random_state=1)
    >>> [event.label for event in detector.predict([recording])[0]]
    ['glass', 'glass']
    """

    pipeline_: Pipeline
    memory_: list[Memento]
    operating_points_: list[OperatingPoint]
    alarm_rates_: np.ndarray
    held_out_hours_: float

    def __init__(
        self,
        *,
        false_alarms_per_hour: float | None = None,
        event_cost: Cost = None,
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
        warm_start: bool = False,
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
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """Train on recordings. An item of ``y`` is a label, a set of labels, a list of events or an ``Annotation``.

        A quarter of the background is held out from all four networks, and another quarter of the examples from each.
        The finished networks are measured on these, which gives the scores, the thresholds and the stated figures.
        """
        self._check_parameters()
        recordings = check_recordings(X, self.input_rate)
        new = copy.copy(self)  # an error or an interrupt leaves this detector as it was
        if self.warm_start and hasattr(self, "pipeline_"):
            new._fit_warm(recordings, y)
        else:
            new._fit_cold(recordings, y)
        new.classes_, new.background_ = new.pipeline_[1].classes_, new.pipeline_[1].background_
        new.set_operating_point(false_alarms_per_hour=self.false_alarms_per_hour, event_cost=self.event_cost)
        self.__dict__ = new.__dict__
        return self

    def set_operating_point(self, *, false_alarms_per_hour: float | None = None, event_cost: Cost = None) -> Self:
        """Move to a budget or to a cost without training again; with neither, to the usual cost of 0.4.

        A class that a dict of costs does not name stays at the usual cost.
        """
        check_is_fitted(self, "pipeline_")
        points, model = self.operating_points_, self.pipeline_[1]
        _check_operating_point(false_alarms_per_hour, event_cost, list(model.durations_))
        if isinstance(model.head_, StateHead) and isinstance(event_cost, Mapping):
            raise ValueError("A detector from a model file of format 1 takes one event_cost for all its classes.")
        chosen = USUAL_COST
        if false_alarms_per_hour is not None:
            tried = [point.event_cost for point in points]
            chosen = cost_within(false_alarms_per_hour, tried, self.alarm_rates_, self.held_out_hours_)
        self.false_alarms_per_hour, self.event_cost = false_alarms_per_hour, event_cost
        given = {} if event_cost is None else event_cost
        costs = {label: setting_for(label, given, chosen) for label in model.durations_}
        for step in (step for step in self.pipeline_[1:] if hasattr(step, "event_cost")):
            step.event_cost = costs if len(set(costs.values())) > 1 else next(iter(costs.values()))
        self.operating_point_ = point_at(points, float(np.median(list(costs.values()))))
        return self

    def set_params(self, **params: Any) -> Self:
        """Set parameters. On a fitted detector, ``event_cost``, ``false_alarms_per_hour`` and ``min_gap`` act at once.

        There a new cost takes the place of a budget, and a new budget that of a cost.
        """
        if not hasattr(self, "pipeline_") or not params.keys() <= self.get_params().keys():
            return super().set_params(**params)
        check_number(params.get("min_gap"), "min_gap", at_least=0, optional=True)
        names = "event_cost", "false_alarms_per_hour"
        if point := {name: params.pop(name) for name in names if name in params}:
            is_new = any(value is not None for value in point.values())
            self.set_operating_point(**point if is_new else {name: getattr(self, name) for name in names} | point)
        if "min_gap" in params and isinstance(decoder := self.pipeline_[-1], ProbabilityDecoder):
            decoder.min_gap = self.pipeline_[1].gaps_ if params["min_gap"] is None else params["min_gap"]
        return super().set_params(**params)

    @property
    def bands_(self) -> dict[Label, Band]:
        return self.pipeline_[1].bands_

    @threaded
    def predict(self, X: Any) -> np.ndarray:
        """A list of :class:`Event` for each recording, in memory that does not grow with its length."""
        check_is_fitted(self, "pipeline_")
        recordings = list(enumerate(check_recordings(X)))
        return ragged(
            thread_map(lambda item: sorted(detect(self, item[1], f"X[{item[0]}]"), key=onset_order), recordings)
        )

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """:class:`Frames` for each recording, with the probability of each class in each frame."""
        check_is_fitted(self, "pipeline_")
        return self.pipeline_[:-1].transform(X)

    @threaded
    def decision_function(self, X: Any) -> np.ndarray:
        """How strongly each recording holds each sound, whether or not an event is found.

        Returns
        -------
        ndarray of shape (n_recordings,), or (n_recordings, n_sounds) for several sounds
            The highest margin of the sound over every other class, averaged over 8 frames. It is high for the sound
            whatever the order of the labels. The columns are the classes in order, without the background.
        """
        check_is_fitted(self, "pipeline_")
        return score_recordings(self, X)

    def _fit_cold(self, recordings: list[Any], y: Any) -> None:
        targets = _check_targets(y, len(recordings), self.background)
        sounds = [label for label in targets.classes.tolist() if label != targets.background_label]
        is_sustained = self._said_to_be_sustained(sounds)
        _check_operating_point(self.false_alarms_per_hour, self.event_cost, sounds)
        audio = self._read(recordings, targets)
        rate = audio.rate
        annotations, is_searched = locate(audio, targets, is_sustained)
        durations = usual_durations(annotations, sounds)
        transformer = mel_transformer(rate, self.hop_length or hop_for(durations.values(), rate), self.frame_length)
        transformer.set_params(input_rate=self.input_rate, channels=self.channels, n_jobs=self.n_jobs).fit(recordings)
        excerpts = audio.analyse(transformer, annotations)
        lessons = make_lessons(excerpts, annotations, is_searched, targets, max(durations.values()))
        warn_without_background(lessons, sounds, targets.background_label)

        model = NetworkAED(
            n_networks=N_NETWORKS,
            n_steps=(n_steps := self.n_steps or usual_steps(len(sounds))),
            snr_range=self.snr_range,
            sustained=sustained_classes(durations, self.sustained, slowness(rate)),
            frequency_range=(transformer.min_frequency, rate / 2),
            max_delay=NetworkAED().max_delay * slowness(rate),
            background=targets.background_label,
            random_state=self._seed(),
            n_jobs=self.n_jobs,
        )

        def read(index: int, event: Event, seconds: float) -> np.ndarray:
            onset, _ = excerpts[index].outward(*event[:2])
            return audio.samples(index, onset, onset + seconds)

        is_open = any(lesson.is_searched or lesson.rest for lesson in lessons)
        n_scouting = max(round(_SCOUT_SHARE * n_steps), min(n_steps, 100)) * is_open
        with self._progress_bar(n_scouting + n_steps) as bar:
            if is_open:
                lessons = revise(lessons, _train(clone(model).set_params(n_steps=n_scouting), lessons, bar))
            held_out = hold_out(lessons, read)
            _train(model, lessons, bar, per_network=held_out.training_annotations(lessons))

        trial = measure(model, lessons, held_out)
        if inaudible_classes(lessons, audio, excerpts, model.site_):
            trial = replace(trial, hits=np.empty(0), misplaced=np.empty(0), n_examples=0)
        self._assemble(transformer, model, calibrate(trial))
        thresholds = thresholds_for(model.calibration_)
        self.operating_points_, self.alarm_rates_ = operating_points(trial, thresholds), alarm_rates(trial, thresholds)
        self.n_held_out_, self.held_out_hours_ = trial.n_examples, trial.hours
        self.annotations_ = list(map(settled, lessons, excerpts, annotations, strict=False))
        keys = [audio.key(index, lesson.frames) for index, lesson in enumerate(lessons)]
        self.memory_ = remember(lessons, keys, self.warm_start)
        if self.operating_points_[0].recall < _POOR_RECALL:
            warn("Few held-out examples were found. Check the labels, or add examples.")

    def _read(self, recordings: list[Any], targets: Targets) -> TrainingAudio:
        """The recordings at the rate of analysis."""
        if self.sample_rate is not None:
            return TrainingAudio(recordings, check_rate(self.sample_rate, "sample_rate"), self.channels)
        audio = TrainingAudio(recordings, common_rate(recordings, targets), self.channels)
        rate = rate_for_low_calls(audio, targets)
        return audio if rate == audio.rate else TrainingAudio(recordings, rate, self.channels)

    def _fit_warm(self, recordings: list[Any], y: Any) -> None:
        transformer, earlier = copy.copy(self.pipeline_[0]), self.pipeline_[1]
        if isinstance(earlier.head_, StateHead):
            raise ValueError(
                "A detector from a model file of format 1 cannot go on. Fit a new one on all the material."
            )
        transformer.set_params(input_rate=self.input_rate, channels=self.channels, n_jobs=self.n_jobs)
        targets = _check_targets(y, len(recordings), self._background_in(y), needs_sounds=False)
        known = {label: label in earlier.sustained_ for label in earlier.durations_}
        added = [label for label in targets.classes.tolist() if label not in {*known, targets.background_label}]
        is_sustained = known | self._said_to_be_sustained([*known, *added])
        audio = TrainingAudio(recordings, transformer.sample_rate_, transformer.channels)
        annotations, is_searched = locate(audio, targets, is_sustained)
        excerpts = audio.analyse(transformer, annotations)
        lessons = make_lessons(
            excerpts, annotations, is_searched, targets, max(earlier.durations_.values()), has_typical=True
        )
        lessons = revise([heard_again(lesson, earlier) for lesson in lessons], earlier)
        settled_annotations = list(map(settled, lessons, excerpts, annotations, strict=False))
        keys = [audio.key(index, lesson.frames) for index, lesson in enumerate(lessons)]
        recalled = [memento for memento in self.memory_ if memento.key not in keys]
        lessons += [memento.as_lesson(lessons[0].frames) for memento in recalled]

        marked = {event.label for lesson in lessons for event in lesson.annotation}
        sounds = [label for label in known if label in marked] + added
        _check_operating_point(self.false_alarms_per_hour, self.event_cost, sounds)
        long = sustained_classes(
            usual_durations([lesson.annotation for lesson in lessons], sounds), None, slowness(audio.rate)
        )
        model = clone(earlier).set_params(snr_range=self.snr_range, event_cost=0, n_jobs=self.n_jobs)
        model.sustained = [label for label in sounds if is_sustained.get(label, label in long)]
        model.random_state = (model.random_state + self._seed()) % 2**30
        model.n_steps = max(1, round(_WARM_SHARE * (self.n_steps or usual_steps(len(sounds)))))
        with self._progress_bar(model.n_steps) as bar:
            self._assemble(transformer, _train(model, lessons, bar, starts=[earlier]), earlier.calibration_)
        self.operating_points_ = [OperatingPoint(point.event_cost) for point in self.operating_points_]
        self.annotations_ = settled_annotations
        self.memory_ = remember(lessons, keys + [memento.key for memento in recalled], with_background=True)

    def _assemble(self, transformer: MFCCTransformer, model: NetworkAED, calibration: tuple[float, float]) -> None:
        model.calibration_, min_gap = calibration, model.gaps_ if self.min_gap is None else self.min_gap
        decoder = ProbabilityDecoder(
            duration=model.durations_,
            min_gap=min_gap,
            bands=model.bands_,
            calibration=calibration,
            max_delay=model.max_delay,
        )
        self.pipeline_ = make_pipeline(transformer, model, decoder)

    def _said_to_be_sustained(self, sounds: list[Label]) -> dict[Label, bool]:
        """Whether ``sustained`` names each class, or nothing if it is not given."""
        named = sustained_classes(dict.fromkeys(sounds, 0.0), self.sustained)
        return {} if self.sustained is None else {label: label in named for label in sounds}

    def _background_in(self, y: Any) -> Label:
        """What the ``y`` of a warm start calls the background. The word itself never becomes a new sound."""
        labels = {label for item in check_items(y) for label in labels_in(item)} - set(self.pipeline_[1].durations_)
        names = [label for label in labels if label == self.background_ or is_background(label)]
        if len(names) > 1:
            raise ValueError(f"y has several names for the background, {sorted(names, key=str)}. Choose one.")
        return names[0] if names else self.background_

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**30))

    def _progress_bar(self, n_steps: int) -> Any:
        return progress_bar(
            self.progress, desc="Training", total=N_NETWORKS * n_steps, leave=False, mininterval=2, delay=8
        )

    def _check_parameters(self) -> None:
        _check_operating_point(self.false_alarms_per_hour, self.event_cost)
        check_channels(self.channels)
        check_number(self.hop_length, "hop_length, in seconds,", above=0, at_most=1, optional=True)
        check_number(self.frame_length, "frame_length", above=0, optional=True)
        check_number(self.min_gap, "min_gap", at_least=0, optional=True)
        check_number(self.n_steps, "n_steps", at_least=1, whole=True, optional=True)
        check_choice(self.warm_start, "warm_start", (True, False))


def _train(model: NetworkAED, lessons: list[Lesson], bar: Any, **options: Any) -> NetworkAED:
    features, annotations = [lesson.frames for lesson in lessons], [lesson.annotation for lesson in lessons]
    return model.fit(features, annotations, on_step=bar.update, **options)


def _check_targets(y: Any, n_recordings: int, background: Label, needs_sounds: bool = True) -> Targets:
    """Check a ``y`` that need not have any background. Of exactly two labels, one may be that, so it must be named."""
    items = check_items(y)
    labels = {label for item in items for label in labels_in(item)}
    if background is None and len(labels) != 2 and find_background(items) is None:
        background = BACKGROUND
    if background is not None and background not in labels and (background == BACKGROUND or not needs_sounds):
        y = [frozenset([item]) if is_label(item) else item for item in items]  # a set may leave the background out
    return (check_detection_targets if needs_sounds else check_targets)(y, n_recordings, background)


def _check_operating_point(budget: float | None, event_cost: Cost, labels: list[Label] | None = None) -> None:
    check_number(budget, "false_alarms_per_hour", above=0, optional=True)
    if event_cost is not None:
        check_by_class(event_cost, "event_cost", labels, at_least=0)
        if budget is not None:
            raise ValueError("Give false_alarms_per_hour or event_cost, not both.")
