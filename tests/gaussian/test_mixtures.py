import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from audioverify import MFCCTransformer, datasets
from audioverify.gaussian import Mixtures, Training, feature_variances, fit_mixture, maximise, refine

both_kinds = pytest.mark.parametrize("full", [False, True], ids=["diag", "full"])


@pytest.fixture(scope="module")
def cepstra():
    recording, _ = datasets.make_soundscape(["alarm", "glass", "knock"], n_events=8)
    return MFCCTransformer(n_mfcc=8, deltas=1).fit_transform([recording])[0].values


def training(values, full, floor=1e-3, max_iter=100):
    return Training(full, feature_variances(values), floor, max_iter, 1e-3)


def naive(mixture, values):
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return logsumexp([np.log(w) + multivariate_normal(m, c).logpdf(values.astype(float)) for w, m, c in parts], axis=0)


@both_kinds
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-9)])
def test_a_bank_gives_each_mixtures_log_density(cepstra, full, dtype, tolerance):
    values = (cepstra + 100).astype(dtype)  # far from 0, where float32 would cancel
    mixtures = [fit_mixture(values, size, training(values, full, 0.05), seed=0).model for size in (3, 1, 8)]
    found = Mixtures.stack(mixtures).log_densities(values)
    assert found.dtype == dtype
    np.testing.assert_allclose(found.T, [naive(mixture, values) for mixture in mixtures], atol=tolerance, rtol=0)


@both_kinds
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_follows_scikit_learn_from_the_same_start(cepstra, full):
    values = cepstra.astype(float)
    start = fit_mixture(values, 4, training(values, full, max_iter=1), seed=0).model
    precisions = np.linalg.inv(start.covariances) if full else 1 / start.covariances
    initial = {"weights_init": start.weights, "means_init": start.means, "precisions_init": precisions}
    expected = GaussianMixture(4, covariance_type="full" if full else "diag", reg_covar=0, tol=0, max_iter=5, **initial)
    expected.fit(values)
    found = refine(start, values, Training(full, feature_variances(values), 1e-12, 5, 0))
    assert (found.n_iter, found.converged) == (5, False)
    assert found.log_likelihood == pytest.approx(expected.lower_bound_)
    for name in ("weights", "means", "covariances"):
        np.testing.assert_allclose(getattr(found.model, name), getattr(expected, f"{name}_"), rtol=1e-6, atol=1e-8)


@both_kinds
@pytest.mark.parametrize("floor", [1e-4, 0.3])
def test_the_likelihood_never_falls(cepstra, full, floor):
    values = cepstra.astype(float)
    settings, totals = training(values, full, floor, max_iter=1), []
    mixture = fit_mixture(values, 6, settings, seed=1).model
    for _ in range(25):
        observed, total = mixture.expect(values)
        mixture = maximise(observed, mixture, settings.floor)
        totals.append(total)
    assert all(later >= earlier - 1e-6 for earlier, later in itertools.pairwise(totals))
    assert totals[-1] > totals[0]


def test_a_whole_fit_is_as_good_as_scikit_learns_and_restarts_only_help(cepstra):
    train, test = cepstra[::2].copy(), cepstra[1::2]
    once, best = (fit_mixture(train, 8, training(train, False), seed=0, n_init=n) for n in (1, 4))
    expected = GaussianMixture(8, covariance_type="diag", random_state=0).fit(train.astype(float)).score(test)
    assert best.converged
    assert best.log_likelihood >= once.log_likelihood
    assert best.model.log_densities(test).mean() > expected - 0.1


@both_kinds
def test_floors_follow_the_scale_of_the_data(cepstra, full):
    cepstra = cepstra.astype(float)
    plain, tiny = (fit_mixture(x, 4, training(x, full, 0.1), seed=0).model for x in (cepstra, cepstra * 2.0**-20))
    np.testing.assert_allclose(tiny.covariances * 2.0**40, plain.covariances, rtol=1e-2, atol=1e-2)


@both_kinds
@pytest.mark.parametrize("case", ["few distinct", "wide", "constant feature", "one frame"])
def test_degenerate_data_gives_a_usable_model(full, case):
    rng = np.random.default_rng(0)
    values = {
        "few distinct": np.repeat(rng.normal(size=(3, 5)), 20, axis=0),
        "wide": rng.normal(size=(10, 40)),
        "constant feature": np.column_stack([rng.normal(size=200), np.full(200, 0.1)]),
        "one frame": rng.normal(size=(1, 3)),
    }[case].astype(np.float32)
    mixture = fit_mixture(values, 8, training(values, full), seed=0).model
    own, far = mixture.log_densities(values), mixture.log_densities(values + 50)
    assert mixture.weights.sum() == pytest.approx(1)
    assert np.isfinite([own, far]).all()
    assert own.min() > far.max()


def test_map_adaptation_follows_its_formula():
    values = np.random.default_rng(0).normal(5, 2, (30, 2))
    prior = Mixtures(np.ones(1), np.zeros((1, 2)), np.ones((1, 2)), np.ones(1, int))
    found = refine(prior, values, training(values, False), relevance=10).model
    mean = values.sum(axis=0) / 40
    np.testing.assert_allclose(found.means[0], mean)
    np.testing.assert_allclose(found.covariances[0], ((values**2).sum(axis=0) + 10) / 40 - mean**2)
