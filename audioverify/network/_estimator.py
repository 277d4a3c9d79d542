"""The detector that scores frames with small networks, trained on remixes of the examples."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit

from ..core import (
    Band,
    Chain,
    Event,
    Frames,
    Label,
    Processor,
    Sliding,
    check_number,
    is_label,
    plain_label,
    thread_map,
    threaded,
    timed,
)
from ..decoding import USUAL_COST, EventScorer, ProbabilityDecoder, check_by_class, setting_for
from ..features import check_batch
from ..labels import Annotation, Excerpt, check_detection_targets
from ._augmentation import Augmentation
from ._bands import band_centres, focused_centres, gathering_weights
from ._channel import BandCheck, Channel, Site
from ._inputs import InputScaling, NoiseFloor
from ._remix import Remixer
from ._sound_bank import SiteAudio, SoundBank, is_counterexample
from ._training import LEARNING_RATE, train
from ._trunk import Architecture, Network, run_networks
from ._variation import Variation

SUSTAINED_SECONDS = 3.2
_SLOW_FLOOR = {"rise": 1600.0, "fall": 30.0}
_SUSTAINED_GAP = 64  # frames
_USUAL_LENGTHS = 8, 60  # frames; other sounds are made about as long as the targets, within these bounds
_USUAL_CALIBRATION = 0.6, -0.93  # networks that have learnt a few examples are too sure of what they hear
_LEAST_FOREGROUND = 0.6  # the probability from which a frame counts as such
_LIVE_STEP = 8  # frames that a stream scores at once, since each call works through its context again


class NetworkAED(EventScorer):
    """Give each frame's probability of each class with small convolutional networks: the model in ``EventDetector``.

    Its features are log mel bands, from ``MFCCTransformer(n_mfcc=None, deltas=0)``. It trains on endless remixes of
    the examples, the background and synthetic other sounds, and hears each band against its own noise floor, so level
    does not matter. ``transform`` gives the probabilities, and ``predict`` decodes them like ``ProbabilityDecoder``.

    Parameters
    ----------
    n_networks : int, default=2
        Their logits are averaged.
    n_steps : int, optional
        The batches that each is trained on. The default grows with the number of classes.
    snr_range : (float, float), default=(-12, 22)
        In dB, for the remixes; a few are louder. Levels are set by how far a sound stands above the noise in its
        own bands, which is taken to be about 15 dB more than over all.
    sustained : collection of labels, optional
        The classes whose examples are excerpts of a sound that goes on; by default those longer than 3.2 s.
    frequency_range : (float, float), default=(50, 8000)
        The band of the features' mel filters, in Hz.
    bands : dict, optional
        The lowest and the highest frequency of each class, where the networks listen most finely. By default they
        are those of the events' boxes, or else are measured.
    event_cost : float or dict by class, default=0.4
        As for :class:`ProbabilityDecoder`. It acts on ``predict``, and may change after ``fit``.
    max_delay : float, default=0.85
        The most seconds that decoding waits. The networks look ahead besides.
    background : label, optional
        By default "background" in any letter case.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
        Threads; by default as many as BLAS may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The background included. Its probability is one minus the highest of the others.
    background_ : label
    durations_ : dict
        The median seconds of each class's examples.
    gaps_ : dict
        The seconds of a pause that does not end an event of each class.
    bands_ : dict
    calibration_ : (float, float)
        As for :class:`ProbabilityDecoder`.
    sustained_ : list
    site_ : Site
        ``site_.band`` is the lowest and the highest frequency that the background holds, in Hz.
    networks_ : list
    n_iter_ : int

    See Also
    --------
    EventDetector : Chooses the features and the operating point, and finds sounds whose times are not given.

    Examples
    --------
    >>> from audioverify import MFCCTransformer, datasets
    >>> clips, labels = datasets.make_clips(["knock"])
    >>> bands = MFCCTransformer(frame_length=0.08, hop_length=0.032, n_mfcc=None, n_mels=128, deltas=0).fit(clips)
    >>> model = NetworkAED(n_steps=100).fit(bands.transform(clips), labels)
    >>> recording, truth = datasets.make_soundscape(["knock"], n_events=2, random_state=1)
    >>> [event.label for event in model.predict(bands.transform([recording]))[0]]
    ['knock', 'knock']
    """

    site_: Site
    scaling_: InputScaling
    networks_: list[Network]

    def __init__(
        self,
        *,
        n_networks: int = 2,
        n_steps: int | None = None,
        snr_range: tuple[float, float] = (-12, 22),
        sustained: Collection[Label] | None = None,
        frequency_range: Band = (50, 8000),
        bands: Mapping[Label, Band] | None = None,
        event_cost: float | Mapping[Label, float] = USUAL_COST,
        max_delay: float = 0.85,
        background: Label = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_networks = n_networks
        self.n_steps = n_steps
        self.snr_range = snr_range
        self.sustained = sustained
        self.frequency_range = frequency_range
        self.bands = bands
        self.event_cost = event_cost
        self.max_delay = max_delay
        self.background = background
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        per_network: Sequence[Sequence[Annotation]] = (),
        hard_negatives: bool = True,
        starts: Sequence[NetworkAED] = (),
        on_step: Callable[[], Any] | None = None,
    ) -> Self:
        """Train the networks. A label without times counts as an event that lasts its whole recording.

        ``per_network`` has, for each network, the annotations to train on in place of ``y``, which may say less so that
        a part is held out. With ``hard_negatives``, false alarms in the background are shown more often. ``starts`` are
        earlier fits on the same features, whose networks train on for ``n_steps`` more. ``on_step`` is called for each
        batch.
        """
        self._check_parameters()
        recordings = check_batch(self, X, reset=True).recordings
        grid = timed(recordings[0].grid)
        if recordings[0].columns != tuple(f"mel{index}" for index in range(self.n_features_in_)):
            raise ValueError(
                "NetworkAED needs log mel bands, as from MFCCTransformer(n_mfcc=None, deltas=0), in columns named "
                f"mel0, mel1 and so on; got {list(recordings[0].columns[:3])}. For other features, use FrameClassifier."
            )
        targets = check_detection_targets(y, len(recordings), self.background)
        self.classes_, self.background_ = targets.classes, targets.background_label
        sounds = [label for label in targets.classes.tolist() if label != self.background_]
        annotations = [
            Annotation([(0, frames.edges[-1], label) for label in sounds if label in targets.tags(index)])
            if targets.tags(index)
            else targets.annotation(index, frames.edges[-1])
            for index, frames in enumerate(recordings)
        ]
        centres = band_centres(self.frequency_range, self.n_features_in_)
        material = list(map(Excerpt, recordings, annotations, strict=True))
        audio = SiteAudio(material, sounds, centres)
        bank = SoundBank(material, sounds, audio)
        self.durations_, self.sustained_ = bank.durations, sustained_classes(bank.durations, self.sustained)
        is_sustained = np.array([label in self.sustained_ for label in sounds])
        pauses = np.where(is_sustained, _SUSTAINED_GAP, bank.pauses(grid.hop_length))
        self.gaps_ = dict(zip(sounds, (pauses * grid.hop_length).tolist(), strict=True))

        architecture = (
            starts[0].networks_[0].architecture if starts else _architecture_for(grid.hop_length, len(sounds))
        )
        self.site_ = audio.site
        self.bands_ = {label: setting_for(label, self.bands or {}, own) for label, own in bank.bands().items()}
        focus = focused_centres(centres, self.site_.band, list(self.bands_.values()), architecture.n_bands)
        weights = gathering_weights(centres, focus)
        if starts:  # their networks know their own bands only
            weights = starts[0].scaling_.weights
            focus = centres @ weights
        self.scaling_ = InputScaling(weights, **_SLOW_FLOOR if self.sustained_ else {})
        self.calibration_ = _USUAL_CALIBRATION
        self.n_iter_ = self.n_steps or usual_steps(len(sounds))

        frame_length, seed = grid.length / grid.rate, self._seed()
        is_on_site = any(excerpt.annotation and excerpt.is_on_site for excerpt in material)
        settings = (Augmentation().on_site() if is_on_site else Augmentation()).for_classes(len(sounds))
        if not is_on_site and any(map(is_counterexample, material)):
            settings = settings.for_counterexamples()
        n_synthetic = min(settings.n_synthetic, self.n_iter_)  # few steps could not use more
        settings = replace(settings, n_synthetic=n_synthetic, n_searches=settings.n_searches * hard_negatives)
        usual_length = np.clip(np.median(list(self.durations_.values())) / grid.hop_length, *_USUAL_LENGTHS)
        begun = [
            network.with_outputs([*start.durations_, None], [*sounds, None])  # the last is the foreground
            for start in starts
            for network in start.networks_
        ]

        def trained(index: int) -> Network:
            rng = np.random.default_rng([seed, index])
            own = bank
            if per_network:
                own = SoundBank(list(map(Excerpt, recordings, per_network[index], strict=True)), sounds, audio)
            remixer = Remixer(
                own,
                Variation(own, centres, focus, frame_length, usual_length, settings, rng),
                Channel(focus, np.interp(focus, centres, np.gradient(centres)), frame_length, settings, rng),
                self.scaling_,
                sustained=is_sustained,
                pauses=pauses,
                n_bins=np.maximum(np.gradient(focus) * frame_length, 1),
                snr_range=self.snr_range,
                settings=settings,
                rng=rng,
            )
            start = begun[index] if index < len(begun) else Network.random(architecture, len(sounds) + 1, rng)
            return train(start, remixer.batches, self.n_iter_, LEARNING_RATE / len(sounds) ** 0.2, on_step)

        self.networks_ = thread_map(trained, range(self.n_networks))
        return self

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from log mel bands, ``hop_length`` seconds apart, to a probability per class."""
        return Chain([BandCheck(self.site_, self.bands_), self._scorer(self.networks_, hop_length)])

    def event_processor(self, hop_length: float | None) -> Processor:
        """A block processor from log mel bands to events."""
        return Chain([self.processor(hop_length), self.decoder().event_processor(hop_length)])

    def decoder(self) -> ProbabilityDecoder:
        """The last step that turns this model's probabilities into the events of ``predict``."""
        return ProbabilityDecoder(
            event_cost=self.event_cost,
            duration=self.durations_,
            min_gap=self.gaps_,
            bands=self.bands_,
            calibration=self.calibration_,
            max_delay=self.max_delay,
        )

    def candidates(self, frames: Frames, network: int | None = None) -> list[Event]:
        """All that the networks, or one of them, detect in a recording at no cost, with uncalibrated scores."""
        networks = self.networks_ if network is None else [self.networks_[network]]
        decoder = self.decoder().set_params(event_cost=0, calibration=(1.0, 0.0)).event_processor(self.hop_length_)
        return Chain([self._scorer(networks, self.hop_length_), decoder]).push(frames, True)

    def _scorer(self, networks: list[Network], hop_length: float | None) -> Processor:
        before, after = networks[0].architecture.context
        scores = Sliding(partial(self._probabilities, networks), hop_length, before, after, _LIVE_STEP)
        return Chain([NoiseFloor(self.scaling_), scores])

    def _probabilities(self, networks: list[Network], inputs: Frames) -> Frames:
        """The sigmoid of the networks' mean logit for each sound, with the background's column and the foreground."""
        outputs = run_networks(networks, inputs.values, _sigmoid_of_mean) * ~inputs.silent[:, None]
        classes = tuple(self.classes_.tolist())
        sounds, foreground = outputs[:, : len(classes) - 1], outputs[:, len(classes) - 1 :]
        column = classes.index(self.background_)
        values = np.hstack([sounds[:, :column], 1 - sounds.max(axis=1, keepdims=True), sounds[:, column:]])
        is_foreground = foreground[:, 0] >= _LEAST_FOREGROUND if foreground.shape[1] else None
        return Frames(values, inputs.grid, classes, inputs.silent, column, foreground=is_foreground)

    def _check_parameters(self) -> None:
        check_number(self.n_networks, "n_networks", at_least=1, whole=True)
        check_number(self.n_steps, "n_steps", at_least=1, whole=True, optional=True)
        _check_range(self.snr_range, "snr_range", -60, 60)
        _check_range(self.frequency_range, "frequency_range", 0, 1e6)
        for label, band in (self.bands or {}).items():
            _check_range(band, f"bands[{label!r}]", 0, 1e6)
        check_by_class(self.event_cost, "event_cost", at_least=0)
        check_number(self.max_delay, "max_delay", above=0)


def usual_steps(n_sounds: int) -> int:
    """The training steps for so many classes besides the background."""
    return min(2000, round(420 * n_sounds**0.6))


def _sigmoid_of_mean(logits: list[np.ndarray]) -> np.ndarray:
    return expit(np.add.reduce(logits) / np.float32(len(logits)))


def _architecture_for(hop_length: float, n_sounds: int) -> Architecture:
    """At the longest hops events have many frames, so one more layer looks back. Many classes get wider layers."""
    usual = Architecture()
    shifts = (*usual.shifts, (-32, -16, 0)) if hop_length >= 0.025 else usual.shifts
    return replace(usual, shifts=shifts, width=usual.width if n_sounds < 5 else usual.width * 3 // 2)


def sustained_classes(
    durations: dict[Label, float], chosen: Collection[Label] | None, slowness: float = 1
) -> list[Label]:
    """The chosen classes, checked, or else those with long examples."""
    if chosen is None:
        return [label for label, seconds in durations.items() if seconds > SUSTAINED_SECONDS * slowness]
    if is_label(chosen) or not set(chosen) <= set(durations):
        raise ValueError(f"sustained must be a list of some of the classes {list(durations)}, got {chosen!r}.")
    return list(map(plain_label, chosen))


def _check_range(pair: Any, name: str, least: float, most: float) -> None:
    if np.shape(pair) != (2,):
        raise ValueError(f"{name} must be a pair (lowest, highest), got {pair!r}.")
    check_number(pair[0], f"{name}[0]", at_least=least, at_most=most)
    check_number(pair[1], f"{name}[1]", at_least=pair[0], at_most=most)
