"""The hierarchical HMM detector."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..core import Label, Processor, check_choice, check_number, thread_map, threaded, timed
from ..decoding import EventScorer
from ..features import check_batch
from ..labels import check_detection_targets
from ._base import GaussianScorer, count_for
from ._em import Fit
from ._hmm import BakisHMM, fit_hmm
from ._mixtures import Mixtures
from ._tree import Node, build_tree, viterbi_decoder, window_decoder
from ._windows import Windows

_CLASS_STATES, _BACKGROUND_STATES, _GROUP_STATES = 3, 3, 8  # as in the paper
_SINGLE_STATE_FACTOR = 4  # under Viterbi, the background and each group have one state with so many times the Gaussians
_COST_PER_FEATURE = 0.85  # nats


class HierarchicalAED(EventScorer, GaussianScorer):
    """Find events of many classes with a tree of left-right hidden Markov models.

    It learns from annotated recordings, whose unannotated time is background, and from labelled clips.

    Parameters
    ----------
    hierarchy : list or dict, optional
        The tree. A list holds siblings: classes, lists (unnamed groups) and dicts (groups by name). A pair
        ``(name, n_states)`` may stand for any name. The background goes at the top unless it is placed. The default
        is two layers, ``{"any event": classes}``; a flat list of the classes chooses among all at once.
    n_states : int or dict, default=5
        The number of states in each class's model, or a dict by class or group, in which a missing class has 3. Unless
        the dict names them, the background has 3 states and a group has 8 under "window"; under "viterbi" each has one
        state, with 4 times the Gaussians.
    n_components : int or dict, default=8
        The number of Gaussians in each state, or a dict by class or group, in which a missing one has 8.
    covariance_type : {"diag", "full"}, default="diag"
        Whether a Gaussian has a variance for each feature, or a whole covariance matrix.
    decoder : {"viterbi", "window"}, default="viterbi"
        "viterbi" finds the likeliest path through background and events, and penalises a class at frames where a group
        above it is less likely than a sibling. "window" is the method of [1]_: each frame goes down the tree, at each
        node to the child whose model best explains the window around that frame.
    event_cost : float, optional
        For "viterbi", the log-likelihood ratio in nats by which an event must beat the background. The default grows
        with the number of features, the overlap of frames and the number of classes.
    max_delay : float, default=1.5
        For "viterbi", the most seconds of later audio that a decision waits for.
    window : float, default=0.25
        For "window", the seconds around a frame that decide it.
    background : label, optional
        The class that gives no events; by default "background" in any letter case, or the 0 of two labels.
    variance_floor : float, default=0.4
        The least variance of a Gaussian, as a fraction of the variance of the training frames. A high floor keeps a
        model from fitting a few examples too closely.
    max_iter : int, default=100
        The most iterations of Baum-Welch. A ``ConvergenceWarning`` says when they were not enough.
    tol : float, default=0.03
        Baum-Welch stops once an iteration changes the mean log-likelihood per frame by less than this many nats.
    random_state : int, RandomState or None, default=0
        The seed of the k-means clustering from which the Gaussians start.
    n_jobs : int, optional
        The number of threads; by default as many as BLAS may use. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, the background among them.
    background_ : label
        The background class.
    tree_ : Node
        The fitted tree, which prints readably.
    event_cost_ : float
        The cost of an event that is in force, in nats.
    converged_ : bool
        Whether Baum-Welch reached ``tol`` for every model.
    n_iter_ : int
        The most iterations that any model took.

    See Also
    --------
    BakisHMMClassifier : Labels whole recordings with the same models.
    EventDetector : A more accurate way to find events, which may overlap.

    Notes
    -----
    Each frame gets one class. Training is by Baum-Welch [2]_, and leaves out frames where events of several classes
    overlap, unless a class has no others.

    References
    ----------
    .. [1] Boukis and Polymenakos, "The Acoustic Event Detector of AIT", CLEAR evaluation.
    .. [2] L. R. Rabiner, "A tutorial on hidden Markov models and selected applications in speech recognition",
       Proceedings of the IEEE 77(2), 257-286, 1989. doi:10.1109/5.18626

    Examples
    --------
    >>> from audioverify import MFCCTransformer, datasets
    >>> recording, events = datasets.make_soundscape(["glass", "knock", "alarm"])
    >>> features = MFCCTransformer().fit_transform([recording])
    >>> HierarchicalAED(hierarchy=["alarm", {"impact": ["glass", ("knock", 2)]}]).fit(features, [events]).tree_
    all
    ├─ background (1 x 32 Gaussians)
    ├─ alarm (5 x 8 Gaussians)
    └─ impact (1 x 32 Gaussians)
       ├─ glass (5 x 8 Gaussians)
       └─ knock (2 x 8 Gaussians)
    """

    def __init__(
        self,
        *,
        hierarchy: Any = None,
        n_states: int | Mapping[Label, int] = 5,
        n_components: int | Mapping[Label, int] = 8,
        covariance_type: str = "diag",
        decoder: str = "viterbi",
        event_cost: float | None = None,
        max_delay: float = 1.5,
        window: float = 0.25,
        background: Label = None,
        variance_floor: float = 0.4,
        max_iter: int = 100,
        tol: float = 0.03,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hierarchy = hierarchy
        self.n_states = n_states
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.decoder = decoder
        self.event_cost = event_cost
        self.max_delay = max_delay
        self.window = window
        self.background = background
        self.variance_floor = variance_floor
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @threaded
    def fit(self, X: Any, y: Any) -> Self:
        """Train an HMM for each node on all the classes below it. An item of ``y`` is a list of events, or a label."""
        check_choice(self.decoder, "decoder", ("viterbi", "window"))
        check_number(self.event_cost, "event_cost", at_least=0, optional=True)
        check_number(self.max_delay, "max_delay", above=0)
        check_number(self.window, "window", above=0)
        batch = check_batch(self, X, reset=True)
        grid = timed(batch.recordings[0].grid)
        targets = check_detection_targets(y, len(batch), self.background)
        segments, labels = batch.segments(targets), targets.classes.tolist()
        self.classes_, self.background_ = targets.classes, targets.background_label
        tree = build_tree(self.hierarchy, labels, self.background_)
        training, seed = self._training(segments.sequences.values), self._seed()

        def fit(node: Node, noise: Mixtures | None = None) -> Fit[BakisHMM]:
            below = segments.sequences.where(np.isin(segments.codes, [labels.index(name) for name in node.classes()]))
            return fit_hmm(below, *self._size(node), training, seed, self.decoder == "viterbi", noise)

        def fitted(node: Node) -> Node:
            model = fits[node].model if node in fits else None
            return replace(node, children=tuple(map(fitted, node.children)), model=model)

        background = next(node for node in tree.descendants() if node.name == self.background_ and not node.children)
        fits, others = {background: fit(background)}, [node for node in tree.descendants() if node is not background]
        noise = fits[background].model.pooled() if self.decoder == "viterbi" else None
        fits |= zip(others, thread_map(lambda node: fit(node, noise), others), strict=True)
        self.tree_ = fitted(tree)
        # Overlapping frames repeat their evidence, and each further class is one more chance to be wrong.
        self.usual_cost_ = (_COST_PER_FEATURE * self.n_features_in_ + math.log(len(labels))) * grid.length / grid.hop
        self._record_convergence(fits.values())
        return self

    @property
    def event_cost_(self) -> float:
        """The cost of an event that is in force, in nats."""
        return self.usual_cost_ if self.event_cost is None else self.event_cost

    def processor(self, hop_length: float | None) -> Processor:
        """A block processor from feature frames to a score per class."""
        classes = tuple(self.classes_.tolist())
        background = classes.index(self.background_)
        if self.decoder == "window":
            return window_decoder(self.tree_, classes, background, Windows.of(self.window, None, hop_length))
        return viterbi_decoder(self.tree_, classes, background, timed(hop_length), self.event_cost_, self.max_delay)

    def _size(self, node: Node) -> tuple[int, int]:
        """The number of states in a node's model, and of Gaussians in each state."""
        n_components = count_for(node.name, self.n_components, "n_components", default=8)
        if node.n_states is not None:
            return node.n_states, n_components
        is_class = not node.children and node.name != self.background_
        if is_class or (isinstance(self.n_states, Mapping) and node.name in self.n_states):
            return count_for(node.name, self.n_states, "n_states", default=_CLASS_STATES), n_components
        if self.decoder == "window":
            return _GROUP_STATES if node.children else _BACKGROUND_STATES, n_components
        is_named = isinstance(self.n_components, Mapping) and node.name in self.n_components
        return 1, n_components * (1 if is_named else _SINGLE_STATE_FACTOR)
