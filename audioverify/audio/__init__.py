"""Audio in: files and arrays, read, mixed down and resampled in blocks."""

from ._folders import AUDIO_SUFFIXES, find_audio
from ._mixer import Channels, check_channels
from ._recordings import (
    Recording,
    check_recordings,
    duration,
    is_long,
    is_path,
    open_recording,
    sample_rates,
    with_rate,
)
from ._sampler import Sampler, cut_event, read_audio, read_blocks, warn_narrow_band
from ._source import MAX_CHANNELS, AudioWarning, Source, check_rate
from ._start_time import start_time

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_CHANNELS",
    "AudioWarning",
    "Channels",
    "Recording",
    "Sampler",
    "Source",
    "check_channels",
    "check_rate",
    "check_recordings",
    "cut_event",
    "duration",
    "find_audio",
    "is_long",
    "is_path",
    "open_recording",
    "read_audio",
    "read_blocks",
    "sample_rates",
    "start_time",
    "warn_narrow_band",
    "with_rate",
]
