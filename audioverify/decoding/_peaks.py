"""From a probability per frame and class to events, by the peaks of each class's curve."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..core import Event, Frames, Label, Processor, Sliding, check_number, count_hops, kernel, runs_of, timed
from ._base import EventFinder

_USUAL_DURATION = 0.5
USUAL_COST = 0.4
_LEAST_PROBABILITY = 0.003
_EDGE_HEIGHT = 0.3  # an event lasts while its curve has this share of the highest peak nearby
_SMOOTHING, _SCORING = 0.15, 0.5  # the widths of two moving averages, as shares of a usual event
_LONGEST_USUAL = 32  # frames; the windows of a longer class are no wider
_LONGEST_LOOK_BACK = 128  # frames
_LOOK_AHEAD = 0.62  # the share of the delay, at most, in which a higher peak is looked for
_BACKDATING = 2  # usual events: how much further back than the delay allows the foreground may put an onset
_SURE = 0.8  # the probability from which a frame belongs to its class, so that no later onset is put back over it
_ORDERING_WAIT = 2.0  # seconds that an event waits for one of another class that began before it


class ProbabilityDecoder(EventFinder):
    """Turn each class's probabilities into events, which may overlap those of other classes.

    An event lasts while its curve stays above 30% of the highest peak nearby. Its score is the highest mean probability
    over half a usual event, whatever the cost. Where the frames mark the ``foreground``, as those of
    :class:`NetworkAED` do, an event begins with the sound that leads up to it.

    Parameters
    ----------
    event_cost : float or dict by class, default=0.4
        The evidence that an event must bring, in nats: it is reported if ``-log(1 - score)`` is at least this. So 0.01
        keeps scores above 0.01, 0.4 those above 0.33, 1.6 those above 0.8, and 4.6 those above 0.99.
    duration : float or dict by class, default=0.5
        The seconds that an event usually lasts.
    min_gap : float or dict by class, default=0
        Detections of a class that are less than this many seconds apart are joined.
    bands : dict, optional
        The lowest and the highest frequency of each class in Hz, which its events carry.
    calibration : (float, float), default=(1, 0)
        The slope and the intercept of a Platt scaling, which acts on the logit of each score.
    max_delay : float, default=0.85
        The most seconds from an onset until the event is certain. With a foreground, an onset may lie two usual events
        further back, each of at most 32 frames.

    See Also
    --------
    NetworkAED : Gives such probabilities.

    Examples
    --------
    >>> from audioverify import Frames
    >>> rows = [[1, 0, 0]] * 9 + [[0, 0.75, 0]] * 9 + [[0, 0.75, 0.5]] * 9 + [[1, 0, 0]] * 9
    >>> scores = Frames.from_hop(rows, 0.1, columns=["background", "bell", "dog"], background="background")
    >>> [(*event[:3], round(event.score, 2)) for event in ProbabilityDecoder().predict([scores])[0]]
    [(0.9, 2.7, 'bell', 0.75), (1.8, 2.7, 'dog', 0.5)]
    """

    def __init__(
        self,
        *,
        event_cost: float | Mapping[Label, float] = USUAL_COST,
        duration: float | Mapping[Label, float] = _USUAL_DURATION,
        min_gap: float | Mapping[Label, float] = 0.0,
        bands: Mapping[Label, tuple[float, float]] | None = None,
        calibration: tuple[float, float] = (1.0, 0.0),
        max_delay: float = 0.85,
    ) -> None:
        self.event_cost = event_cost
        self.duration = duration
        self.min_gap = min_gap
        self.bands = bands
        self.calibration = calibration
        self.max_delay = max_delay

    def _check_parameters(self) -> None:
        check_by_class(self.event_cost, "event_cost", at_least=0)
        check_by_class(self.duration, "duration", above=0)
        check_by_class(self.min_gap, "min_gap", at_least=0)
        check_number(self.calibration[0], "calibration[0]", above=0)
        check_number(self.calibration[1], "calibration[1]")
        check_number(self.max_delay, "max_delay", above=0)

    def event_processor(self, hop_length: float | None) -> Processor:
        """A block processor from probability frames, ``hop_length`` seconds apart, to events."""
        self._check_parameters()
        return _ColumnDecoder(self, timed(hop_length))

    def _decoder(self, labels: list[Label], hop_length: float) -> PeakDecoder:
        rules = {
            label: EventRule(
                setting_for(label, self.duration, _USUAL_DURATION),
                setting_for(label, self.min_gap, 0.0),
                setting_for(label, self.event_cost, USUAL_COST),
                setting_for(label, self.bands, None),
            )
            for label in labels
        }
        return PeakDecoder(rules, hop_length, self.max_delay, self.calibration)


class _ColumnDecoder:
    """The peak decoder for the classes of the first block. Until then, those of ``duration`` give the delays."""

    def __init__(self, settings: ProbabilityDecoder, hop_length: float) -> None:
        self._settings, self._hop_length = settings, hop_length
        named = list(settings.duration) if isinstance(settings.duration, Mapping) else []
        self._decoder = settings._decoder(named or [0, 1], hop_length)
        self.delay, self.linger = self._decoder.delay, self._decoder.linger
        self._has_begun = False

    @property
    def ongoing(self) -> list[Event]:
        return self._decoder.ongoing

    def push(self, block: Frames, last: bool) -> list[Event]:
        if not self._has_begun:
            labels = [label for column, label in enumerate(block.columns) if column != block.background]
            check_by_class(self._settings.event_cost, "event_cost", labels)
            self._decoder, self._has_begun = self._settings._decoder(labels, self._hop_length), True
        if len(block) and not 0 <= block.values.min() <= block.values.max() <= 1:
            raise ValueError(
                "ProbabilityDecoder needs probabilities from 0 to 1. For other scores use DurationDecoder."
            )
        return self._decoder.push(block, last)


def setting_for(label: Label, setting: Any, default: Any) -> Any:
    """One class's value of a setting that is the same for all classes, or a dict by class."""
    return setting.get(label, default) if isinstance(setting, Mapping) else setting


def check_by_class(setting: Any, name: str, labels: list[Label] | None = None, **bounds: Any) -> None:
    """Refuse all but a number within the bounds, or a dict of such numbers for some of the labels."""
    for label, value in setting.items() if isinstance(setting, Mapping) else [(None, setting)]:
        check_number(value, name if label is None else f"{name}[{label!r}]", **bounds)
        if label is not None and labels is not None and label not in labels:
            raise ValueError(f"{name} names the class {label!r}, but the sounds to find are {labels}.")


@dataclass(frozen=True)
class EventRule:
    """How the events of one class are cut from its curve. Times are in seconds."""

    duration: float
    min_gap: float
    cost: float
    band: tuple[float, float] | None = None


@dataclass(slots=True)
class _Candidate:
    onset: float
    sound_onset: float  # of the foreground in which it begins
    offset: float = 0.0
    stop: int = 0  # the frame after its last, counted from the start of the recording
    score: float = -1.0


class PeakDecoder:
    """A processor from probability frames to events, with one decoder for each class, so that events may overlap.

    A candidate lasts while the smoothed curve stays above a share of the highest peak nearby, so a sure event is cut as
    tightly as a faint one, and a deep valley parts two events. Its score is the highest mean probability over half a
    usual event, calibrated, and it is reported if ``-log(1 - score)`` reaches the class's cost. Candidates and scores
    therefore do not depend on the cost. Only an onset may: it is put no further back than ``max_delay`` before the
    score sufficed.

    Many sounds show what they are only after they have begun. So where the frames mark the foreground, an event begins
    with the foreground that leads up to it, as far as no class is sure of that. It keeps its own onset if that
    foreground is two usual events longer than the delay allows, or reaches back to the last event of its class.
    """

    def __init__(
        self, rules: Mapping[Label, EventRule], hop_length: float, max_delay: float, calibration: tuple[float, float]
    ) -> None:
        self._rules, self._calibration = list(rules.items()), calibration
        usual = np.minimum([rule.duration / hop_length for rule in rules.values()], _LONGEST_USUAL)
        n_waited = max(1, int(max_delay / hop_length + 1e-6))
        self._gaps = [count_hops(rule.min_gap, hop_length) for rule in rules.values()]
        smoothings = np.minimum(
            (usual * _SMOOTHING + 1) // 2, np.floor_divide(self._gaps, 3)
        )  # or it would join events
        look_backs = np.maximum(usual, np.minimum(self._gaps, _LONGEST_LOOK_BACK) + usual / 2)  # over a bridged gap
        look_aheads = np.minimum(usual, _LOOK_AHEAD * n_waited)
        self._reaches = np.column_stack([smoothings, usual * _SCORING // 2, look_backs, look_aheads]).astype(np.int64)
        smoothing, scoring, before, after = self._reaches.max(axis=0).tolist()
        after = max(after + smoothing, scoring)
        self._scores = Sliding(self._score_frames, hop_length, before + smoothing, after)
        self._patience = max(0, n_waited - after - 1) * hop_length
        # Where longer pauses than that are bridged, as in a sustained sound, a candidate begins too early as it is.
        self._backdatings = _BACKDATING * usual * hop_length * (_BACKDATING * usual > self._gaps)
        self._pauses = np.multiply(self._gaps, hop_length)
        self._thresholds = [-math.expm1(-rule.cost) for rule in rules.values()]
        self.delay = self._scores.delay + self._patience + hop_length
        self._ordering_wait = _ORDERING_WAIT * (len(rules) > 1)
        waits = max(self._gaps) * hop_length + self._ordering_wait
        self.linger = max(0.0, waits - self._patience)  # how much longer an end can take to show
        self._position, self._time, self._sound_onset = 0, 0.0, 0.0
        self._last_offsets = [-math.inf] * len(rules)
        self._open: dict[int, _Candidate] = {}
        self._ended: list[Event] = []

    @property
    def ongoing(self) -> list[Event]:
        """The events that are certain to be reported, as far as they have come."""
        growing = [event for column in self._open for event in self._as_events(column)]
        return sorted(self._ended + growing, key=onset_order)

    def push(self, block: Frames, last: bool) -> list[Event]:
        scores = self._scores.push(block, last)
        if len(scores):
            edges = scores.edges
            goes_on = np.zeros(len(scores), bool) if scores.foreground is None else scores.foreground
            first = self._sound_onset if self._position else edges[0]
            sound_onsets = np.maximum.accumulate(np.append(first, edges[1:] * ~goes_on))
            for column in np.flatnonzero(scores.values.any(axis=0)).tolist():
                patience = self._patience + self._backdatings[column] * (scores.foreground is not None)
                self._extend(column, scores.values[:, column], edges, sound_onsets, patience)
            self._position, self._time = self._position + len(scores), float(edges[-1])
            self._sound_onset = float(sound_onsets[-1])
        for column, candidate in list(self._open.items()):
            if last or self._position - candidate.stop >= self._gaps[column]:
                self._end(column)
        if not self._ended:
            return []
        growing = min([self._sound_onset, *(candidate.sound_onset for candidate in self._open.values())])
        ended, n_ready = sorted(self._ended, key=onset_order), 0
        for place, event in enumerate(ended, 1):
            if last or event.onset < growing or self._time >= event.offset + self._ordering_wait:
                n_ready = place  # those that began before it go too, or they would come out of order
        self._ended = ended[n_ready:]
        return ended[:n_ready]

    def _score_frames(self, frames: Frames) -> Frames:
        curves = np.ascontiguousarray(frames.values.T[[frames.columns.index(label) for label, _ in self._rules]])
        scores = np.zeros(curves.shape)
        _score_frames(curves, self._reaches, _EDGE_HEIGHT, scores)
        scores[scores > 0] = calibrated(scores[scores > 0], self._calibration)
        unclaimed = None if frames.foreground is None else frames.foreground & (curves.max(axis=0) < _SURE)
        return replace(frames, values=scores.T, foreground=unclaimed)

    def _extend(
        self, column: int, scores: np.ndarray, edges: np.ndarray, sound_onsets: np.ndarray, patience: float
    ) -> None:
        bounds = runs_of(scores > 0)
        peaks, threshold = np.maximum.reduceat(scores, bounds[:, 0]).tolist(), self._thresholds[column]
        for (first, stop), peak in zip(bounds.tolist(), peaks, strict=True):
            if column in self._open and self._position + first - self._open[column].stop >= self._gaps[column]:
                self._end(column)
            candidate = self._open.setdefault(column, _Candidate(float(edges[first]), float(sound_onsets[first])))
            if candidate.score < threshold <= peak:
                earliest = round(float(edges[first + np.argmax(scores[first:stop] >= threshold)] - patience), 9)
                is_own = candidate.sound_onset >= max(earliest, self._last_offsets[column] + self._pauses[column])
                candidate.onset = candidate.sound_onset if is_own else max(candidate.onset, earliest)
            candidate.offset, candidate.stop = float(edges[stop]), self._position + stop
            candidate.score = max(candidate.score, peak)

    def _end(self, column: int) -> None:
        for event in self._as_events(column):
            self._ended.append(event)
            self._last_offsets[column] = event.offset
        del self._open[column]

    def _as_events(self, column: int) -> list[Event]:
        """A class's open candidate as an event, or nothing if its score falls short."""
        candidate = self._open[column]
        if candidate.score < self._thresholds[column]:
            return []
        label, rule = self._rules[column]
        return [Event(candidate.onset, candidate.offset, label, candidate.score, band=rule.band)]


def calibrated(scores: np.ndarray, calibration: tuple[float, float]) -> np.ndarray:
    """``sigmoid(slope * logit(score) + intercept)``. It stays below 1, so that some cost rejects any event."""
    slope, intercept = calibration
    return expit(slope * logit(np.minimum(scores, 1 - 1e-7)) + intercept)


def onset_order(event: Event) -> tuple[float, str]:
    """The key that sorts events by onset, and those that begin together by class."""
    return event.onset, str(event.label)


@kernel
def _score_frames(curves: np.ndarray, reaches: np.ndarray, height: float, scores: np.ndarray) -> None:
    """For each frame that is part of a candidate, the mean probability around it. Other scores stay zero."""
    n_frames = curves.shape[1]
    smooth = np.empty(n_frames)
    for column in range(len(curves)):
        curve = curves[column].astype(np.float64)
        smoothing, scoring, before, after = reaches[column]
        for frame in range(n_frames):
            smooth[frame] = curve[max(0, frame - smoothing) : frame + smoothing + 1].mean()
        for frame in range(n_frames):
            if smooth[frame] < _LEAST_PROBABILITY:
                continue
            if smooth[frame] >= height * smooth[max(0, frame - before) : frame + after + 1].max():
                scores[column, frame] = curve[max(0, frame - scoring) : frame + scoring + 1].mean()
