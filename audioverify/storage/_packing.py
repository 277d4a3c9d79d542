"""From a model to plain data, and back."""

import inspect
from collections.abc import Callable
from typing import Any

from ._classes import entry_for, look_up, name_of, name_of_scorer
from ._plain import Instance, Named, UnfitError, map_objects

_SITE_OF = Named("site_of")
_PRIVATE = "private:"  # before the name under which the private file holds a value


def pack(model: Any, set_aside: Callable[[Any], str]) -> Any:
    """A model as plain data. ``set_aside`` takes each value that holds the user's audio, and gives a name for it."""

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
        entry = entry_for(name)
        state = entry.state_of(value)
        state |= {key: Named(_PRIVATE + set_aside(state[key])) for key in entry.private.split() if state.get(key)}
        if name == "audioverify.PerSite":
            state["site_of"] = _SITE_OF
        return Instance(name, {key: map_objects(item, convert, f"{where}.{key}") for key, item in state.items()})

    return map_objects(model, convert)


def unpack(data: Any, site_of: Callable[..., Any] | None, fetch: Callable[[str], Any]) -> Any:
    """The model that :func:`pack` was given. ``fetch`` gives what was set aside under a name."""

    def convert(value: Instance | Named, where: str) -> Any:
        if isinstance(value, Instance):
            return entry_for(value.name).build(map_objects(value.state, convert))
        if value.name.startswith(_PRIVATE):
            return fetch(value.name.removeprefix(_PRIVATE))
        if value != _SITE_OF:
            return look_up(value.name)
        if site_of is None:
            raise UnfitError(
                "it holds a PerSite, whose site_of is code and so is not in the file. "
                "Give that function again, with load_model(path, site_of=...)."
            )
        return site_of

    return map_objects(data, convert)
