"""Which column holds what, and in which unit."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

AUDIO_NAME = re.compile(r".+\.(wav|w64|flac|mp[234]|og[ga]|opus|aif[fc]?|m4a|aac|wma|wv|caf|mkv|mov|webm)", re.I)
WHOLE_BAND = (0.0, 24_000.0)  # Raven needs a box, so this one stands for an event without a band

# Names and units are in lower case and without punctuation. Each unit has its size in seconds, or in Hz.
_SECONDS = "s sec secs second seconds ssmsec mmss mmsss mmssms hmmss hhmmss hhmmsss hhmmssms"
TIME_UNITS = {
    **dict.fromkeys(_SECONDS.split(), Fraction(1)),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], Fraction(1, 1000)),
    **dict.fromkeys(["min", "mins", "minutes"], Fraction(60)),
    **dict.fromkeys(["h", "hours"], Fraction(3600)),
}
FREQUENCY_UNITS = {"hz": Fraction(1), "khz": Fraction(1000)}

# The usual names of each field, best first, and its units.
_FIELDS: dict[str, tuple[str, dict[str, Fraction]]] = {
    "onset": ("onset eventonset onsettime begintime starttime start begin tstart tmin from time", TIME_UNITS),
    "offset": ("offset eventoffset offsettime endtime stoptime end stop tend tmax to", TIME_UNITS),
    "duration": ("duration deltatime length dur", TIME_UNITS),
    "file offset": ("fileoffset", TIME_UNITS),
    "unreviewed from": ("unreviewedfrom", TIME_UNITS),
    "unreviewed to": ("unreviewedto", TIME_UNITS),
    "low": ("lowfreq lowfrequency freqlow lowf minfreq minfrequency freqmin fmin low", FREQUENCY_UNITS),
    "high": ("highfreq highfrequency freqhigh highf maxfreq maxfrequency freqmax fmax high", FREQUENCY_UNITS),
    "label": (
        "label eventlabel class classname annotation species commonname event category manualid autoid top1match "
        "scientificname name tag",
        {},
    ),
    "labels": ("labels eventlabels tags", {}),
    "score": ("score confidence probability", {}),
    "recording": (
        "recording filename file audiofile audiofilename path filepath beginpath beginfile notatedpath infile",
        {},
    ),
    "folder": ("folder", {}),
    "selection": ("selection", {}),
    "view": ("view", {}),
}
# Programs differ in whether they mean Hz or kHz by these, so they count only with a unit.
_NEED_UNIT = {"minfreq", "minfrequency", "freqmin", "fmin", "low", "maxfreq", "maxfrequency", "freqmax", "fmax", "high"}


class Column(NamedTuple):
    """Where a field is, the usual name that it has there, and its unit in seconds or Hz."""

    position: int
    name: str = ""
    unit: Fraction = Fraction(1)


Columns = dict[str, Column]  # by field


def _spellings() -> dict[str, tuple[str, int, str, Fraction]]:
    """The field, the rank, the usual name and the unit that each way to write a column's name stands for."""
    spellings = {}
    for field, (names, units) in _FIELDS.items():
        for rank, name in enumerate(names.split()):
            for ending, unit in units.items():
                spellings[name + ending] = spellings[f"{name}in{ending}"] = field, rank, name, unit
            if name not in _NEED_UNIT:
                spellings[name] = field, rank, name, Fraction(1)
    return spellings


_SPELLINGS = _spellings()


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


def find_columns(names: Iterable[object]) -> Columns:
    """The column of each known field among the names of a header."""
    plain = [plain_name(name) for name in names]
    known = [(*_SPELLINGS[name], position) for position, name in enumerate(plain) if name in _SPELLINGS]
    columns: Columns = {}
    for field, _, name, unit, position in sorted(known, key=lambda found: found[1]):
        columns.setdefault(field, Column(position, name, unit))
    if "onset" not in columns or columns["onset"].name == "time":
        if "infile" in plain and {"offset", "duration"} <= columns.keys():
            columns["onset"] = columns.pop("offset")  # Kaleidoscope means the distance from the start of the file
        elif "date" in plain:
            columns.pop("onset", None)  # it is the time of day
    return columns
