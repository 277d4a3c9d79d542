"""``audioverify detect``."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..detection import detect, list_files
from ..files import write_events
from ..storage import load_model
from ._interrupts import uninterrupted
from ._live import listen
from ._messages import SUCCESS, Indexing
from ._outputs import Table, check_replaceable, output_paths


def run(options: Namespace) -> int:
    _check_options(options)
    model = load_model(options.model)
    if options.inputs == ["-"]:
        listen(model, options)
        return SUCCESS
    inputs = [Path(name).expanduser() for name in options.inputs]
    files = list_files(inputs)
    if not files:
        raise ValueError("There are no recordings to search.")
    if options.output_dir:
        outputs = output_paths(files, inputs, options.output_dir, options.format or "csv")
        return _to_files(model, outputs, options)
    return _to_table(model, files, options) if len(files) > 1 else _as_found(model, files[0], options)


def _check_options(options: Namespace) -> None:
    if options.resume and not options.output_dir:
        raise ValueError("--resume needs --output-dir.")
    if "-" not in options.inputs:
        if options.at_onset or {options.rate, options.channels, options.sample_format} != {None}:
            raise ValueError("--rate, --channels, --sample-format and --at-onset are only for raw PCM, the input -.")
    elif len(options.inputs) > 1 or options.output_dir:
        raise ValueError("The input - goes with neither other inputs nor --output-dir.")
    elif options.rate is None:
        raise ValueError("Raw PCM does not tell its sample rate. Give it with --rate.")
    elif sys.stdin.isatty():
        raise ValueError("The input - is a terminal. Pipe raw PCM into it, as from ffmpeg or arecord.")


def _as_found(model: Any, file: Path, options: Namespace) -> int:
    """One recording, whose events need not wait for its end."""
    with Table(options, [file]) as table:
        event = None
        for event in detect(model, file):
            table.writer.write(event, recording=file)
        if event is None:
            table.writer.write_recording(file, [])
    return SUCCESS


def _to_table(model: Any, files: list[Path], options: Namespace) -> int:
    with Table(options, files) as table:
        indexing = Indexing(model, files, options)
        for file, events in indexing:
            with tqdm.external_write_mode(), uninterrupted():  # a recording is in the table whole or not at all
                table.writer.write_recording(file, events)
    return indexing.status


def _to_files(model: Any, outputs: dict[Path, Path], options: Namespace) -> int:
    if options.resume:
        outputs = {file: output for file, output in outputs.items() if not output.is_file()}
    check_replaceable(outputs.values(), [options.model, *outputs], options.overwrite)
    options.output_dir.mkdir(parents=True, exist_ok=True)
    indexing = Indexing(model, list(outputs), options)
    for file, events in indexing:
        outputs[file].parent.mkdir(parents=True, exist_ok=True)
        write_events(events, outputs[file], format=options.format)
    return indexing.status
