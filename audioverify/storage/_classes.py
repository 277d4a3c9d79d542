"""The classes and functions that a model file may name, and nothing else is ever looked up.

A name is the library and the bare name, such as ``audioverify.Mixtures``, so code can move between modules.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Iterator
from dataclasses import is_dataclass
from types import ModuleType
from typing import Any

_WITHOUT_MODELS = {"__main__", "cli", "plots"}


@functools.cache
def trusted() -> dict[str, Any]:
    """Each class and function by its name in a model file."""
    libraries = {"audioverify": _ours(), "sklearn": _scikit_learns()}
    return {f"{library}.{name}": found for library, members in libraries.items() for name, found in members}


def is_record(kind: type) -> bool:
    """Whether a class is just its fields: a dataclass or a named tuple."""
    return is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))


def _ours() -> Iterator[tuple[str, Any]]:
    """Every estimator and record in the package, and the metrics."""
    from sklearn.base import BaseEstimator

    from .. import metrics

    for module in _modules(importlib.import_module("audioverify")):
        for name, kind in _classes(module):
            if issubclass(kind, BaseEstimator) or is_record(kind):
                yield name, kind
    yield from inspect.getmembers(metrics, inspect.isfunction)
    for name, scorer in inspect.getmembers(metrics, lambda member: type(member) is type(metrics.eer_scorer)):
        yield name, next(filter(inspect.isfunction, vars(scorer).values()))  # a private function goes by its scorer


def _scikit_learns() -> Iterator[tuple[str, Any]]:
    """The estimators, and the splitters, scorers, metrics and calibrators that they hold."""
    from sklearn import calibration, metrics, model_selection
    from sklearn.utils import all_estimators

    yield from all_estimators()
    yield from _classes(calibration)
    yield from _classes(importlib.import_module(metrics.make_scorer.__module__))
    yield from inspect.getmembers(metrics, inspect.isfunction)
    yield from inspect.getmembers(model_selection, lambda member: hasattr(member, "get_n_splits"))


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    for entry in pkgutil.iter_modules(package.__path__):
        if entry.name not in _WITHOUT_MODELS:
            module = importlib.import_module(f"{package.__name__}.{entry.name}")
            yield from _modules(module) if entry.ispkg else [module]


def _classes(module: ModuleType) -> list[tuple[str, type]]:
    """The classes that a module defines itself."""
    return inspect.getmembers(module, lambda member: inspect.isclass(member) and member.__module__ == module.__name__)
