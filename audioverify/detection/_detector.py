"""The detector that assembles and tunes itself."""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..audio import Channels, Recording, check_channels, check_rate, check_recordings
from ..core import (
    BACKGROUND,
    Band,
    Label,
    check_choice,
    check_number,
    is_background,
    is_label,
    ragged,
    sorted_labels,
    thread_map,
    threaded,
    warn,
)
from ..decoding import USUAL_COST, check_by_class, onset_order, setting_for
from ..features import MFCCTransformer
from ..labels import (
    Annotation,
    Excerpt,
    Targets,
    check_detection_targets,
    check_items,
    check_targets,
    find_background,
    labels_in,
    relabelled,
)
from ..metrics import EventScoreMixin
from ..network import NetworkAED, sustained_classes, usual_durations, usual_steps
from ._chains import detect, score_recordings
from ._progress import progress_bar
from .fitting import (
    N_NETWORKS,
    OperatingPoint,
    Reader,
    alarm_rates,
    calibrate,
    cost_within,
    doubt_unmarked,
    hold_out,
    hop_for,
    locate,
    measure,
    mel_transformer,
    meter_for,
    operating_points,
    point_at,
    read_material,
    reader_for,
    slowness,
    thresholds_for,
    timed_annotations,
    with_copies_grouped,
    with_repeats,
)

Cost = float | Mapping[Label, float] | None

_POOR_RECALL = 0.2
_BAR = {"leave": False, "mininterval": 2, "delay": 8}
_READING = ("input_rate", "channels", "n_jobs")  # the parameters that the detector hands on to its first step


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
        Make ``fit`` a further round: it trains anew, with the same features, on ``material_`` and on what it is given.
        The labels of a recording that is given again replace the old ones in the time that they have reviewed.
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
        It shows where the sounds of labels without times were found.
    material_ : list or None
        The mel bands and labels that it was trained on, from which the audio can be roughly rebuilt.
        :func:`save_model` keeps them in a second, private file, and they are None after loading without that.
    bands_ : dict
        The lowest and the highest frequency of each class in Hz, which its detections carry.
    operating_points_ : list of OperatingPoint
        The held-out estimates at 17 costs. What could not be measured is NaN.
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
    material_: list[Excerpt] | None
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
        recordings, earlier = check_recordings(X, self.input_rate), self._earlier_material()

        # Read the examples, and settle what their labels leave open.
        targets = self._check_targets(y, len(recordings), earlier)
        is_sustained = self._known_to_be_sustained(targets, earlier)
        reader, transformer, material = self._read(recordings, targets, earlier, is_sustained)
        model = self._untrained_model(transformer, material, targets.background_label, is_sustained)
        material = doubt_unmarked(with_repeats(material, targets, model), targets, model)

        # Hold some out, and train.
        material = with_copies_grouped(material, reader)
        held_out = hold_out(material)
        with progress_bar(self.progress, desc="Training", total=N_NETWORKS * (model.n_steps or 0), **_BAR) as bar:
            features, annotations = [excerpt.frames for excerpt in material], held_out.shared(material)
            model.fit(features, annotations, per_network=held_out.per_network(material), on_step=bar.update)

        # Calibrate on what was held out.
        trial = measure(model, material, held_out)
        calibration = calibrate(trial)
        thresholds = thresholds_for(calibration)

        # Assemble the pipeline, on a copy, so that an error or an interrupt leaves this detector as it was.
        new = copy.copy(self)
        new.pipeline_ = make_pipeline(transformer, model, model.decoder().set_params(calibration=calibration))
        new.classes_, new.background_ = model.classes_, model.background_
        new.material_, new.annotations_ = material, _annotations_of(material, len(recordings))
        new.operating_points_, new.alarm_rates_ = operating_points(trial, thresholds), alarm_rates(trial, thresholds)
        new.n_held_out_, new.held_out_hours_ = trial.n_examples, trial.hours
        if new.operating_points_[0].recall < _POOR_RECALL:
            warn("Few held-out examples were found. Check the labels, or add examples.")
        new.set_params(min_gap=self.min_gap)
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
        chosen = USUAL_COST
        if false_alarms_per_hour is not None:
            tried = [point.event_cost for point in points]
            chosen = cost_within(false_alarms_per_hour, tried, self.alarm_rates_, self.held_out_hours_)
        given = {} if event_cost is None else event_cost
        costs = {label: setting_for(label, given, chosen) for label in model.durations_}
        self._hand_on(event_cost=costs if len(set(costs.values())) > 1 else next(iter(costs.values())))
        self.false_alarms_per_hour, self.event_cost = false_alarms_per_hour, event_cost
        self.operating_point_ = point_at(points, float(np.median(list(costs.values()))))
        return self

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of reading and of decoding act on a fitted detector at once.

        They are ``input_rate``, ``channels``, ``n_jobs``, ``min_gap``, ``event_cost`` and ``false_alarms_per_hour``.
        There a new cost takes the place of a budget, and a new budget that of a cost.
        """
        if not hasattr(self, "pipeline_") or not params.keys() <= self.get_params().keys():
            return super().set_params(**params)
        _check_reading_and_gap(**{name: params.get(name) for name in (*_READING, "min_gap")})
        names = "event_cost", "false_alarms_per_hour"
        if point := {name: params.pop(name) for name in names if name in params}:
            is_new = any(value is not None for value in point.values())
            self.set_operating_point(**point if is_new else {name: getattr(self, name) for name in names} | point)
        self._hand_on(**{name: params[name] for name in _READING if name in params})
        if "min_gap" in params:
            self._hand_on(min_gap=self.pipeline_[1].gaps_ if params["min_gap"] is None else params["min_gap"])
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

    def _earlier_material(self) -> list[Excerpt]:
        """What a further round learns besides its own recordings, and nothing in a first fit."""
        if not (self.warm_start and hasattr(self, "pipeline_")):
            return []
        if not self.material_:
            raise ValueError(
                "This detector cannot go on, since it lacks the audio that it was trained on. That is in the file "
                "which ends in .private-audio, and must lie beside the model file when that is loaded; model files "
                "of format 1 never had one. Without it, fit a new detector on all the material."
            )
        return self.material_

    def _check_targets(self, y: Any, n_recordings: int, earlier: list[Excerpt]) -> Targets:
        """Check a ``y`` that need not have any background, and in a further round need not have any sound."""
        items, background = check_items(y), self.background
        if earlier:  # folders and tables give labels as text
            known, background = {str(label): label for label in self.classes_.tolist()}, self.background_
            items = [
                relabelled(item, lambda label: known.get(str(label), background if is_background(label) else label))
                for item in items
            ]
        labels = {label for item in items for label in labels_in(item)}
        if background is None and len(labels) != 2 and find_background(items) is None:
            background = BACKGROUND  # of exactly two labels, one may be the background, so it must be named
        if earlier or (background == BACKGROUND and background not in labels):
            y = [frozenset([item]) if is_label(item) else item for item in items]  # a set may leave the background out
        return (check_targets if earlier else check_detection_targets)(y, n_recordings, background)

    def _read(
        self, recordings: list[Recording], targets: Targets, earlier: list[Excerpt], is_sustained: dict[Label, bool]
    ) -> tuple[Reader, MFCCTransformer, list[Excerpt]]:
        """The material, with the features that suit its examples. A further round keeps the features of the first."""
        rate = self.pipeline_[0].sample_rate_ if earlier else self.sample_rate
        reader = reader_for(recordings, targets, rate, self.channels)
        reading = {name: getattr(self, name) for name in _READING}
        transformer = copy.copy(self.pipeline_[0]) if earlier else meter_for(reader.rate).fit(recordings)
        transformer.set_params(**reading)
        annotations = locate(reader, transformer, targets, timed_annotations(reader, targets), earlier, is_sustained)
        known = {event.label for excerpt in earlier for event in excerpt.annotation}
        durations = usual_durations(annotations, [label for label in _sounds_in(targets) if label not in known])
        if not earlier:
            hop_length = self.hop_length or hop_for(durations.values(), reader.rate)
            transformer = mel_transformer(reader.rate, hop_length, self.frame_length).set_params(**reading)
            transformer.fit(recordings)
        return reader, transformer, read_material(reader, transformer, targets, annotations, earlier)

    def _untrained_model(
        self, transformer: MFCCTransformer, material: list[Excerpt], background: Label, is_sustained: dict[Label, bool]
    ) -> NetworkAED:
        annotations, rate = [excerpt.annotation for excerpt in material], transformer.sample_rate_
        sounds = sorted_labels(event.label for annotation in annotations for event in annotation)
        if not sounds:
            raise ValueError("The new labels take back every example, so no sound is left to find.")
        _check_operating_point(self.false_alarms_per_hour, self.event_cost, sounds)
        if not any(excerpt.is_on_site for excerpt in material):
            warn(
                f"There is no background, or only digital silence, so {sounds} are learnt against synthetic noise. "
                "Expect more false alarms, above all from voices and other sounds of the site, and no estimate of "
                f"them. Add a minute of the site labelled {background!r}, or name the background's "
                "label with background=."
            )
        long = sustained_classes(usual_durations(annotations, sounds), None, slowness(rate))
        return NetworkAED(
            n_networks=N_NETWORKS,
            n_steps=self.n_steps or usual_steps(len(sounds)),
            snr_range=self.snr_range,
            sustained=[label for label in sounds if is_sustained.get(label, label in long)],
            frequency_range=(transformer.min_frequency, rate / 2),
            max_delay=NetworkAED().max_delay * slowness(rate),
            background=background,
            random_state=int(check_random_state(self.random_state).randint(2**30)),
            n_jobs=self.n_jobs,
        )

    def _known_to_be_sustained(self, targets: Targets, earlier: list[Excerpt]) -> dict[Label, bool]:
        """Whether each class is sustained, as far as ``sustained`` or the last round says."""
        model = self.pipeline_[1] if earlier else None
        known = {label: label in model.sustained_ for label in model.durations_} if model else {}
        if self.sustained is None:
            return known
        sounds = dict.fromkeys([*known, *_sounds_in(targets)], 0.0)
        return {label: label in sustained_classes(sounds, self.sustained) for label in sounds}

    def _hand_on(self, **params: Any) -> None:
        """Set parameters on each step of the fitted pipeline that has them."""
        for step in self.pipeline_:
            step.set_params(**{name: value for name, value in params.items() if name in step.get_params()})

    def _check_parameters(self) -> None:
        _check_operating_point(self.false_alarms_per_hour, self.event_cost)
        _check_reading_and_gap(self.input_rate, self.channels, self.n_jobs, self.min_gap)
        check_number(self.hop_length, "hop_length, in seconds,", above=0, at_most=1, optional=True)
        check_number(self.frame_length, "frame_length", above=0, optional=True)
        check_number(self.n_steps, "n_steps", at_least=1, whole=True, optional=True)
        check_choice(self.warm_start, "warm_start", (True, False))


def _sounds_in(targets: Targets) -> list[Label]:
    return [label for label in targets.classes.tolist() if label != targets.background_label]


def _annotations_of(material: Sequence[Excerpt], n_recordings: int) -> list[Annotation]:
    """What was learnt from each recording of ``X``."""
    parts: list[list[Annotation]] = [[] for _ in range(n_recordings)]
    for excerpt in material:
        if excerpt.index is not None:
            parts[excerpt.index].append(excerpt.annotation)
    return [
        Annotation([event for part in own for event in part], [span for part in own for span in part.reviewed or []])
        for own in parts
    ]


def _check_reading_and_gap(
    input_rate: int | None, channels: Channels, n_jobs: int | None, min_gap: float | None
) -> None:
    if input_rate is not None:
        check_rate(input_rate, "input_rate")
    check_channels(channels)
    check_number(n_jobs, "n_jobs", whole=True, optional=True)
    check_number(min_gap, "min_gap", at_least=0, optional=True)


def _check_operating_point(budget: float | None, event_cost: Cost, labels: list[Label] | None = None) -> None:
    check_number(budget, "false_alarms_per_hour", above=0, optional=True)
    if event_cost is not None:
        check_by_class(event_cost, "event_cost", labels, at_least=0)
        if budget is not None:
            raise ValueError("Give false_alarms_per_hour or event_cost, not both.")
