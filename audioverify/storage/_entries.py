"""An entry in the list of classes: where a class is in the source, and what of it a model file holds."""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from ._plain import UnfitError

# scikit-learn's private notes on the arguments of fit, and what only fit uses and makes anew
_NOT_KEPT = {"_metadata_request", "_checked_cv_orig", "_optimizer", "_loss_function_"}


@dataclass(frozen=True)
class Entry:
    """A class whose objects are stored as their attributes, and restored without a call to ``__init__``.

    Attributes
    ----------
    home : str
        Where the class is, as ``"module:name"``. The module is imported only for a model that needs it.
    state : str
        The names in the file of what ``fit`` sets, separated by spaces. A fitted object must have all of them.
        Parameters are stored besides, and one that is newer than the file gets its default.
    optional : str
        The same for what only some fits set.
    renamed : mapping
        From a name in the file to the attribute that has since taken its place in the source.
    derived : mapping
        Attributes that are stored as None, each with the function that makes it from the rest of the object.
    categorical : str
        Attributes that only categorical features fill. They are not stored, and a fitted object must have them as None.
    private : str
        Attributes that hold the user's audio. They go into the private file, and are None after loading without it.
    check : callable, optional
        Raises an error for a loaded object that would not be safe to use.
    """

    home: str
    state: str = ""
    optional: str = "feature_names_in_"
    renamed: Mapping[str, str] = field(default_factory=dict)
    derived: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    categorical: str = ""
    private: str = ""
    check: Callable[[Any], None] | None = None

    @functools.cached_property
    def kind(self) -> Any:
        return pkgutil.resolve_name(self.home)

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(self.kind).parameters.values()
        return {each.name: each.default for each in parameters if each.default is not each.empty}

    def state_of(self, instance: Any) -> dict[str, Any]:
        """The state of an object, by its names in the file."""
        if any(getattr(instance, name, None) is not None for name in self.categorical.split()):
            raise UnfitError(f"its {self.kind.__name__} has categorical features, which a model file cannot hold.")
        stored_as = {attribute: name for name, attribute in self.renamed.items()}
        return {
            stored_as.get(attribute, attribute): None if attribute in self.derived else value
            for attribute, value in (instance.__getstate__() or {}).items()
            if attribute not in {*_NOT_KEPT, *self.categorical.split()} and not self._is_transient(attribute)
        }

    def build(self, state: dict[str, Any]) -> Any:
        """The object that has this state."""
        missing = [name for name in self.state.split() if name not in state]
        if missing and len(missing) < len(self.state.split()):
            raise UnfitError(f"its {self.kind.__name__} is only partly fitted: it lacks {', '.join(missing)}.")
        attributes = {self.renamed.get(name, name): value for name, value in state.items() if name not in _NOT_KEPT}
        if "n_features_in_" in attributes:
            attributes |= dict.fromkeys(self.categorical.split())
        instance = self.kind.__new__(self.kind)
        if hasattr(instance, "get_params"):
            instance.__setstate__(self.defaults | attributes)
        else:
            vars(instance).update(attributes)
        for attribute in self.derived.keys() & attributes.keys():
            setattr(instance, attribute, self.derived[attribute](instance))
        if self.check:
            self.check(instance)
        return instance

    def _is_transient(self, attribute: str) -> bool:
        """Whether an object's attribute is a cached value, or a method that it has left on itself."""
        return isinstance(getattr(self.kind, attribute, None), (functools.cached_property, FunctionType))


@dataclass(frozen=True)
class Record(Entry):
    """A dataclass or named tuple, whose ``state`` and ``optional`` list the arguments that make it."""

    optional: str = ""

    def state_of(self, instance: Any) -> dict[str, Any]:
        names = f"{self.state} {self.optional}".split()
        return {name: getattr(instance, self.renamed.get(name, name)) for name in names}

    def build(self, state: dict[str, Any]) -> Any:
        return self.kind(**{self.renamed.get(name, name): value for name, value in state.items()})


@dataclass(frozen=True)
class Recipe:
    """A class with a function that gives an object's state, and one that builds the object from that."""

    home: str
    state_of: Callable[[Any], dict[str, Any]]
    build: Callable[[dict[str, Any]], Any]
    private: str = ""

    @property
    def kind(self) -> Any:
        return pkgutil.resolve_name(self.home)
