"""Events from raw PCM on standard input."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from ..audio import MAX_CHANNELS, AudioWarning, check_rate
from ..core import Event, check_number
from ..detection import EventStream
from ._arguments import SAMPLE_TYPES
from ._interrupts import uninterrupted
from ._messages import say
from ._outputs import Table

_MAX_READ = 1 << 20
_HEADERS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM")


def listen(model: Any, options: Namespace) -> None:
    """Print events until the feed ends or is interrupted."""
    n_channels = 1 if options.channels is None else options.channels
    check_number(n_channels, "--channels", at_least=1, at_most=MAX_CHANNELS, whole=True)
    stream = EventStream(model, check_rate(options.rate, "--rate"))
    known: set[tuple[float, Any]] = set()  # the onset and label of each event that was going on at the last block

    def report(ended: list[Event]) -> None:
        nonlocal known
        writer, ongoing = table.writer, stream.ongoing
        begun = [event for event in ended + ongoing if (event.onset, event.label) not in known]
        known = {(event.onset, event.label) for event in ongoing}
        for event in begun if options.at_onset else ended:
            writer.write(event)
        for event in begun:
            if event in ongoing and not (options.at_onset or options.quiet):
                say(f"{event.label} began at {event.onset:.2f} s")

    with Table(options, [], model) as table:
        try:
            for block in _blocks(sys.stdin.buffer, SAMPLE_TYPES[options.sample_format or "s16le"], n_channels):
                with uninterrupted():
                    report(stream.push(block))
        finally:  # however the feed ends, an alarm that is still going on is not lost
            if stream.time:
                with uninterrupted():
                    report(stream.close())
    if not stream.time:
        raise ValueError("No audio came on standard input.")


def _blocks(source: Any, sample_type: str, n_channels: int) -> Iterator[np.ndarray]:
    """Samples of shape (n, n_channels) as soon as they come. A read may end in the middle of one."""
    step = np.dtype(sample_type).itemsize * n_channels
    held, is_first = b"", True
    for received in _reads(source):
        if is_first and received.startswith(_HEADERS):
            raise ValueError("Standard input is an audio file, not raw PCM. Use arecord -t raw, or ffmpeg -f s16le.")
        held, is_first = held + received, False
        whole = len(held) - len(held) % step
        if whole:
            yield _as_numbers(np.frombuffer(held[:whole], sample_type)).reshape(-1, n_channels)
        held = held[whole:]
    if held:
        warnings.warn("Standard input ends within a sample. Check --sample-format and --channels.", AudioWarning, 2)


def _reads(source: Any) -> Iterator[bytes]:
    """The bytes as they come. A thread waits for them, since a blocked read can sleep through a signal."""
    reader = ThreadPoolExecutor(1)
    while True:
        read = reader.submit(source.read1, _MAX_READ)
        while not wait([read], timeout=0.2).done:
            pass
        if not read.result():
            return
        yield read.result()


def _as_numbers(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind != "V":
        return samples
    return np.pad(samples.view("u1").reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")  # 24 bits as the top of 32
