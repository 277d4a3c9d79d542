"""Audio in: files and arrays, read, mixed down and resampled in blocks."""

from ._recordings import (
    AUDIO_SUFFIXES,
    Recording,
    check_recordings,
    duration,
    find_audio,
    is_path,
    open_recording,
    sample_rates,
    with_rate,
)
from ._sampler import Channels, Sampler, check_channels, cut_event, read_audio, warn_narrow_band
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
    "is_path",
    "open_recording",
    "read_audio",
    "sample_rates",
    "start_time",
    "warn_narrow_band",
    "with_rate",
]
