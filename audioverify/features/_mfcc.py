"""The transformer from recordings to MFCC frames."""

import math
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..audio import (
    Channels,
    Sampler,
    check_recordings,
    is_long,
    open_recording,
    warn_narrow_band,
)
from ..core import Chain, Frames, Processor, Sliding, check_choice, check_number, map_recordings, ragged, threaded
from ._base import AudioTransformer
from ._cepstra import MAX_FFT, TAPERS, Analysis, analysis_for, mel_filters, with_deltas
from ._framer import Framer


class MFCCTransformer(AudioTransformer):
    """Mel-frequency cepstral coefficients: one :class:`Frames` per recording.

    A recording is a path or ``(samples, sample_rate)``. With equal settings the cepstra are those of
    ``python_speech_features.mfcc``.

    Parameters
    ----------
    sample_rate : int, optional
        The rate of analysis, to which all is resampled; by default the lowest among the training recordings.
    input_rate : int, optional
        The rate of recordings that are bare arrays. Without it they are refused.
    frame_length, hop_length : float, default=0.025 and 0.01
        In seconds.
    n_mfcc : int or None, default=16
        The number of coefficients, the zeroth included. None gives the log power of each mel band in their place.
    n_mels : int, default=26
        The number of mel bands.
    energy : bool, default=True
        Put the frame's log energy in place of the zeroth coefficient.
    deltas : {0, 1, 2}, default=2
        The highest order of derivatives.
    delta_reach : int, default=3
        The number of frames on each side to which a line, or for the second derivative a parabola, is fitted.
    zero_crossings : bool, default=False
        Add the zero-crossing rate as a last column.
    channels : int or sequence of int, optional
        The channels to average, counted from 0; by default all. One that would cancel the others is inverted first.
        A mono recording passes whatever this says.
    taper : {"hamming", "hann", "blackman", "rectangular"}, default="hamming"
        The window function.
    preemphasis : float, default=0.97
        The ``a`` of the filter ``x[n] - a * x[n - 1]``, which raises high frequencies; 0 turns it off.
    lifter : float, default=22
        The length of the sine that weights the coefficients, so that the higher ones are not tiny; 0 turns it off.
    min_frequency, max_frequency : float, default=50 and None
        The band of the mel filters, in Hz; by default up to half the rate.
    n_fft : int, optional
        The least FFT length. It doubles until it holds a frame and fills every mel band.
    n_jobs : int, optional
        The number of threads; by default as many as BLAS may use.

    Attributes
    ----------
    sample_rate_, n_fft_ : int
    hop_length_ : float
        The hop, rounded to whole samples.
    highest_frequency_ : float
        The top of the band that training could hear. A recording that cannot reach it gets a warning.

    See Also
    --------
    read_audio : The samples that this transformer analyses.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=16_000)
    >>> MFCCTransformer().fit_transform([(noise, 16_000)])[0]
    <Frames: 99 x 48, 0 s to 1 s, hop 10 ms>
    """

    def __init__(
        self,
        *,
        sample_rate: int | None = None,
        input_rate: int | None = None,
        frame_length: float = 0.025,
        hop_length: float = 0.01,
        n_mfcc: int | None = 16,
        n_mels: int = 26,
        energy: bool = True,
        deltas: int = 2,
        delta_reach: int = 3,
        zero_crossings: bool = False,
        channels: Channels = None,
        taper: str = "hamming",
        preemphasis: float = 0.97,
        lifter: float = 22,
        min_frequency: float = 50,
        max_frequency: float | None = None,
        n_fft: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.sample_rate = sample_rate
        self.input_rate = input_rate
        self.frame_length = frame_length
        self.hop_length = hop_length
        self.n_mfcc = n_mfcc
        self.n_mels = n_mels
        self.energy = energy
        self.deltas = deltas
        self.delta_reach = delta_reach
        self.zero_crossings = zero_crossings
        self.channels = channels
        self.taper = taper
        self.preemphasis = preemphasis
        self.lifter = lifter
        self.min_frequency = min_frequency
        self.max_frequency = max_frequency
        self.n_fft = n_fft
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the rate of analysis and the FFT length. No samples are read."""
        self._check_parameters()
        rates = self._training_rates(X)
        self.sample_rate_ = int(self.sample_rate or min(rates))
        self.highest_frequency_ = min(self._band[1], max(rates) / 2)
        low, high = self._band
        if not low < high <= self.sample_rate_ / 2:
            raise ValueError(
                f"min_frequency and max_frequency must rise within 0 to {self.sample_rate_ / 2:g} Hz, "
                f"got {low:g} and {high:g}."
            )
        for name, least in (("frame_length", 2), ("hop_length", 1)):
            if not least <= self._samples(getattr(self, name)) <= MAX_FFT:
                raise ValueError(
                    f"{name} is in seconds and must span {least} to {MAX_FFT:,} samples at {self.sample_rate_} Hz, "
                    f"got {getattr(self, name)}."
                )
        self.hop_length_ = self._samples(self.hop_length) / self.sample_rate_
        self.n_fft_ = self._fft_length()
        return self

    @threaded
    def transform(self, X: Any) -> np.ndarray:
        """The features of each recording, as an object array of :class:`Frames`."""
        check_is_fitted(self)
        analysis, columns = self._analysis(), self._columns()

        def features(item: tuple[int, Any]) -> Frames:
            with open_recording(item[1], f"X[{item[0]}]") as source:
                chain = self._chain(analysis, columns, source.name, source.rate)
                return Frames.join([chain.push(block, last) for block, last in source.blocks(0, source.block_size)])

        items = list(enumerate(check_recordings(X, self.input_rate)))
        return ragged(map_recordings(features, items, lambda item: is_long(item[1])))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column of the frames."""
        return np.array(self._columns(), object)

    def processor(self, name: str, rate: int) -> Processor:
        """A block processor from samples at ``rate`` to frames. ``name`` stands for the recording in messages."""
        check_is_fitted(self)
        return self._chain(self._analysis(), self._columns(), name, rate)

    def _chain(self, analysis: Analysis, columns: tuple[str, ...], name: str, rate: int) -> Chain:
        warn_narrow_band(name, rate, self.highest_frequency_)
        steps: list[Processor] = [
            Sampler(name, rate, self.sample_rate_, self.channels),
            Framer(analysis, self.sample_rate_, columns),
        ]
        if self.deltas:
            width = self.n_mfcc or self.n_mels
            derive = partial(with_deltas, width=width, order=self.deltas, reach=self.delta_reach, columns=columns)
            steps.append(Sliding(derive, self.hop_length_, self.delta_reach, self.delta_reach))
        return Chain(steps)

    def _analysis(self) -> Analysis:
        framing = self._samples(self.hop_length), self._samples(self.frame_length), self.taper, self.preemphasis
        cepstra = self.n_mfcc, self.lifter, self.energy
        bands = self.n_fft_, self.n_mels, self._band
        return analysis_for(self.sample_rate_, *framing, *bands, *cepstra, self.zero_crossings)

    def _columns(self) -> tuple[str, ...]:
        if self.n_mfcc is None:
            static = [f"mel{index}" for index in range(self.n_mels)]
        else:
            static = ["energy" if self.energy else "mfcc0", *(f"mfcc{index}" for index in range(1, self.n_mfcc))]
        names = [prefix + name for prefix in ("", "delta_", "delta2_")[: self.deltas + 1] for name in static]
        return (*names, "zero_crossings") if self.zero_crossings else tuple(names)

    def _fft_length(self) -> int:
        length = self._samples(self.frame_length)
        n_fft = self.n_fft or 1 << (length - 1).bit_length()
        while n_fft <= MAX_FFT:
            if n_fft >= length and mel_filters(self.n_mels, n_fft, self.sample_rate_, *self._band).any(axis=0).all():
                return n_fft
            n_fft *= 2
        raise ValueError(f"No FFT of up to {MAX_FFT:,} points fills n_mels={self.n_mels} bands in {self._band} Hz.")

    @property
    def _band(self) -> tuple[float, float]:
        return self.min_frequency, self.max_frequency or self.sample_rate_ / 2

    def _samples(self, seconds: float) -> int:
        return math.floor(seconds * self.sample_rate_ + 0.5)

    def _check_parameters(self) -> None:
        check_number(self.frame_length, "frame_length", above=0)
        check_number(self.hop_length, "hop_length", above=0)
        check_number(self.n_mels, "n_mels", at_least=1, at_most=1024, whole=True)
        name = f"With n_mels={self.n_mels}, n_mfcc"
        check_number(self.n_mfcc, name, at_least=1, at_most=self.n_mels, whole=True, optional=True)
        check_choice(self.energy, "energy", (True, False))
        check_number(self.deltas, "deltas", at_least=0, at_most=2, whole=True)
        check_number(self.delta_reach, "delta_reach", at_least=1, at_most=100, whole=True)
        check_choice(self.zero_crossings, "zero_crossings", (True, False))
        check_choice(self.taper, "taper", tuple(TAPERS))
        check_number(self.preemphasis, "preemphasis", at_least=0, at_most=1)
        check_number(self.lifter, "lifter", at_least=0)
        check_number(self.min_frequency, "min_frequency", at_least=0)
        check_number(self.max_frequency, "max_frequency", above=0, optional=True)
        check_number(self.n_fft, "n_fft", at_least=2, at_most=MAX_FFT, whole=True, optional=True)
