"""Running a command, and how it ends."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
lazy import multiprocessing

from ._arguments import make_parser
from ._messages import USER_ERROR, say, say_error

_CLOSED_PIPE = 141  # what a shell reports for SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``audioverify`` command.

    Parameters
    ----------
    argv : list of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0, or 1 if some recordings could not be read, or 2 for any other error.

    Examples
    --------
    >>> main(["evaluate", "lost.model", "recordings"])
    2
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table is UTF-8 wherever it goes, but a terminal keeps its own
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    options = make_parser().parse_args(argv)
    if argv is None and os.name == "posix":
        # No process is started, but tqdm and joblib's thread pool make semaphores. Those of any other start method
        # have names, and an abrupt end would leak them with a warning.
        multiprocessing.set_start_method("fork", force=True)
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)  # a service stops as by Ctrl-C
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            warnings.filterwarnings("ignore", module="joblib")  # it remarks on the tasks that an early end cancels
            return _import_command(options.command, owns_process=argv is None).run(options)
    except BrokenPipeError:
        os._exit(_CLOSED_PIPE)  # a normal exit would wait for threads that are deep in a file
    except (ImportError, OSError, ValueError) as error:
        say_error(error)
        return USER_ERROR
    except KeyboardInterrupt:
        # Only death by the signal stops a shell's loop, and it does not wait for threads that are deep in a file.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        raise
    finally:
        signal.signal(signal.SIGTERM, on_termination)


def _import_command(name: str, owns_process: bool) -> ModuleType:
    """The module of a command. Garbage collection pauses meanwhile: imports make many objects and no garbage."""
    if owns_process:
        gc.disable()
    module = importlib.import_module(f"._{name}", __package__)
    if owns_process:
        gc.freeze()
        gc.set_threshold(10_000)  # numba starts up later, at its first call
        gc.enable()
        atexit.register(gc.freeze)
    return module
