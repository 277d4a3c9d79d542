"""The rows of each output format."""

import contextlib
import csv
import io
import json
import math
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from .. import audio
from ..core import Event, as_event, check_choice, plain_label
from ..labels import ROUNDING, Annotation, Span
from ..labels.tables import WHOLE_BAND, as_events, guard

FORMATS = ("audacity", "raven", "csv", "tsv", "jsonl", "dcase")

_BAND = ["low_freq", "high_freq"]
_UNREVIEWED = ["unreviewed_from", "unreviewed_to"]
_RAVEN_NAMES = {
    "selection": "Selection",
    "view": "View",
    "channel": "Channel",
    "onset": "Begin Time (s)",
    "offset": "End Time (s)",
    "low_freq": "Low Freq (Hz)",
    "high_freq": "High Freq (Hz)",
    "label": "Annotation",
    "score": "Score",
}


class EventWriter:
    """Writes events to an open text stream, flushing each row as it comes.

    Parameters
    ----------
    stream : text stream
        The header, if the format has one, is written at once. The stream is never closed.
    format : {"audacity", "raven", "csv", "tsv", "jsonl", "dcase"}, default="csv"
    by_recording : bool, default=False
        Whether each row names its recording, which the formats of Audacity and Raven cannot do.
    bands : bool, default=False
        Whether CSV and TSV get the columns ``low_freq`` and ``high_freq``. Audacity's and Raven's formats and JSON
        Lines always keep bands, and DCASE's cannot.
    unreviewed : bool, default=False
        Whether CSV and TSV get the columns ``unreviewed_from`` and ``unreviewed_to``, for the time that an
        :class:`Annotation` leaves unknown. JSON Lines always keeps that time, and the other formats cannot.
    date_time : bool, default=False
        Whether to add the date and time of each onset, from the start that the recording's metadata or name gives.
        The formats of Audacity and DCASE have no place for it.
    sample_rate : int, optional
        The rate of audio that is in no file. Bands are kept below half of it.

    Examples
    --------
    >>> import sys
    >>> writer = EventWriter(sys.stdout, by_recording=True)
    recording,onset,offset,label,score
    >>> writer.write((3.2, 4.0, "glass", 11.4), recording="night.wav")
    night.wav,3.2,4.0,glass,11.4
    """

    def __init__(
        self,
        stream: TextIO,
        *,
        format: str = "csv",
        by_recording: bool = False,
        bands: bool = False,
        unreviewed: bool = False,
        date_time: bool = False,
        sample_rate: int | None = None,
    ) -> None:
        check_choice(format, "format", FORMATS)
        if by_recording and format in ("audacity", "raven"):
            raise ValueError(f"The {format} format holds one recording. For several, use csv, tsv, jsonl or dcase.")
        if date_time and format in ("audacity", "dcase"):
            raise ValueError(f"The {format} format has no place for the date and time. Use csv, tsv, jsonl or raven.")
        self._stream, self._format, self._by_recording = stream, format, by_recording
        self._date_time, self._sample_rate = date_time, sample_rate
        self._n_events = 0
        self._recording = _Recording(None, sample_rate)
        self._fields = ["recording"] * by_recording + ["onset", "offset", "label"]
        if format not in ("audacity", "dcase"):
            self._fields = list(_RAVEN_NAMES) if format == "raven" else [*self._fields, "score", *_BAND * bands]
            self._fields += ["date_time"] * date_time + _UNREVIEWED * (unreviewed and format != "raven")
        if format in ("raven", "csv", "tsv"):
            names = _RAVEN_NAMES | {"date_time": "Date Time"} if format == "raven" else {}
            self._send([[names.get(field, field) for field in self._fields]])

    def write(self, event: Any, *, recording: str | os.PathLike | None = None) -> None:
        """Write one event.

        ``recording`` is its name, which ``by_recording`` needs. If it is the path of an audio file, that file gives
        the date and time, and its Nyquist frequency bounds the band.
        """
        self._send(self._rows(recording, self._values(as_event(event), recording)))

    def write_recording(self, recording: str | os.PathLike | None, events: Any) -> None:
        """Write all events of a recording at once, or with ``by_recording`` its name alone if it has none."""
        described = [self._values(event, recording) for event in as_events(events, str(recording or "events"))]
        described += self._unreviewed(recording, unreviewed_spans(events, recording))
        self._send(row for values in described or [{}] * self._by_recording for row in self._rows(recording, values))

    def _unreviewed(self, recording: str | os.PathLike | None, spans: list[Span]) -> list[dict[str, Any]]:
        """The values of a row for each span. One that lasts to the end of the recording has no second value."""
        if self._format == "jsonl" or _UNREVIEWED[0] in self._fields:
            return [dict(zip(_UNREVIEWED, filter(math.isfinite, span), strict=False)) for span in spans]
        if spans:
            warnings.warn(
                f"{recording or 'The recording'} is not reviewed from {spans[0][0]:g} s, which this {self._format} "
                "table cannot say: read back, that time will count as background. To keep it, use write_events with "
                "csv, tsv or jsonl. To write the events alone, pass annotation.events.",
                stacklevel=5,
            )
        return []

    def _values(self, event: Event, recording: str | os.PathLike | None) -> dict[str, Any]:
        if recording != self._recording.path:
            self._recording = _Recording(recording, self._sample_rate)
        self._n_events += 1
        values = {"onset": event.onset, "offset": event.offset, "label": plain_label(event.label)}
        if event.score is not None and not math.isnan(event.score):
            values["score"] = event.score
        if event.band and event.band[0] < self._recording.nyquist:
            values |= zip(_BAND, (event.band[0], min(event.band[1], self._recording.nyquist)), strict=True)
        if self._format == "raven":
            high = WHOLE_BAND[1] if math.isinf(self._recording.nyquist) else self._recording.nyquist
            box = {"selection": self._n_events, "view": "Spectrogram 1", "channel": 1}
            values = box | {"low_freq": 0, "high_freq": int(high)} | values
        if self._date_time and (start := self._recording.start):
            values["date_time"] = (start + timedelta(seconds=event.onset)).isoformat(timespec="milliseconds")
        return values

    def _rows(self, recording: str | os.PathLike | None, values: dict[str, Any]) -> list[list[str]]:
        if self._by_recording:
            values = {"recording": "" if recording is None else str(recording)} | values
        if "" in (values.get("recording"), values.get("label")):
            raise ValueError(f"Each row needs a {'label' if values.get('label') == '' else 'recording'}, got {values}.")
        if self._format == "jsonl":
            return [[json.dumps(values)]]
        cells = [self._cell(values.get(field)) for field in self._fields]
        if self._format == "audacity" and "low_freq" in values:
            return [cells, ["\\", *(self._cell(values[field]) for field in _BAND)]]
        return [list(filter(None, cells)) if self._format == "dcase" else cells]

    def _cell(self, value: Any) -> str:
        if isinstance(value, float):  # with the fewest digits that read back the same, and no exponent
            return np.format_float_positional(value, trim="0") if "e" in (text := repr(float(value))) else text
        if not isinstance(value, str):
            return "" if value is None else str(value)
        if value != value.strip() or re.search(r"[\0\r]" if self._format == "csv" else r"[\0\r\n\t]", value):
            raise ValueError(
                f"The {self._format} format cannot hold {value!r}, with its outer spaces or control characters. "
                "Change it, or use jsonl."
            )
        return guard(value)

    def _send(self, rows: Iterable[list[str]]) -> None:
        """Write the rows in one piece, so that a refusal of one leaves none behind."""
        text = io.StringIO()
        if self._format == "csv":
            csv.writer(text, lineterminator="\n").writerows(rows)
        else:
            text.writelines("\t".join(cells) + "\n" for cells in rows)
        self._stream.write(text.getvalue())
        self._stream.flush()


def unreviewed_spans(events: Any, recording: str | os.PathLike | None) -> list[Span]:
    """The time that an annotation or a data frame leaves unknown, without what lies past the recording's end."""
    spans = Annotation(events).unreviewed() if isinstance(events, Annotation) or hasattr(events, "columns") else []
    end = math.inf
    if spans and recording is not None:
        with contextlib.suppress(OSError, ValueError):  # a name need not be that of a file
            end = audio.duration(Path(str(recording)))
    return [span for span in spans if span[0] < end - ROUNDING]


@dataclass
class _Recording:
    """What the rows need to know of a recording. Its file is opened only if they ask."""

    path: str | os.PathLike | None
    sample_rate: int | None

    @cached_property
    def nyquist(self) -> float:
        rate = self.sample_rate
        if self.path is not None and not rate:
            with contextlib.suppress(OSError, ValueError):  # a name need not be that of a file
                [rate] = audio.sample_rates([Path(str(self.path))])
        return rate / 2 if rate else math.inf

    @cached_property
    def start(self) -> datetime | None:
        if self.path is None:
            raise ValueError("The date and time come from the audio file. Give its path as recording=.")
        start = audio.start_time(self.path)
        if start is None:
            message = f"Neither the metadata nor the name of {self.path} gives its start, so its rows have no date."
            warnings.warn(message, audio.AudioWarning, stacklevel=2)
        return start
