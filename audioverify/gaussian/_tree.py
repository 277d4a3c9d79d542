"""The hierarchy of classes: from plain nested data to a tree, and the two ways from it to a decision per frame."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Chain, Frames, Label, Processor, Sliding, check_number, is_label
from ..decoding import LoopDecoder, StateChain
from ._hmm import BakisHMM
from ._mixtures import Mixtures
from ._windows import Windows, decide_silence

MAX_DEPTH = 32
_GROUP_WEIGHT = 0.25  # the share of a group's path margin that is added to the emissions of each class in it
_BACK_OFF = 2.0  # the most nats by which a class may trail its group, since few examples do not show all of a class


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


class _Emissions:
    """The log density of every state of every node."""

    def __init__(self, tree: Node) -> None:
        self.models: dict[Node, BakisHMM] = {node: node.model for node in tree.descendants() if node.model is not None}
        self._bank = Mixtures.stack([model.states for model in self.models.values()])
        bounds = itertools.pairwise(itertools.accumulate(map(len, self.models.values()), initial=0))
        self.columns = {node: slice(*pair) for node, pair in zip(self.models, bounds, strict=True)}
        self.leaves = {node.name: node for node in self.models if not node.children}

    def __call__(self, frames: Frames) -> Frames:
        densities = self._bank.log_densities(frames.values)
        densities[frames.silent] = 0
        return frames.with_values(densities, ())


# Every recording gets a decoder of its own, but they share the Gaussians.
_emissions_of = functools.lru_cache(maxsize=8)(_Emissions)


def window_decoder(tree: Node, classes: tuple[Label, ...], background: int, windows: Windows) -> Processor:
    """Each frame goes down the tree, at each node to the child whose HMM best explains the window around it."""
    emissions = _emissions_of(tree)

    def decide(frames: Frames) -> Frames:
        starts, stops = windows.stretches(len(frames))
        per_frame = {
            node: model.log_likelihoods(frames.values[:, emissions.columns[node]], starts, stops) / (stops - starts)
            for node, model in emissions.models.items()
        }
        margins = path_margins(tree, per_frame)
        scores = np.column_stack([margins[emissions.leaves[label]] for label in classes]).astype(np.float32)
        return frames.with_values(decide_silence(scores, frames.silent, background), classes, background)

    return Chain([Sliding(emissions, windows.hop_length), windows.sliding(decide)])


def viterbi_decoder(
    tree: Node, classes: tuple[Label, ...], background: int, hop_length: float, cost: float, delay: float
) -> Processor:
    """Find the likeliest path through the HMMs of the classes.

    A state's log emission is ``max(own, group - _BACK_OFF) + _GROUP_WEIGHT * margin``, where ``group`` is the best
    emission of the group that its class is in, and ``margin``, at most 0, is that group's path margin.
    """
    emissions = _emissions_of(tree)
    groups = [node for node in emissions.models if node.children]

    def penalised(frames: Frames) -> Frames:
        result = emissions(frames)
        if groups:
            best = {node: _best(result.values[:, own]) for node, own in emissions.columns.items()}
            margins = path_margins(tree, best)
            for group in groups:
                least, penalty = best[group][:, None] - _BACK_OFF, _GROUP_WEIGHT * margins[group][:, None]
                for leaf in (child for child in group.children if not child.children):
                    own = result.values[:, emissions.columns[leaf]]
                    own[:] = np.maximum(own, least) + penalty
        return result

    chains = []
    for index, label in enumerate(classes):
        leaf = emissions.leaves[label]
        model, own = emissions.models[leaf], emissions.columns[leaf]
        stay = np.append(model.stay[:-1], 1 - 1 / max(model.dwell[-1], 2))
        entry = 0.0 if index == background else cost
        chains.append(StateChain(np.arange(own.start, own.stop), np.log(stay), np.log1p(-stay), entry))
    return Chain([Sliding(penalised, hop_length), LoopDecoder(chains, classes, background, hop_length, delay)])


def _best(columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(columns.T).max(axis=0)  # several times faster than along short rows
