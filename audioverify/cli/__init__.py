"""The command line: a thin layer on the library, which is imported only once the arguments are understood."""

from ._main import main

__all__ = ["main"]
