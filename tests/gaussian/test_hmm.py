import itertools

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, GaussianHMM
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from audioverify.core import Sequences
from audioverify.gaussian import BakisHMM, Mixtures, Training, feature_variances, fit_hmm, fit_mixture


def ramps(lengths, n_features=3):
    rng = np.random.default_rng(0)
    return Sequences.of([np.linspace(0, 6, n)[:, None] + rng.normal(size=(n, n_features)) for n in lengths])


def training(sequences, full=False, max_iter=1):
    return Training(full, feature_variances(sequences.values), 1e-3, max_iter, 1e-3)


@given(n_states=st.integers(1, 4), n_frames=st.integers(1, 7), complete=st.booleans(), seed=st.integers(0, 999))
def test_recursions_equal_the_enumeration_of_all_paths(n_states, n_frames, complete, seed):
    rng = np.random.default_rng(seed)
    states = Mixtures(np.ones(n_states), rng.normal(size=(n_states, 1)), np.ones((n_states, 1)), np.ones(n_states, int))
    model = BakisHMM(states, np.append(rng.uniform(0.1, 0.9, n_states - 1), 1), np.ones(n_states), complete)
    values = rng.normal(0, 3, (n_frames, 1))
    emissions = states.log_densities(values)
    paths = np.cumsum([(0, *moves) for moves in itertools.product((0, 1), repeat=n_frames - 1)], axis=1)
    paths = paths[paths[:, -1] == min(n_states, n_frames) - 1] if complete else paths[paths[:, -1] < n_states]
    scores = emissions[range(n_frames), paths].sum(axis=1) + np.log(model.transitions[paths[:, :-1], paths[:, 1:]]).sum(
        axis=1
    )
    shares, visits = np.exp(scores - logsumexp(scores)), np.eye(n_states)[paths]

    occupancy, (stays, moves), total = model.posteriors(emissions, np.array([0, n_frames]))
    assert total == pytest.approx(logsumexp(scores))
    assert model.log_likelihoods(emissions, np.array([0]), np.array([n_frames]))[0] == total
    np.testing.assert_allclose(occupancy, np.einsum("p,pts->ts", shares, visits), atol=1e-9)
    pairs = np.einsum("p,pti,ptj->ij", shares, visits[:, :-1], visits[:, 1:])
    np.testing.assert_allclose([*stays, *moves[:-1]], [*np.diag(pairs), *np.diag(pairs, 1)], atol=1e-9)
    np.testing.assert_array_equal(model.align(values), paths[scores.argmax()])


@pytest.mark.parametrize(("kind", "n_components"), [("diag", 1), ("full", 1), ("diag", 2)])
def test_baum_welch_follows_hmmlearn_from_the_same_start(kind, n_components):
    sequences = ramps(range(20, 50))
    model = fit_hmm(sequences, 3, n_components, training(sequences, kind == "full"), seed=0, complete=False).model
    states, options = model.states, {"covariance_type": kind, "init_params": "", "n_iter": 1}
    if n_components == 1:
        peer = GaussianHMM(3, covars_prior=0, **options)
        peer.means_, peer.covars_ = states.means, states.covariances
    else:
        peer = GMMHMM(3, n_mix=2, **options)
        peer.weights_ = states.weights.reshape(3, 2)
        peer.means_, peer.covars_ = states.means.reshape(3, 2, -1), states.covariances.reshape(3, 2, -1)
    peer.startprob_, peer.transmat_ = np.eye(3)[0], model.transitions
    expected = peer.score(sequences.values, sequences.lengths)
    peer.fit(sequences.values, sequences.lengths)

    model, per_frame = model.reestimated(sequences, np.full(3, 1e-9))
    assert per_frame * len(sequences.values) == pytest.approx(expected)
    np.testing.assert_allclose(model.transitions, peer.transmat_, atol=1e-8)
    np.testing.assert_allclose(model.states.means, peer.means_.reshape(-1, 3), atol=1e-8)
    if n_components == 1:
        covariances = peer.covars_ if kind == "full" else np.einsum("kii->ki", peer.covars_)
        np.testing.assert_allclose(model.states.covariances, covariances, atol=1e-8)
    else:
        np.testing.assert_allclose(model.states.weights, peer.weights_.ravel(), atol=1e-8)


@pytest.mark.parametrize("with_noise", [False, True])
def test_the_likelihood_never_falls(with_noise):
    sequences = ramps([3, 9, 40, 41, 70])
    settings, totals = training(sequences), []
    rival = fit_mixture(sequences.values, 1, settings, 0).model.log_densities(sequences.values) if with_noise else None
    model = fit_hmm(sequences, 4, 2, settings, seed=0).model
    for _ in range(20):
        model, total = model.reestimated(sequences, settings.floor, rival)
        totals.append(total)
    assert np.diff(totals).min() > -1e-9


def test_states_leave_the_noise_in_their_gaps_to_its_own_model():
    rng = np.random.default_rng(0)
    sequences = Sequences.of([rng.normal(8 * (np.arange(60) % 3 == 0), 1)[:, None] for _ in range(9)])
    noise = Mixtures(np.ones(1), np.zeros((1, 1)), np.ones((1, 1)), np.ones(1, int))
    model = fit_hmm(sequences, 2, 1, training(sequences, max_iter=50), seed=0, noise=noise).model
    np.testing.assert_allclose(model.states.means, 8, atol=1)  # with the noise, their means would be near 2.7


def test_an_hour_does_not_underflow_even_where_an_early_state_is_far_behind():
    states = Mixtures(np.ones(2), np.array([[0.0], [10.0]]), np.ones((2, 1)), np.ones(2, int))
    model = BakisHMM(states, np.array([0.99, 1]), np.ones(2), complete=False)
    values = np.repeat([0.0, 10, 0], [1000, 1000, 358_000])[:, None]  # the second state leads by 50,000 nats
    emissions = states.log_densities(values)
    occupancy, _, total = model.posteriors(emissions, np.array([0, len(values)]))
    assert total == pytest.approx(emissions[:, 0].sum() + (len(values) - 1) * np.log(0.99))
    np.testing.assert_allclose(occupancy[:, 0], 1)


@pytest.mark.parametrize(("n_states", "lengths"), [(8, [5] * 6), (3, [3] * 4), (4, [1, 1]), (5, [2, 30])])
@pytest.mark.parametrize("full", [False, True])
def test_short_sequences_keep_the_model_finite_and_left_right(n_states, lengths, full):
    sequences = ramps(lengths)
    model = fit_hmm(sequences, n_states, 2, training(sequences, full, 20), seed=0).model
    np.testing.assert_allclose(model.transitions.sum(axis=1), 1)
    np.testing.assert_array_equal(model.transitions > 0, np.eye(n_states) + np.eye(n_states, k=1))
    emissions = model.states.log_densities(ramps([50]).values)
    assert np.isfinite(model.log_likelihoods(emissions, np.array([0]), np.array([50])))
