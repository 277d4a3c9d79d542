"""The rows of each output format."""

from __future__ import annotations

import csv
import json
import math
import os
import re
from typing import Any, TextIO

import numpy as np

from ..core import Event, as_event, as_events, check_choice, plain_label
from ._text import guard

FORMATS = ("audacity", "raven", "csv", "tsv", "jsonl")

_RAVEN_HEADER = "Selection,View,Channel,Begin Time (s),End Time (s),Low Freq (Hz),High Freq (Hz),Annotation,Score"
_RAVEN_BAND = ["0", "24000"]  # Raven draws boxes, and an event has no band of its own


class EventWriter:
    """Writes events to an open text stream, flushing each row as it comes.

    Parameters
    ----------
    stream : text stream
        The header, if the format has one, is written at once. The stream is never closed.
    format : {"audacity", "raven", "csv", "tsv", "jsonl"}, default="csv"
    by_recording : bool, default=False
        Whether each row names its recording, which the formats of Audacity and Raven cannot do.

    Examples
    --------
    >>> import sys
    >>> writer = EventWriter(sys.stdout, by_recording=True)
    recording,onset,offset,label,score
    >>> writer.write((3.2, 4.0, "glass", 11.4), recording="night.wav")
    night.wav,3.2,4.0,glass,11.4
    """

    def __init__(self, stream: TextIO, *, format: str = "csv", by_recording: bool = False) -> None:
        check_choice(format, "format", FORMATS)
        if by_recording and format in ("audacity", "raven"):
            raise ValueError(f"The {format} format holds one recording. For several, use csv, tsv or jsonl.")
        self._stream, self._format, self._by_recording = stream, format, by_recording
        self._n_events = 0
        if format == "raven":
            self._write_cells(_RAVEN_HEADER.split(","))
        elif format in ("csv", "tsv"):
            self._write_cells(["recording"] * by_recording + list(Event._fields))

    def write(self, event: Any, *, recording: str | os.PathLike | None = None) -> None:
        """Write one event. ``recording`` is its name, which is needed and used only with ``by_recording``."""
        onset, offset, label, score = as_event(event)
        fields = {"onset": onset, "offset": offset, "label": plain_label(label)}
        self._n_events += 1
        self._write_row(recording, fields if score is None or math.isnan(score) else fields | {"score": score})

    def write_recording(self, recording: str | os.PathLike, events: Any) -> None:
        """Write all events of a recording, or with ``by_recording`` a row with its name alone if it has none."""
        events = as_events(events, str(recording))
        for event in events:
            self.write(event, recording=recording)
        if not events and self._by_recording:
            self._write_row(recording, {})

    def _write_row(self, recording: str | os.PathLike | None, fields: dict[str, Any]) -> None:
        if self._by_recording:
            fields = {"recording": "" if recording is None else str(recording)} | fields
        if blank := [field for field, value in fields.items() if value == ""]:
            raise ValueError(f"Each row needs a {blank[0]}, got {fields}.")
        if self._format == "jsonl":
            print(json.dumps(fields), file=self._stream, flush=True)
            return
        cells = [self._cell(fields.get(field)) for field in ("recording",) * self._by_recording + Event._fields]
        if self._format == "audacity":
            cells = cells[:3]
        elif self._format == "raven":
            cells = [str(self._n_events), "Spectrogram 1", "1", *cells[:2], *_RAVEN_BAND, *cells[2:]]
        self._write_cells(cells)

    def _cell(self, value: Any) -> str:
        if isinstance(value, float):
            return np.format_float_positional(value, trim="0")  # the fewest digits that read back the same
        if not isinstance(value, str):
            return "" if value is None else str(value)
        if value != value.strip() or re.search(r"[\0\r]" if self._format == "csv" else r"[\0\r\n\t]", value):
            raise ValueError(
                f"The {self._format} format cannot hold {value!r}, with its outer spaces or control characters. "
                "Change it, or use jsonl."
            )
        return guard(value)

    def _write_cells(self, cells: list[str]) -> None:
        if self._format == "csv":
            csv.writer(self._stream, lineterminator="\n").writerow(cells)
        else:
            self._stream.write("\t".join(cells) + "\n")
        self._stream.flush()
