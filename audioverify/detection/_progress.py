"""Progress bars that stay out of logs."""

import sys
from typing import Any

lazy from tqdm import tqdm


def progress_bar(is_wanted: bool, **options: Any) -> Any:
    """A tqdm bar on standard error, which is drawn only if that is a terminal or a notebook."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_watched = is_notebook or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(disable=not (is_wanted and is_watched), **options)
