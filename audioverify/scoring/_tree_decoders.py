"""The two ways from a fitted tree of HMMs to a decision per frame."""

import functools
import itertools

import numpy as np

from ..core import Chain, Frames, Label, Processor, Sliding
from ..models import BakisHMM, LoopDecoder, Mixtures, StateChain
from ._tree import Node, path_margins
from ._windows import Windows, decide_silence

_GROUP_WEIGHT = 0.25  # the share of a group's path margin that is added to the emissions of each class in it
_BACK_OFF = 2.0  # the most nats by which a class may trail its group, since few examples do not show all of a class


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
