"""The folder of examples that ``train`` and ``evaluate`` take."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..files import load_folder


def load_examples(options: Namespace) -> tuple[list[Path], list[Any]]:
    return load_folder(
        options.folder,
        label_column=options.label_column,
        default_label=options.default_label,
        encoding=options.encoding,
    )
