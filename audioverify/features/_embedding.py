"""The transformer from recordings to the frames of a pretrained encoder."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from ..audio import (
    Channels,
    Sampler,
    check_recordings,
    open_recording,
    warn_narrow_band,
)
from ..core import Chain, Frames, Grid, Processor, check_number, ragged
from ._base import AudioTransformer
from ._encoding import WindowEncoder
from ._pretrained import Pretrained, find_revision, load_encoder

_USUAL_STEP = 0.8  # of a window, so that each frame that is kept has a tenth of it as context on either side


class EmbeddingTransformer(AudioTransformer):
    """The embeddings of a pretrained encoder: one :class:`Frames` per recording.

    It takes the place of :class:`MFCCTransformer` as a first step. The encoder hears one window at a time, so
    recordings may be of any length, and a live stream trails by ``window`` seconds. ``fit`` trains nothing.

    Parameters
    ----------
    model : str, path or callable, default="openai/whisper-tiny"
        The name of an encoder on the Hugging Face hub, or a folder from ``save_pretrained``. Both need the extra
        ``pretrained``, and no code that comes with them is run. Whisper and the wav2vec 2.0 family give a frame every
        20 ms; others, such as AST and CLAP, give one for each window.

        Or your own ``function(samples, sample_rate)``. It gets one window of mono float32 samples, filled up with
        zeros, and returns one vector, or an array of shape (n_frames, n_features) whose rows divide the window evenly.
    revision : str, optional
        A branch, tag or commit on the hub; by default the newest at the time of ``fit``.
    layers : int or sequence of int, optional
        The layers whose outputs are put side by side, counted from 0, or from the end if negative; by default all.
        The output of each is standardised within each frame.
    window : float, default=5
        The seconds that the encoder hears at once.
    step : float, optional
        The seconds from one window to the next; of each, the frames in the middle are kept. The default is 0.8 of
        ``window``, or all of it for an encoder that gives one vector per window.
    sample_rate : int, optional
        The rate to which all is resampled; by default the lowest among the training recordings. A function is given
        this rate. A pretrained encoder has its own, and hears nothing above half of this one.
    input_rate, channels
        As for :class:`MFCCTransformer`.

    Attributes
    ----------
    revision_ : str or None
        The commit on the hub, or a checksum of the folder. A model file holds this and the name in place of the
        weights, so a loaded model uses the same encoder.
    sample_rate_, encoder_rate_, n_features_out_ : int
    hop_length_, frame_length_ : float
        The seconds from one frame to the next, and in one frame.
    window_frames_, step_frames_ : int
        ``window`` and ``step`` in frames.
    highest_frequency_ : float
        The top of the band that training could hear. A recording that cannot reach it gets a warning.

    See Also
    --------
    Pooling : Makes one row of a recording's frames, for a classifier of clips.
    FrameClassifier : Scores each frame, to find events.

    Examples
    --------
    >>> def spectrum(samples, sample_rate):
    ...     return np.abs(np.fft.rfft(samples))[:100]
    >>> noise = np.random.default_rng(0).normal(size=80_000)
    >>> EmbeddingTransformer(model=spectrum, window=3).fit_transform([(noise, 8000)])[0]
    <Frames: 4 x 100, 0 s to 10 s, hop 3000 ms>
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike | Callable[[np.ndarray, int], ArrayLike] = "openai/whisper-tiny",
        revision: str | None = None,
        layers: int | Sequence[int] | None = None,
        window: float = 5.0,
        step: float | None = None,
        sample_rate: int | None = None,
        input_rate: int | None = None,
        channels: Channels = None,
    ) -> None:
        self.model = model
        self.revision = revision
        self.layers = layers
        self.window = window
        self.step = step
        self.sample_rate = sample_rate
        self.input_rate = input_rate
        self.channels = channels

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fetch the encoder, and settle the rate and the frames. No samples are read."""
        self._check_parameters()
        rates = self._training_rates(X)
        rate = int(self.sample_rate or min(rates))
        if callable(self.model):
            self.revision_, self.encoder_rate_, hop = None, rate, None
        else:
            self.revision_ = find_revision(str(self.model), self.revision)
            encoder = self._pretrained()
            check_number(self.window, f"For {self.model}, window", above=0, at_most=encoder.longest)
            self.encoder_rate_, hop = encoder.rate, encoder.hop
        self.sample_rate_ = min(rate, self.encoder_rate_)
        self.highest_frequency_ = min(self.sample_rate_, max(rates)) / 2

        window = self._samples(self.window)
        window = max(1, window // hop) * hop if hop else window
        n_frames, self.n_features_out_ = self._embed(np.random.default_rng(0).random(window, np.float32) - 0.5).shape
        if n_frames > window:
            raise ValueError(f"model gave {n_frames} rows for {window} samples. The axes are (n_frames, n_features).")
        length = round(window / n_frames)
        if n_frames == 1:
            hop, self.step_frames_ = min(window, self._samples(self.step or self.window)), 1
        else:
            step = self._samples(self.step or _USUAL_STEP * self.window)
            hop, self.step_frames_ = length, int(np.clip(round(step / length), 1, n_frames))
        self.window_frames_ = n_frames
        self.hop_length_, self.frame_length_ = hop / self.encoder_rate_, length / self.encoder_rate_
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The embeddings of each recording, as an object array of :class:`Frames`."""
        results = []
        for index, recording in enumerate(check_recordings(X, self.input_rate)):
            with open_recording(recording, f"X[{index}]") as source:
                chain = self.processor(source.name, source.rate)
                results.append(Frames.join([chain.push(*block) for block in source.blocks(0, source.block_size)]))
        return ragged(results)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of each column."""
        check_is_fitted(self, "hop_length_")
        return np.array([f"embedding{index}" for index in range(self.n_features_out_)], object)

    def processor(self, name: str, rate: int) -> Processor:
        columns = tuple(self.get_feature_names_out())
        warn_narrow_band(name, rate, self.highest_frequency_)
        grid = Grid(self.encoder_rate_, self._samples(self.hop_length_), self._samples(self.frame_length_))

        def encode(samples: np.ndarray) -> np.ndarray:
            rows, expected = self._embed(samples), (self.window_frames_, self.n_features_out_)
            if callable(self.model) and rows.shape != expected:
                raise ValueError(f"model gave shape {rows.shape} for a window of {name}, but {expected} in fit.")
            if not np.isfinite(rows).all():
                raise ValueError(f"model gave NaN or infinity for a window of {name}.")
            return rows[: len(samples) // grid.length]

        steps: list[Processor] = [Sampler(name, rate, self.sample_rate_, self.channels)]
        if self.sample_rate_ != self.encoder_rate_:
            steps.append(Sampler(name, self.sample_rate_, self.encoder_rate_))
        return Chain([*steps, WindowEncoder(encode, grid, self.window_frames_, self.step_frames_, columns)])

    def _embed(self, samples: np.ndarray) -> np.ndarray:
        """The rows for one window, or for the start of one."""
        if not callable(self.model):
            return self._pretrained()(samples, self.layers)
        window = self._samples(self.window)
        rows = np.asarray(self.model(np.pad(samples, (0, window))[:window], self.encoder_rate_), np.float32)
        if rows.ndim not in (1, 2) or not rows.size:
            raise ValueError(f"model must give shape (n_features,) or (n_frames, n_features), got {rows.shape}.")
        return np.atleast_2d(rows)

    def _pretrained(self) -> Pretrained:
        return load_encoder(str(self.model), self.revision_)

    def _samples(self, seconds: float) -> int:
        return max(1, round(seconds * self.encoder_rate_))

    def _check_parameters(self) -> None:
        if not (callable(self.model) or isinstance(self.model, (str, os.PathLike))):
            raise ValueError(f"model must be a name on the hub, a folder or a function, got {self.model!r}.")
        if callable(self.model) and not (self.layers is None and self.revision is None):
            raise ValueError("layers and revision are for pretrained encoders, and model is a function.")
        check_number(self.window, "window, in seconds,", above=0, at_most=600)
        check_number(self.step, f"With window={self.window}, step", above=0, at_most=self.window, optional=True)
