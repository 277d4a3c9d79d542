"""Pretrained encoders of the transformers library, from the Hugging Face hub or a folder."""

import functools
import hashlib
import importlib.util
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch
lazy import transformers
lazy from huggingface_hub import hf_hub_download
lazy from torch.nn.functional import gelu

from ..core import check_number

_CHECKSUM = "sha256:"
_UNUSED_WEIGHTS = "masked_spec_embed"  # only pretraining has a use for it, and many checkpoints leave it out


class Pretrained:
    """An encoder that gives one embedding for all that it hears, such as AST or the audio half of CLAP.

    Attributes
    ----------
    rate : int
    longest : float
        The most seconds that it can hear at once.
    hop : int or None
        The samples from one embedding to the next, if it gives a sequence of them. It then takes a whole number of
        hops, and gives a frame that is centred on each.
    """

    hop: int | None = None

    def __init__(self, network: Any, extractor: Any) -> None:
        self.network, self.extractor, self.rate = network, extractor, extractor.sampling_rate
        # Extractors cut longer audio without a word. AST states its limit in frames of 10 ms, and CLAP in seconds.
        self.longest: float = getattr(extractor, "max_length_s", getattr(extractor, "max_length", math.inf) / 100)

    def __call__(self, samples: np.ndarray, layers: Any = None) -> np.ndarray:
        """The outputs of the chosen layers side by side, each standardised within each frame."""
        with torch.inference_mode():
            stacked = torch.stack(list(self._layers(samples)), dim=1)
            outputs = torch.nn.functional.layer_norm(stacked, stacked.shape[-1:]).numpy()
        if layers is not None:
            chosen, count = np.ravel(layers).tolist(), outputs.shape[1]
            for layer in chosen or [layers]:
                check_number(layer, "Each of layers", at_least=-count, at_most=count - 1, whole=True)
            outputs = outputs[:, chosen]
        return outputs.reshape(len(outputs), -1)

    def _layers(self, samples: np.ndarray) -> Iterator[Any]:
        """The output of each layer, of shape (n_frames, width)."""
        output = self.network(**self._inputs(samples))
        pooled = getattr(output, "pooler_output", None)
        yield output.last_hidden_state.mean(1) if pooled is None else pooled

    def _inputs(self, samples: np.ndarray, **options: Any) -> Any:
        return self.extractor(samples, sampling_rate=self.rate, return_tensors="pt", **options)


class _Waveform(Pretrained):
    """wav2vec 2.0 and its kin, such as HuBERT and WavLM, whose convolutions frame the waveform."""

    def __init__(self, network: Any, extractor: Any) -> None:
        super().__init__(network, extractor)
        kernels, strides = network.config.conv_kernel, network.config.conv_stride
        length = 1 + sum((kernel - 1) * math.prod(strides[:layer]) for layer, kernel in enumerate(kernels))
        self.hop = math.prod(strides)
        self._overhang = (length - self.hop + 1) // 2  # of a frame beyond its hop, on either side

    def _layers(self, samples: np.ndarray) -> Iterator[Any]:
        output = self.network(**self._inputs(np.pad(samples, self._overhang)), output_hidden_states=True)
        return (hidden[0] for hidden in output.hidden_states[1:])


class _Whisper(Pretrained):
    """Whisper's encoder. Its own ``forward`` wants all audio padded to 30 s, so its layers are run here."""

    hop: int

    def __init__(self, network: Any, extractor: Any) -> None:
        super().__init__(network, extractor)
        self.hop, self.longest = 2 * extractor.hop_length, extractor.chunk_length - 1

    def _layers(self, samples: np.ndarray) -> Iterator[Any]:
        # Half a hop in front centres the frames on their hops. Silence follows, as it did when Whisper was trained.
        padded = np.pad(samples, (self.hop // 2, self.rate // 2))
        bands = self._inputs(padded, padding="longest").input_features
        hidden = gelu(self.network.conv2(gelu(self.network.conv1(bands)))).transpose(1, 2)
        hidden = hidden + self.network.embed_positions.weight[: hidden.shape[1]]
        for layer in self.network.layers:
            hidden = layer(hidden, None)
            yield hidden[0, 1 : 1 + len(samples) // self.hop]


def find_revision(model: str, revision: str | None) -> str:
    """What identifies an encoder's weights: their commit on the hub, or a checksum of the folder."""
    _check_installed()
    folder = Path(model).expanduser()
    with _naming(model):
        if not folder.is_dir():
            return Path(hf_hub_download(model, "config.json", revision=revision)).parent.name
        checksum = hashlib.sha256()
        for path in sorted(path for path in folder.iterdir() if path.suffix in (".json", ".safetensors", ".bin")):
            with path.open("rb") as file:
                checksum.update(hashlib.file_digest(file, "sha256").digest())
        return _CHECKSUM + checksum.hexdigest()


@functools.lru_cache(maxsize=2)
def load_encoder(model: str, revision: str) -> Pretrained:
    """The encoder at a revision from :func:`find_revision`. Estimators share it, and so stay light to copy."""
    _check_installed()
    folder = Path(model).expanduser()
    is_local = revision.startswith(_CHECKSUM)
    if is_local and not (folder.is_dir() and find_revision(model, None) == revision):
        raise ValueError(
            f"{model} does not hold the encoder that this model was fitted with. If its folder has moved, name the new "
            "one with set_params(model=...) on the EmbeddingTransformer."
        )
    source = folder if is_local else model
    options: dict[str, Any] = {"revision": None if is_local else revision, "trust_remote_code": False}
    with _naming(model), _quietly(transformers.logging):
        # The attention is named since a configuration could otherwise ask for a kernel from the hub, which is code.
        network, report = transformers.AutoModel.from_pretrained(
            source,
            weights_only=True,
            attn_implementation="eager",
            dtype="float32",
            output_loading_info=True,
            **options,
        )
        extractor = transformers.AutoFeatureExtractor.from_pretrained(source, **options)
        if missing := sorted(name for name in report["missing_keys"] if _UNUSED_WEIGHTS not in name):
            raise ValueError(f"it lacks weights, such as {missing[0]}.")
        if not hasattr(extractor, "sampling_rate"):
            raise ValueError("it does not take audio.")
    if network.config.model_type == "whisper":
        return _Whisper(network.encoder, extractor)
    if hasattr(network.config, "conv_stride") and "input_values" in extractor.model_input_names:
        return _Waveform(network, extractor)
    return Pretrained(getattr(network, "audio_model", network), extractor)


def _check_installed() -> None:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise ImportError(
            "Pretrained encoders need PyTorch and transformers, the extra audioverify[pretrained]. "
            "In the project's folder, run: pip install '.[pretrained]'"
        )


@contextmanager
def _naming(model: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot load {model!r} as an audio encoder, from a folder or the hub: {error}") from error


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hold back the report of the weights that an encoder does not use, and keep progress bars out of logs."""
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if has_bars and not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()
