"""From a model to plain data, and back."""

import inspect
from collections.abc import Callable
from typing import Any

from ._classes import entry_for, look_up, name_of, name_of_scorer
from ._plain import Instance, Named, UnfitError, map_objects

_SITE_OF = Named("site_of")


def pack(model: Any) -> Any:
    """A model as plain data."""

    def convert(value: Any, where: str) -> Instance | Named:
        if isinstance(value, Named):
            return value
        if scorer := name_of_scorer(value):
            return Named(scorer)
        code = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
        name = name_of(code)
        if name is None:
            raise UnfitError(
                f"{where} needs {getattr(code, '__module__', None)}.{code.__qualname__}, which a model file cannot "
                "hold. It holds data, and the estimators, scorers and splitters of audioverify and scikit-learn, but "
                "no other code."
            )
        if code is value:
            return Named(name)
        state = entry_for(name).state_of(value)
        if name == "audioverify.PerSite":
            state["site_of"] = _SITE_OF
        return Instance(name, {key: map_objects(item, convert, f"{where}.{key}") for key, item in state.items()})

    return map_objects(model, convert)


def unpack(data: Any, site_of: Callable[..., Any] | None) -> Any:
    """The model that :func:`pack` was given."""

    def convert(value: Instance | Named, where: str) -> Any:
        if isinstance(value, Instance):
            return entry_for(value.name).build(map_objects(value.state, convert))
        if value != _SITE_OF:
            return look_up(value.name)
        if site_of is None:
            raise UnfitError(
                "it holds a PerSite, whose site_of is code and so is not in the file. "
                "Give that function again, with load_model(path, site_of=...)."
            )
        return site_of

    return map_objects(data, convert)
