"""The hierarchy of classes: from plain nested data to a tree, and decisions down it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Label, check_number, is_label
from ..models import BakisHMM

MAX_DEPTH = 32


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A class, or a group of them, in the tree of a :class:`HierarchicalAED`.

    Attributes
    ----------
    name : label
        The class, or the name of the group.
    children : tuple of Node
        The members of a group. A class has none.
    n_states : int or None
        The number of states, if the hierarchy gave one.
    model : BakisHMM or None
        The model trained on all the classes at or below this node. The root has none.
    """

    name: Label
    children: tuple[Node, ...] = ()
    n_states: int | None = None
    model: BakisHMM | None = None

    def descendants(self) -> Iterator[Node]:
        """All nodes below this one, each before its children."""
        for child in self.children:
            yield child
            yield from child.descendants()

    def classes(self) -> list[Label]:
        """The labels at or below this node."""
        return [node.name for node in (self, *self.descendants()) if not node.children]

    def __repr__(self) -> str:
        lines = [str(self.name)]
        if self.model is not None:
            lines[0] += f" ({len(self.model)} x {self.model.states.sizes.max()} Gaussians)"
        for child in self.children:
            branch, trunk = ("└─ ", "   ") if child is self.children[-1] else ("├─ ", "│  ")
            head, *rest = repr(child).split("\n")
            lines += [branch + head, *(trunk + line for line in rest)]
        return "\n".join(lines)


def build_tree(hierarchy: Any, classes: Sequence[Label], background: Label) -> Node:
    """The tree over the classes that are present. An unmentioned background goes at the top."""
    if hierarchy is None:
        hierarchy = {"any event": [label for label in classes if label != background]}
    nodes = _parse(hierarchy, depth=1)
    counts = Counter(label for node in nodes for label in node.classes())
    for label, count in counts.items():
        if count > 1:
            raise ValueError(f"The class {label!r} is in the hierarchy {count} times, but may be there only once.")
    if missing := [label for label in classes if label not in counts and label != background]:
        raise ValueError(f"The hierarchy lacks {', '.join(map(repr, missing))}; every class in y must be in it.")
    return Node("all", _present(nodes if background in counts else [Node(background), *nodes], classes))


def path_margins(tree: Node, scores: Mapping[Node, np.ndarray]) -> dict[Node, np.ndarray]:
    """For each node, its score less that of its best sibling, summed along the path from the root.

    At each frame this is 0 for the nodes that decisions down the tree pass through, and negative for the others.
    """
    result: dict[Node, np.ndarray] = {}
    for parent in (tree, *tree.descendants()):
        if parent.children:
            best = np.max([scores[child] for child in parent.children], axis=0)
            result |= {child: scores[child] - best + result.get(parent, 0) for child in parent.children}
    return result


def _parse(spec: Any, depth: int) -> list[Node]:
    """The siblings that a list or a dict describes."""
    if depth > MAX_DEPTH:
        raise ValueError(f"The hierarchy is more than {MAX_DEPTH} levels deep.")
    if isinstance(spec, Mapping):
        return [_named(name, _parse(children, depth + 1)) for name, children in spec.items()]
    if not isinstance(spec, list) or not spec:
        raise ValueError(f"A group in the hierarchy must be a list or a dict that is not empty, got {spec!r}.")
    nodes = []
    for item in spec:
        if isinstance(item, list):
            children = _parse(item, depth + 1)
            nodes.append(_named(" + ".join(str(child.name) for child in children), children))
        else:
            nodes += _parse(item, depth) if isinstance(item, Mapping) else [_named(item, [])]
    return nodes


def _named(name: Any, children: list[Node]) -> Node:
    name, n_states = name if isinstance(name, tuple) and len(name) == 2 else (name, None)
    if not is_label(name):
        raise ValueError(f"A name in the hierarchy must be a label or a pair (label, n_states), got {name!r}.")
    check_number(n_states, f"In the hierarchy, the state count of {name!r}", at_least=1, whole=True, optional=True)
    return Node(name, tuple(children), n_states)


def _present(nodes: Sequence[Node], classes: Sequence[Label]) -> tuple[Node, ...]:
    """The nodes without those classes that have no examples, as happens in a fold or at one site."""
    kept = (node for node in nodes if any(label in classes for label in node.classes()))
    return tuple(Node(node.name, _present(node.children, classes), node.n_states) for node in kept)
