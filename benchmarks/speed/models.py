"""Gaussian mixtures against scikit-learn, and HMMs against hmmlearn."""

import copy

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM
from sklearn.mixture import GaussianMixture
from timing import audio, row

from audioverify import BakisHMMClassifier, MFCCTransformer, TwoClassGMMVerifier

N_STATES, N_ITER = 5, 5


def cepstra(n_frames):
    values = MFCCTransformer(n_mfcc=13).fit_transform([(audio(n_frames / 100 + 1), 16_000)])[0].values
    values = np.resize(values, (n_frames, values.shape[1]))
    return values + 0.05 * values[:9000].std(axis=0) * np.random.default_rng(0).standard_normal(
        values.shape, np.float32
    )


def fit_row(n_frames, size):
    """Two mixtures each, through the estimators, with the held-out log-likelihood per frame that they reach."""
    values = np.random.default_rng(0).permutation(cepstra(n_frames + 20_000))
    halves, unseen = np.split(values[:n_frames], 2), values[n_frames:]
    ours = TwoClassGMMVerifier(n_components=size, threshold=0, variance_floor=1e-3, tol=1e-3)
    peers = [GaussianMixture(size, covariance_type="diag", random_state=0) for _ in halves]

    def fit_peers():
        return [peer.fit(half.astype(float)) for peer, half in zip(peers, halves, strict=True)]  # float32 fails

    def name():
        gain = ours.mixtures_.log_densities(unseen).mean() - np.mean([peer.score(unseen) for peer in peers])
        return f"GMM fit, {n_frames:,} frames, 2 x {size} Gaussians (held-out likelihood {gain:+.2f})"

    return row(name, lambda: ours.fit(halves, [0, 1]), {"GaussianMixture": fit_peers})


def verifier_row():
    """Many short arrays through the estimator, against the peer on the same frames already joined."""
    values = cepstra(600 * 200)[:, :13].astype(float)
    X, y = np.split(values, 600), np.arange(600) % 2
    ours = TwoClassGMMVerifier(n_components=16, threshold=0).fit(X, y)
    peers = [GaussianMixture(16, covariance_type="diag", random_state=0).fit(values[at::20]) for at in (0, 1)]
    return row(
        "`TwoClassGMMVerifier.score_samples`, 600 x 200 frames of 13 float64, 2 x 16 Gaussians",
        lambda: ours.score_samples(X),
        {"GaussianMixture": lambda: peers[1].score_samples(values) - peers[0].score_samples(values)},
    )


def left_right(kind, n_components, implementation, start):
    """hmmlearn's model, given the start that ours has to find for itself."""
    options = {"covariance_type": kind, "n_iter": N_ITER, "tol": -np.inf, "implementation": implementation}
    states, shape = start.states, (N_STATES,) if n_components == 1 else (N_STATES, n_components)
    if n_components == 1:
        peer = GaussianHMM(N_STATES, init_params="", params="tmc", **options)
    else:
        peer = GMMHMM(N_STATES, n_mix=n_components, init_params="", params="tmcw", **options)
        peer.weights_ = states.weights.reshape(shape)
        peer._init = lambda *_: (
            peer._init_covar_priors() or peer._fix_priors_shape()
        )  # skips a k-means that it discards
    peer.n_features, peer.startprob_, peer.transmat_ = states.means.shape[1], np.eye(N_STATES)[0], start.transitions
    peer.means_, peer.covars_ = (
        states.means.reshape(*shape, -1),
        states.covariances.reshape(*shape, *states.covariances.shape[1:]),
    )
    return peer


def classifier_rows(shape, n_sequences, length, kind, n_components, values=None):
    """The row for `predict`, then that for `fit`."""
    values = cepstra(n_sequences * length) if values is None else values
    X, y = np.split(values, n_sequences), np.arange(n_sequences) * 2 // n_sequences
    ours = BakisHMMClassifier(
        n_states=N_STATES, n_components=n_components, covariance_type=kind, max_iter=N_ITER, tol=0
    )
    starts, fits, predictions = list(ours.fit(X, y).models_.values()), {}, {}
    for implementation in ("scaling", "log"):
        models = [left_right(kind, n_components, implementation, start) for start in starts]

        def fit(models=models):
            for model, half in zip(copy.deepcopy(models), np.split(values, 2), strict=True):
                model.fit(half, [length] * (n_sequences // 2))

        def predict(models=models):
            return np.argmax([[model.score(sequence) for model in models] for sequence in X], axis=1)

        try:
            fit(), predict()
        except ValueError:  # scaling underflows on some data
            continue
        fits[f"hmmlearn, {implementation}"], predictions[f"hmmlearn, {implementation}"] = fit, predict
    name = f"{shape}, {N_STATES} states of {n_components} {kind}"
    yield row(f"`BakisHMMClassifier.predict`, {name}", lambda: ours.predict(X), predictions)
    yield row(f"`BakisHMMClassifier.fit` of {N_ITER} iterations, {name}", lambda: ours.fit(X, y), fits)


def headline_rows(folder, corpus):
    yield verifier_row()
    narrow = cepstra(600 * 200)[:, :13].astype(float)
    yield next(classifier_rows("600 x 200 frames of 13 float64", 600, 200, "diag", 1, narrow))


def rows(folder, corpus):
    yield fit_row(50_000, 16)
    for kind, n_components in [("diag", 1), ("full", 1), ("diag", 4)]:
        yield from classifier_rows("1,000 x 50 frames", 1000, 50, kind, n_components)
