"""``audioverify detect``."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

from ..core import Event, check_number
from ..detection import detect, list_files
from ..files import write_clips, write_events
from ._interrupts import uninterrupted
from ._live import listen
from ._messages import SUCCESS, Indexing, say
from ._models import background_class, load_detector
from ._outputs import Table, check_format, check_replaceable, output_paths
from ._resume import Journal

Found = dict[Path, list[Event]]


def run(options: Namespace) -> int:
    _check_options(options)
    model = load_detector(options)
    if options.inputs == ["-"]:
        listen(model, options)
        return SUCCESS
    inputs = [Path(name).expanduser() for name in options.inputs]
    files = list_files(inputs)
    if options.clips:  # the clips of an earlier round are no recordings
        files = [file for file in files if not file.resolve().is_relative_to(options.clips.resolve())]
    if not files:
        raise ValueError("There are no recordings to search.")
    found: Found = {}  # filled only for --clips, so that memory otherwise stays flat
    if options.output_dir:
        outputs = output_paths(files, inputs, options.output_dir, options.format or "csv")
        status = _to_files(model, outputs, options, found)
    elif len(files) > 1:
        status = _to_table(model, files, options, found)
    else:
        status = _as_found(model, files[0], options, found)
    if options.clips:
        background = background_class(model)
        clips = write_clips(found, options.clips, limit=options.max_clips, background=background)
        if not options.quiet:
            say(f"wrote {len(clips)} clips to {options.clips}. Move the wrong ones into its folder {background}.")
    return status


def _check_options(options: Namespace) -> None:
    if options.resume and not options.output_dir:
        raise ValueError("--resume needs --output-dir.")
    if options.max_clips is not None and not options.clips:
        raise ValueError("--max-clips needs --clips.")
    check_number(options.max_clips, "--max-clips", at_least=1, whole=True, optional=True)
    if options.clips and options.resume:
        raise ValueError("--clips chooses among the detections in all recordings, so it does not go with --resume.")
    if options.clips and any(place.is_file() for place in (options.clips, *options.clips.parents)):
        raise ValueError(f"Cannot write clips into {options.clips}: a file is in the way.")
    if "-" not in options.inputs:
        if options.at_onset or {options.rate, options.channels, options.sample_format} != {None}:
            raise ValueError("--rate, --channels, --sample-format and --at-onset are only for raw PCM, the input -.")
    elif len(options.inputs) > 1 or options.output_dir or options.clips or options.date_time:
        raise ValueError("The input - goes with no other inputs, nor with --output-dir, --clips or --date-time.")
    elif options.rate is None:
        raise ValueError("Raw PCM does not tell its sample rate. Give it with --rate.")
    elif sys.stdin.isatty():
        raise ValueError("The input - is a terminal. Pipe raw PCM into it, as from ffmpeg or arecord.")


def _as_found(model: Any, file: Path, options: Namespace, found: Found) -> int:
    """One recording, whose events need not wait for its end."""
    with Table(options, [file], model) as table:
        event = None
        for event in detect(model, file):
            table.writer.write(event, recording=file)
            if options.clips:
                found.setdefault(file, []).append(event)
        if event is None:
            table.writer.write_recording(file, [])
    return SUCCESS


def _to_table(model: Any, files: list[Path], options: Namespace, found: Found) -> int:
    with Table(options, files, model) as table:
        indexing = Indexing(model, files, options)
        for file, events in indexing:
            with tqdm.external_write_mode(), uninterrupted():  # a recording is in the table whole or not at all
                table.writer.write_recording(file, events)
            if options.clips:
                found[file] = events
    return indexing.status


def _to_files(model: Any, outputs: dict[Path, Path], options: Namespace, found: Found) -> int:
    check_format(options.format or "csv", options)
    journal = Journal(options, outputs)
    inputs = [options.model, *outputs]
    if options.resume:
        outputs = journal.left_to_do()
    check_replaceable(outputs.values(), inputs, options.overwrite or options.resume)
    options.output_dir.mkdir(parents=True, exist_ok=True)
    indexing = Indexing(model, list(outputs), options)
    for file, events in indexing:
        outputs[file].parent.mkdir(parents=True, exist_ok=True)
        with uninterrupted():
            write_events(events, outputs[file], format=options.format, recording=file, date_time=options.date_time)
            journal.note(file)
        if options.clips:
            found[file] = events
    return indexing.status
