"""The detector that scores frames with small networks, trained on remixes of the examples."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..base import check_batch
from ..core import Chain, Frames, Label, Processor, Sliding, check_number, is_label, spans, thread_map, threaded, timed
from ..labels import check_detection_targets
from ..models import LoopDecoder, StateChain
from ..scoring import EventScorer
from ._inputs import NoiseFloor
from ._optimiser import train
from ._remix import STATES_PER_CLASS, Remixer
from ._trunk import FRAMES_AFTER, FRAMES_BEFORE, N_BANDS, Network

USUAL_COST = 0.4
SUSTAINED_SECONDS = 3.2
_FLOOR, _SLOW_FLOOR = (100.0, 15.0), (1600.0, 30.0)  # the frames in which the noise floor rises, and falls
_LONGEST_COST = 80  # frames; a longer class pays no more
_FRAMES_PER_STATE = 2  # at least
_BLOCK_FRAMES = 1024
_MAX_LOG_POWER = 75.0  # float32 holds no more


class NetworkAED(EventScorer):
    """Find events with small convolutional networks and a Viterbi decoder: the model inside :class:`EventDetector`.

    Its features are log mel bands, from ``MFCCTransformer(n_mfcc=None, deltas=0)``. It trains on endless remixes of
    the examples and the background, and hears each band against its own noise floor, so level does not matter.

    Parameters
    ----------
    n_networks : int, default=2
        Their probabilities are averaged.
    n_steps : int, optional
        The batches that each is trained on. The default grows with the number of classes.
    snr_range : (float, float), default=(-12, 22)
        In dB, for the remixes. A few are louder, and sustained sounds begin 9 dB above the lower end.
    sustained : collection of labels, optional
        The classes whose examples are excerpts of a sound that goes on; by default those longer than 3.2 s.
    event_cost : float, default=0.4
        The nats of evidence that an event must bring, per frame of its class's usual length. It may change after
        ``fit``: more gives fewer false alarms, and more misses.
    max_delay : float, default=0.85
        The most seconds that the decoder waits. The networks look 28 frames ahead besides.
    background : label, optional
        By default "background" in any letter case.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default as many as BLAS may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The background included.
    background_ : label
    durations_ : dict
        The median seconds of each class's examples.
    sustained_ : list
    networks_ : list
    n_iter_ : int

    Examples
    --------
    >>> from audioverify import MFCCTransformer, datasets
    >>> clips, labels = datasets.make_clips(["knock"])
    >>> bands = MFCCTransformer(frame_length=0.08, hop_length=0.032, n_mfcc=None, n_mels=128, deltas=0).fit(clips)
    >>> model = NetworkAED(n_steps=60).fit(bands.transform(clips), labels)
    >>> recording, truth = datasets.make_soundscape(["knock"], n_events=2, random_state=1)
    >>> [event.label for event in model.predict(bands.transform([recording]))[0]]
    ['knock', 'knock']
    """

    networks_: list[Network]

    def __init__(
        self,
        *,
        n_networks: int = 2,
        n_steps: int | None = None,
        snr_range: tuple[float, float] = (-12, 22),
        sustained: Collection[Label] | None = None,
        event_cost: float = USUAL_COST,
        max_delay: float = 0.85,
        background: Label = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_networks = n_networks
        self.n_steps = n_steps
        self.snr_range = snr_range
        self.sustained = sustained
        self.event_cost = event_cost
        self.max_delay = max_delay
        self.background = background
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(
        self, X: Any, y: Any, *, starts: Sequence[NetworkAED] = (), on_step: Callable[[], Any] | None = None
    ) -> Self:
        """Train the networks. An item of ``y`` is a list of events, or a label.

        ``starts`` are shorter fits on the same classes, whose networks to go on from. ``on_step`` is called per batch.
        """
        self._check_parameters()
        batch = check_batch(self, X, reset=True)
        hop_length = timed(batch.hop_length)
        first = batch.recordings[0]
        if {"energy", "mfcc0", "delta_mel0", "zero_crossings"} & {
            *first.columns
        } or first.values.max() > _MAX_LOG_POWER:
            raise ValueError("NetworkAED needs log mel bands, as from MFCCTransformer(n_mfcc=None, deltas=0).")
        targets = check_detection_targets(y, len(batch), self.background)
        labels, segments = targets.classes.tolist(), batch.segments(targets)
        self.classes_, self.background_ = targets.classes, targets.background_label
        sounds = [label for label in labels if label != self.background_]
        codes = np.array([sounds.index(label) if label in sounds else -1 for label in labels])[segments.codes]
        seconds = segments.sequences.lengths * hop_length
        self.durations_ = {label: float(np.median(seconds[codes == code])) for code, label in enumerate(sounds)}
        self.sustained_ = sustained_classes(self.durations_, self.sustained)
        self.n_iter_ = self.n_steps or usual_steps(len(sounds))

        annotated, is_sustained = [not is_label(item) for item in targets.items], [s in self.sustained_ for s in sounds]
        remixer = Remixer(replace(segments, codes=codes), np.array(annotated), np.array(is_sustained), self.snr_range)
        seed, n_states = self._seed(), 1 + STATES_PER_CLASS * len(sounds)
        begun = [(network, start.n_iter_) for start in starts for network in start.networks_]

        def batches(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for inputs_and_states in remixer.batches(self._floor, rng):
                if on_step is not None:
                    on_step()
                yield inputs_and_states

        def trained(index: int) -> Network:
            rng = np.random.default_rng([seed, index])
            network, n_done = begun[index] if index < len(begun) else (Network.random(n_states, rng), 0)
            return train(network, batches(rng), max(1, self.n_iter_ - n_done))

        self.networks_ = thread_map(trained, range(self.n_networks))
        return self

    def scores_at(self, features: Frames, event_costs: Iterable[float]) -> Iterator[Frames]:
        """The scores of one recording at each of several costs, for the work of running the networks once."""
        emissions = self._emitter(self.hop_length_).push(features, True)
        return (self._decoder(self.hop_length_, cost).push(emissions, True) for cost in event_costs)

    def processor(self, hop_length: float | None) -> Processor:
        return Chain([self._emitter(hop_length), self._decoder(hop_length, self.event_cost)])

    def _emitter(self, hop_length: float | None) -> Processor:
        return Chain([NoiseFloor(*self._floor), Sliding(self._emissions, hop_length, FRAMES_BEFORE, FRAMES_AFTER)])

    def _emissions(self, frames: Frames) -> Frames:
        """The log of the networks' mean probability of each state."""
        inputs = frames.values.reshape(len(frames), 2, N_BANDS)
        result = np.empty((len(frames), len(self.networks_[0].output_bias)), np.float32)

        def score(span: slice) -> None:
            first = max(0, span.start - FRAMES_BEFORE)
            total = sum(network.probabilities(inputs[first : span.stop + FRAMES_AFTER]) for network in self.networks_)
            result[span] = np.log(total / np.float32(len(self.networks_))).T[span.start - first : span.stop - first]

        thread_map(score, spans(0, len(frames), _BLOCK_FRAMES))
        return frames.with_values(result, ())

    def _decoder(self, hop_length: float | None, event_cost: float) -> Processor:
        check_number(event_cost, "event_cost", at_least=0)
        hop, classes, chains = timed(hop_length), tuple(self.classes_.tolist()), []
        for code, seconds in enumerate(self.durations_.values()):
            columns = 1 + STATES_PER_CLASS * code + np.arange(STATES_PER_CLASS).repeat(_FRAMES_PER_STATE)
            chains.append(StateChain.free(columns, event_cost * min(seconds / hop, _LONGEST_COST)))
        chains.insert(classes.index(self.background_), StateChain.free([0]))
        return LoopDecoder(chains, classes, classes.index(self.background_), hop, self.max_delay)

    @property
    def _floor(self) -> tuple[float, float]:
        return _SLOW_FLOOR if self.sustained_ else _FLOOR

    def _check_parameters(self) -> None:
        check_number(self.n_networks, "n_networks", at_least=1, whole=True)
        check_number(self.n_steps, "n_steps", at_least=1, whole=True, optional=True)
        if np.shape(self.snr_range) != (2,):
            raise ValueError(f"snr_range must be a pair (lowest, highest) in dB, got {self.snr_range!r}.")
        check_number(self.snr_range[0], "snr_range[0]", at_least=-60, at_most=60)
        check_number(self.snr_range[1], "snr_range[1]", at_least=self.snr_range[0], at_most=60)
        check_number(self.event_cost, "event_cost", at_least=0)
        check_number(self.max_delay, "max_delay", above=0)


def usual_steps(n_sounds: int) -> int:
    """The training steps for so many classes besides the background."""
    return min(2200, round(450 * n_sounds**0.7))


def sustained_classes(durations: dict[Label, float], chosen: Collection[Label] | None) -> list[Label]:
    """The chosen classes, checked, or else those with long examples."""
    if chosen is None:
        return [label for label, seconds in durations.items() if seconds > SUSTAINED_SECONDS]
    if is_label(chosen) or not set(chosen) <= set(durations):
        raise ValueError(f"sustained must be a list of some of the classes {list(durations)}, got {chosen!r}.")
    return list(chosen)
