"""The arguments of each command. Nothing heavy is imported here, so that ``--help`` answers at once."""

import contextlib
import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import NoReturn

from .. import __version__
from ._messages import USER_ERROR

PRESETS = ("verifier", "ait", "anomaly")
SUFFIXES = {
    "csv": ".csv",
    "tsv": ".tsv",
    "jsonl": ".jsonl",
    "audacity": ".txt",
    "raven": ".selections.txt",
    "dcase": ".ann",
}
# FFmpeg's names, and NumPy's type for each. Samples of 24 bits are three bytes.
SAMPLE_TYPES = {
    "s16le": "<i2",
    "s16be": ">i2",
    "s24le": "V3",
    "s32le": "<i4",
    "f32le": "<f4",
    "f64le": "<f8",
    "u8": "u1",
}

_MODEL_HELP = "a file from audioverify train or save_model"
_FOLDER_HELP = "a folder per class, recordings with annotation files beside them, or one annotation file"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_ERROR, f"audioverify: error: {message}. See {self.prog} --help.\n")


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="audioverify", description="Find sounds in audio from a few examples.")
    parser.add_argument("--version", action="version", version=f"audioverify {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_arguments in (
        ("train", "Train a detector on folders of examples.", _train),
        ("detect", "Find events in files, folders or a live feed.", _detect),
        ("score", "Give each clip one label and one score.", _score),
        ("evaluate", "Compare what a detector finds with labels or annotations.", _evaluate),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        add_arguments(command)
        command.add_argument("-q", "--quiet", action="store_true", help="show only results, warnings and errors")
    return parser


def _train(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the model file if it exists")
    parser.add_argument("--from", type=Path, dest="start", metavar="MODEL", help="a detector to train further")
    parser.add_argument("--false-alarms-per-hour", type=float, metavar="N", help="the rate to tune the detector for")
    parser.add_argument("--preset", choices=PRESETS, help="a published system, or anomaly to learn normal sound alone")
    parser.add_argument("--background", metavar="LABEL", help='the class that is no event (default: "background")')
    parser.add_argument("--sample-rate", type=int, metavar="HZ", help="the rate at which the model analyses audio")
    parser.add_argument(
        "--use-channels",
        type=_channels,
        metavar="I[,J...]",
        help="the channels that the model listens to, counted from 0 (default: all, averaged)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    _examples(parser)


def _detect(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("inputs", nargs="+", metavar="input", help="a file, a folder, or - for raw PCM")
    output = parser.add_argument_group("output", "By default, one table on standard output.")
    place = output.add_mutually_exclusive_group()
    place.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the table to a file")
    place.add_argument("--output-dir", type=Path, metavar="FOLDER", help="write a file for each recording")
    output.add_argument("--format", choices=SUFFIXES, help="default: as the name of --output says, or else csv")
    output.add_argument("--date-time", action="store_true", help="add the date and time of each onset")
    output.add_argument("--overwrite", action="store_true", help="replace output files that exist")
    output.add_argument("--resume", action="store_true", help="skip what is up to date in --output-dir")
    review = parser.add_argument_group("clips to review")
    review.add_argument("--clips", type=Path, metavar="FOLDER", help="write the detections into a folder per class")
    review.add_argument("--max-clips", type=int, metavar="N", help="write only the N that are most useful to hear")
    raw = parser.add_argument_group("raw PCM on standard input")
    raw.add_argument("--rate", type=int, metavar="HZ", help="the sample rate, which must be given")
    raw.add_argument("--channels", type=int, metavar="N", help="interleaved channels (default: 1)")
    raw.add_argument("--sample-format", choices=SAMPLE_TYPES, help="default: s16le")
    raw.add_argument("--at-onset", action="store_true", help="print each event when it begins, not when it has ended")


def _score(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help=_MODEL_HELP)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="input", help="a file or a folder")


def _evaluate(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("--collar", type=float, default=0.2, metavar="SECONDS", help="timing slack (default: 0.2)")
    parser.add_argument("--ignore-offsets", action="store_true", help="match events by their onsets alone")
    parser.add_argument("--iou", type=float, metavar="X", help="match events that overlap by this share instead")
    parser.add_argument("--background", metavar="LABEL", help="the class that is no event (default: the model's)")
    _examples(parser)


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help=_MODEL_HELP)
    parser.add_argument(
        "--event-cost",
        type=_cost,
        action="append",
        metavar="[CLASS=]COST",
        help="lower finds more, and higher gives fewer false alarms; repeat it for several classes",
    )
    parser.add_argument("-j", "--jobs", type=int, default=-1, metavar="N", help="files at once (default: one per core)")


def _examples(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="folder", help=_FOLDER_HELP)
    group = parser.add_argument_group("annotation files")
    group.add_argument("--annotations", type=Path, metavar="PATH", help="their folder or table, if it is elsewhere")
    group.add_argument("--label-column", metavar="NAME", help="the column of the labels, if its name is unusual")
    group.add_argument("--default-label", metavar="LABEL", help="the label of events that have none")
    group.add_argument("--encoding", metavar="NAME", help="their text encoding, if it is detected wrongly")


def _channels(text: str) -> list[int]:
    numbers = [number.strip() for number in text.split(",")]
    if not all(number.isdecimal() for number in numbers):
        raise ArgumentTypeError(f"expected channel numbers from 0, as in 1 or 0,2, got {text!r}")
    return list(map(int, numbers))


def _cost(text: str) -> tuple[str, float]:
    """The class, which is empty for all classes, and the cost."""
    label, _, number = text.rpartition("=")
    with contextlib.suppress(ValueError):
        if 0 <= (cost := float(number)) < math.inf:
            return label, cost
    raise ArgumentTypeError(f"expected a cost of 0 or more, as in 0.5 or owl=0.5, got {text!r}")
