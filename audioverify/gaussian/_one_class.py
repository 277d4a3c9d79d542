"""The one-class GMM verifier."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from ..core import BACKGROUND, Chain, Label, Processor, Sequences, check_number, count_hops, is_label, threaded, timed
from ..features import Batch, Segments, check_batch
from ..labels import check_items, check_targets, find_background
from ._bursts import fit_burst_filters, strongest_bursts
from ._em import Fit, Training, fit_mixture
from ._evidence import evidence
from ._mixtures import Mixtures
from ._silence import DEAD_MARGIN, SilenceAlarm, silent_runs
from ._tails import are_odd, event_bound, piece_bounds, upper_bound
from ._verifier import Fold, HeldOut, Verifier, held_out_folds, in_sample

_HARMLESS_SILENCE = 0.1  # seconds, such as an encoder puts before the sound
_ROUNDING = 1e-3  # nats by which a recording's score may depend on those that are scored with it


class OneClassGMMVerifier(OutlierMixin, Verifier):
    """Flag what a Gaussian mixture of normal sound finds unlikely: for machines that have not failed yet.

    As the last step of a pipeline it gives each recording 1 (normal) or -1. Before a :class:`HangoverSmoother`
    or a :class:`DurationDecoder` it scores windows, and the pipeline finds events labelled "anomaly".

    Parameters
    ----------
    n_components : int, default=8
        The number of Gaussians in the mixture.
    covariance_type : {"diag", "full"}, default="diag"
        Whether a Gaussian has a variance for each feature, or a whole covariance matrix.
    window : float, default=0.2
        The seconds over which the log-likelihood is averaged to find a brief fault.
    step : float, optional
        The seconds from one window to the next; by default one hop.
    false_alarm_rate : float, default=0.01
        The share of held-out normal recordings, and of their windows, that falls beyond the threshold.
    false_alarms_per_hour : float, optional
        A budget of events, which sets the threshold of windows in place of ``false_alarm_rate``. Events are counted on
        held-out normal sound as a default :class:`DurationDecoder` finds them, so end the pipeline with one.
    cv : int, splitter or iterable, default=3
        The recordings to hold out while the thresholds are found. Exact copies count once, and a single recording is
        cut into pieces.
    background : label, optional
        The label of normal sound, if ``fit`` is given a ``y``. By default it is the only label, "background" in any
        letter case, the 1 of 1 and -1, or the 0 of two labels.
    adaptation_time : float, optional
        Let the model follow each recording in ``transform``, forgetting the past in about this many seconds.
    variance_floor : float, default=0.3
        The least variance of a Gaussian, as a fraction of the variance of the training frames.
    n_init, max_iter, tol, random_state, n_jobs
        As for :class:`TwoClassGMMVerifier`.

    Attributes
    ----------
    background_ : label or None
        The label of normal sound, or None if ``fit`` had no labels.
    mixtures_ : Mixtures
        The mixture of normal sound.
    threshold_, window_threshold_ : float
        The score below which a recording is an anomaly, and the mean log-likelihood below which a window is.
    offset_ : float
        scikit-learn's name for ``threshold_``.
    max_silence_ : int
        The most frames of digital silence in a row that are normal: 0.1 s, or twice the longest run in training.
    burst_filters_ : ndarray of shape (n_lags, n_features, n_templates), or None
        The matched filters. There are none for features that are neither MFCCs nor mel bands.
    peak_scaling_ : ndarray of shape (2, 3)
        For the worst window and the strongest burst: a gain, an offset, and a discount per unit of log length.
    usual_length_ : float
        The median number of frames in a held-out recording, beyond which that discount begins.
    converged_ : bool
        Whether EM reached ``tol``.
    n_iter_ : int
        The iterations that EM took.

    See Also
    --------
    TwoClassGMMVerifier : For a fault of which there are examples.

    Notes
    -----
    A recording's score is the worst of three measures, so that a brief fault is not averaged away: its mean
    log-likelihood, that of its least likely window, and its strongest burst, which matched filters [1]_ find in MFCCs
    or mel bands. The last two are scaled to the median and spread that the first has on held-out normal recordings, and
    are discounted in recordings longer than those. Digital silence throughout, or for longer than ``max_silence_``,
    is an anomaly.

    A few odd clips or stretches in the training sound would put the thresholds beyond every fault. Those whose held-out
    peak is more than 2.5 times as far out as the others' are left out, with a warning.

    References
    ----------
    .. [1] G. Turin, "An introduction to matched filters", IRE Transactions on Information Theory 6(3), 311-329, 1960.
       doi:10.1109/TIT.1960.1057571

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from audioverify import MFCCTransformer, datasets
    >>> pipe = make_pipeline(MFCCTransformer(), OneClassGMMVerifier()).fit([datasets.make_background(30)])
    >>> pipe.predict([datasets.make_sound("glass")])
    array([-1])
    """

    # A model from a file of format 1 has neither, and scores a recording by its mean log-likelihood alone.
    peak_scaling_: np.ndarray | None
    max_silence_: int | None

    def __init__(
        self,
        *,
        n_components: int = 8,
        covariance_type: str = "diag",
        window: float = 0.2,
        step: float | None = None,
        false_alarm_rate: float = 0.01,
        false_alarms_per_hour: float | None = None,
        cv: Any = 3,
        background: Label = None,
        adaptation_time: float | None = None,
        variance_floor: float = 0.3,
        n_init: int = 1,
        max_iter: int = 200,
        tol: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.window = window
        self.step = step
        self.false_alarm_rate = false_alarm_rate
        self.false_alarms_per_hour = false_alarms_per_hour
        self.cv = cv
        self.background = background
        self.adaptation_time = adaptation_time
        self.variance_floor = variance_floor
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn normal sound.

        Parameters
        ----------
        X : list of Frames
        y : list, optional
            For each recording a label, a list of events or an :class:`Annotation`. Only what it marks as normal is
            learnt; without it, all of ``X`` is.
        groups : array-like of shape (n_recordings,), optional
            The machine or site of each recording. Groups are held out whole while the thresholds are found.
        """
        check_number(self.n_components, "n_components", at_least=1, whole=True)
        check_number(self.false_alarm_rate, "false_alarm_rate", above=0, at_most=0.5)
        check_number(self.false_alarms_per_hour, "false_alarms_per_hour", above=0, optional=True)
        batch = check_batch(self, X, reset=True)
        if self.false_alarms_per_hour is not None and self.hop_length_ is None:
            raise ValueError("false_alarms_per_hour needs features with times. Wrap them with Frames.from_hop.")
        self.background_ = None if y is None else self._normal_label(check_items(y), batch)
        segments, silences = _normal_audio(batch, y, self.background_)
        if not segments.sequences.values.size:
            raise ValueError("X has no normal audio other than digital silence.")
        segments = segments.where(segments.sequences.lengths > 0)
        if isinstance(self.cv, Integral) and not batch.is_table:  # a held-out copy would say nothing of new sound
            segments = segments.without_copies()
        segments = segments.with_pieces_of(0)
        folds = held_out_folds(self.cv, segments, len(batch), groups) or in_sample(segments)
        held_out, columns = self._cross_fit(segments, folds), batch[0].columns
        if not batch.is_table and (is_odd := self._odd_frames(segments, folds, held_out, columns)).any():
            odd = np.unique(np.repeat(segments.recordings, segments.sequences.lengths)[is_odd])
            warnings.warn(
                f"Some sound in {', '.join(f'X[{index}]' for index in odd[:10])}{' and more' * (len(odd) > 10)} is far "
                "from all other normal sound. It is not learnt, and its like will be reported as an anomaly. If it is "
                "normal, add more recordings of it.",
                stacklevel=3,
            )
            segments, folds = _without(is_odd, segments, folds)
            held_out = self._cross_fit(segments, folds)
            silences[np.setdiff1d(odd, segments.recordings)] = 0
        self._fit_thresholds(held_out, segments, columns)
        self.max_silence_ = max(2 * int(silences.max()), count_hops(_HARMLESS_SILENCE, self.hop_length_ or 0.01))
        return self

    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> np.ndarray:
        """Learn what ``y`` marks as normal, and then judge all of ``X``."""
        return self.fit(X, y, **params).predict(X)

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Each recording's score, on the scale of a log-likelihood per frame: the lower, the more abnormal."""
        check_is_fitted(self, "threshold_")
        batch = self._batch(X)
        scores = batch.map_audible(lambda part: np.where(part.lengths > 0, self._scores(part), self.threshold_ + 1))
        if self.max_silence_ is not None and not batch.is_table:
            longest = np.array([silent_runs(frames.silent).max() for frames in batch.recordings])
            is_dead = (longest > self.max_silence_) | (longest == list(map(len, batch.recordings)))
            scores[is_dead] = np.minimum(scores[is_dead], self.threshold_ - DEAD_MARGIN)
        return scores

    def decision_function(self, X: Any) -> np.ndarray:
        """The distance from the threshold, negative for anomalies."""
        return self.score_samples(X) - self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """1 for each normal recording, and -1 for each anomaly."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames to scores for the background and the anomaly."""
        windows = super().processor(hop_length)
        return windows if self.max_silence_ is None else Chain([windows, SilenceAlarm(self.max_silence_)])

    def _normal_label(self, items: list[Any], batch: Batch) -> Label:
        labels = set(items) if all(map(is_label, items)) else set()
        if self.background is None and labels and labels <= {1, -1}:  # as predict gives them
            return 1
        label = find_background(items, self.background)
        if label is None and len(labels) == 1:
            return items[0]
        # Like scikit-learn's outlier detectors, it ignores other numbers beside a plain table.
        if label is None and not (batch.is_table and not isinstance(items[0], str)):
            raise ValueError("y does not say which of its labels is normal sound. Name that one with background=.")
        return label

    def _odd_frames(
        self, segments: Segments, folds: list[Fold], held_out: list[HeldOut], columns: tuple[Label, ...]
    ) -> np.ndarray:
        """Marks the pieces of the training sound whose worst window or strongest burst towers over the others'."""
        values, lengths = segments.sequences.values, segments.sequences.lengths
        per_frame = evidence(self.mixtures_, values)  # a splitter may never hold some frames out
        for (_, test), fold in zip(folds, held_out, strict=True):
            per_frame[np.repeat(test, lengths)] = fold.evidence
        pieces = Sequences(values, piece_bounds(segments.sequences.bounds))
        means, peaks, bursts = self._measures(pieces, per_frame, fit_burst_filters(values, columns)).T
        return np.repeat(are_odd(np.column_stack([peaks - np.median(means), bursts])), pieces.lengths)

    def _fit_thresholds(self, held_out: list[HeldOut], segments: Segments, columns: tuple[Label, ...]) -> None:
        self.burst_filters_ = fit_burst_filters(segments.sequences.values, columns)
        filters = [fit_burst_filters(fold.train.sequences.values, columns) for fold in held_out]
        if any(own is None for own in filters):
            self.burst_filters_, filters = None, [None] * len(filters)
        tests = [(fold.test.sequences, fold.evidence) for fold in held_out]
        measures = np.vstack([self._measures(*test, own) for test, own in zip(tests, filters, strict=True)])
        lengths = np.concatenate([sequences.lengths for sequences, _ in tests])

        # Unlike a mean and a standard deviation, these are hardly moved by a stray click in the normal sound.
        medians = np.median(measures, axis=0)
        spreads = np.abs(measures - medians).mean(axis=0)
        gains = np.divide(spreads[0], spreads[1:], out=np.zeros(2), where=spreads[1:] > 0)
        offsets = np.where(gains > 0, medians[0] - gains * medians[1:], -np.inf)
        self.peak_scaling_ = np.column_stack([gains, offsets, np.full(2, spreads[0])])
        self.usual_length_ = float(np.median(lengths))

        # Recordings that are nearly the same differ by less than the final mixture does from those of the folds.
        learnt = np.quantile(self._scores(segments.sequences), self.false_alarm_rate, method="lower") - _ROUNDING
        bound = -upper_bound(-self._worst(measures, lengths), self.false_alarm_rate)
        self.threshold_ = self.offset_ = min(bound, float(learnt))
        in_windows = np.concatenate([self._window_means(per_frame, test.bounds) for test, per_frame in tests])
        if self.false_alarms_per_hour is None:
            self.window_threshold_ = -upper_bound(in_windows, self.false_alarm_rate)
        else:
            self.window_threshold_ = -event_bound(in_windows, timed(self.hop_length_), self.false_alarms_per_hour)

    def _scores(self, sequences: Sequences) -> np.ndarray:
        measures = self._measures(sequences, evidence(self.mixtures_, sequences.values), self.burst_filters_)
        return self._worst(measures, sequences.lengths)

    def _measures(self, sequences: Sequences, per_frame: np.ndarray, filters: np.ndarray | None) -> np.ndarray:
        """For each sequence its mean evidence, that of its worst window, and its strongest burst."""
        peaks, is_filled = np.zeros(len(sequences)), sequences.lengths > 0
        in_windows = self._window_means(per_frame, sequences.bounds)
        peaks[is_filled] = np.maximum.reduceat(in_windows, sequences.bounds[:-1][is_filled])
        return np.column_stack([sequences.means(per_frame, 0), peaks, strongest_bursts(filters, sequences)])

    def _worst(self, measures: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The scores: minus the largest of the measures, once the two peaks are on the scale of the mean."""
        if self.peak_scaling_ is None:
            return -measures[:, 0]
        gains, offsets, growth = self.peak_scaling_.T
        # A maximum has about a Gumbel distribution: in n times the length, chance alone adds log(n) times its spread.
        chance = growth * np.log(np.maximum(lengths / self.usual_length_, 1))[:, None]
        return -np.maximum(measures[:, 0], (gains * measures[:, 1:] + offsets - chance).max(axis=1))

    def _fit_mixtures(self, segments: Segments, training: Training, seed: int) -> list[Fit[Mixtures]]:
        return [fit_mixture(segments.sequences.values, self.n_components, training, seed, self.n_init)]

    def _columns(self) -> tuple[tuple[Label, ...], int, bool]:
        return (BACKGROUND, "anomaly"), 0, True

    @property
    def _window_evidence_threshold(self) -> float:
        return -self.window_threshold_


def _normal_audio(batch: Batch, y: Any, label: Label) -> tuple[Segments, np.ndarray]:
    """The audible frames that ``y`` gives this label, or all without one, and their longest silence by recording."""
    targets = None if label is None else check_targets(y, len(batch), label)
    if targets is not None and targets.has_events:
        stretches = ((index, *stretch) for index in range(len(batch)) for stretch in batch.stretches(targets, index))
        normal = [(index, batch[index][part]) for index, code, part in stretches if code == targets.background]
        if not normal:
            raise ValueError("y marks no time as normal: all of it is events, or was not reviewed.")
        recordings, parts = np.array([index for index, _ in normal]), [frames for _, frames in normal]
        audible = Batch(parts, is_table=False).audible()
    else:
        is_normal = np.ones(len(batch), bool) if targets is None else np.asarray(targets.items) == label
        recordings, audible = np.flatnonzero(is_normal), batch.audible().where(is_normal)
        parts = [] if batch.is_table else [batch.recordings[index] for index in recordings]
    longest = np.zeros(len(batch), int)
    for index, frames in zip(recordings, parts, strict=False):
        longest[index] = max(longest[index], silent_runs(frames.silent).max())
    return Segments(audible, np.zeros(len(recordings), int), recordings), longest


def _without(is_odd: np.ndarray, segments: Segments, folds: list[Fold]) -> tuple[Segments, list[Fold]]:
    """The segments without the marked frames, and the folds that still have some on either side."""
    bounds = np.concatenate([[0], np.cumsum(~is_odd)])[segments.sequences.bounds]
    rest = Segments(Sequences(segments.sequences.values[~is_odd], bounds), segments.codes, segments.recordings)
    remains = rest.sequences.lengths > 0
    rest, folds = rest.where(remains), [(train[remains], test[remains]) for train, test in folds]
    return rest, [(train, test) for train, test in folds if train.any() and test.any()] or in_sample(rest)
