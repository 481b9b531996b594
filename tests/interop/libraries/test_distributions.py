"""vkt.random against SciPy's distributions, at ordinary parameters and at the ends of their range.

The seeds are fixed, and so are the samples. A right sampler fails one check in 100,000.
"""

import itertools
import math

import numpy as np
import pytest
from helpers import FULL_SWEEP, cases, confirm_absent
from scipy import special, stats

import vkt
from vkt.random import default_rng

COUNT = 1_000_000 if FULL_SWEEP else 60_000
LEVEL = 1e-5
SHARES = np.r_[1e-4, 1e-3, 0.01, np.linspace(0.04, 0.96, 24), 0.99, 0.999, 0.9999]


def limit(mean, variance):
    """For counts so large that SciPy's own distribution functions are slow or inexact."""
    return stats.norm(mean - 0.5, math.sqrt(variance))


# For each method, the oracle and then sets of parameters.
CONTINUOUS = {
    "beta": (stats.beta, (2, 5), (0.5, 0.5), (1e-3, 2e-3), (1e-30, 3e-30), (1e6, 2e6), (0.1, 1e9)),
    "chisquare": (stats.chi2, (3,), (0.01,), (1e8,)),
    "exponential": (lambda scale: stats.expon(0, scale), (1,), (1e30,)),
    "f": (stats.f, (5, 20), (0.01, 0.02), (1e6, 1e7)),
    "gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale),
        *[(shape, 3) for shape in (1e-3, 0.3, 0.999, 1, 2.5, 1e4, 2**28)],
    ),
    "gumbel": (stats.gumbel_r, (1, 2)),
    "laplace": (stats.laplace, (1, 2)),
    "logistic": (stats.logistic, (1, 2)),
    "lognormal": (lambda mean, sigma: stats.lognorm(sigma, 0, math.exp(mean)), (1, 0.5), (0, 30)),
    "noncentral_chisquare": (stats.ncx2, (3, 20), (0.1, 1), (2, 1e-6), (5, 1e5)),
    "noncentral_f": (stats.ncf, (5, 20, 3), (0.5, 2, 100)),
    "pareto": (stats.lomax, (3,), (0.05,), (1e9,)),
    "power": (stats.powerlaw, (5,), (0.01,)),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), (2,)),
    "standard_cauchy": (stats.cauchy, ()),
    "standard_t": (stats.t, (5,), (0.2,), (1e12,), (math.inf,)),
    "triangular": (
        lambda left, mode, right: stats.triang((mode - left) / (right - left), left, right - left),
        *[(-1, mode, 4) for mode in (-1, 0.5, 4)],
    ),
    "vonmises": (
        lambda mu, kappa: stats.vonmises(max(kappa, 1e-12), mu),
        *[(0, kappa) for kappa in (0, 1e-9, 0.5, 4, 1e3, 1e9, 1e30)],
    ),
    "wald": (
        lambda mean, scale: stats.invgauss(mean / scale, 0, scale),
        *[(3, 2), (1e6, 1), (1, 1e4)],
    ),
    "weibull": (stats.weibull_min, (5,), (0.05,)),
}
DISCRETE = {
    "binomial": (
        lambda n, p: stats.binom(n, p) if n * p * (1 - p) < 1e10 else limit(n * p, n * p * (1 - p)),
        *[(1, 0.3), (19, 0.5), (20, 0.5), (100, 0.93), (1000, 0.3), (10**9, 1e-12), (10**9, 3e-9)],
        *[(10**9, 1e-7), (10**9 + 1, 0.4), (10**9, 1 - 1e-9), (10**17, 0.3), (10**17, 2e-16)],
    ),
    "geometric": (stats.geom, (0.3,), (0.999,), (1e-9,), (1e-15,)),
    "hypergeometric": (
        lambda good, bad, n: (
            stats.hypergeom(good + bad, good, n)
            if min(good, n) < 1e4
            else limit(n * (p := good / (good + bad)), n * p * (1 - p) * (1 - n / (good + bad)))
        ),
        *[(3, 4, 2), (20, 10, 25), (20, 20, 20), (70, 30, 60), (300, 5000, 700), (5, 10**4, 9000)],
        (999_999_999, 700_000_001, 10**9),
    ),
    "logseries": (stats.logser, (0.01,), (0.6,), (0.99,)),
    "negative_binomial": (stats.nbinom, (3, 0.1), (0.01, 0.5), (1e9, 1 - 1e-9), (50, 1e-9)),
    "poisson": (
        lambda lam: stats.poisson(lam) if lam < 1e7 else limit(lam, lam),
        *[(lam,) for lam in (1e-3, 1, 9.99, 10, 10.5, 37.2, 1e4, 1e9, 1e15 + 3e7, 9e18)],
    ),
}


def assert_counts(counts, chances, note=""):
    """Pearson's test. Classes that are expected to be nearly empty are joined to the largest."""
    counts, expected = np.array(counts, float), np.asarray(chances) * np.sum(counts)
    assert not counts[expected == 0].any(), note
    rare, largest = expected < 5, expected.argmax()
    counts[largest] += counts[rare].sum()
    expected[largest] += expected[rare].sum()
    statistic = ((counts - expected)[~rare] ** 2 / expected[~rare]).sum()
    assert stats.chi2.sf(statistic, (~rare).sum() - 1) > LEVEL, (note, statistic)


def assert_follows(samples, cdf, edges, note=""):
    """Count the samples up to each edge. Unlike a KS test, this sees the tails, and allows ties."""
    counts = np.bincount(np.searchsorted(edges, samples), minlength=len(edges) + 1)
    chances = np.diff(np.r_[0, cdf(edges), 1])
    assert_counts(counts, np.maximum(chances, 1e-300), note)


def modes(table):
    return cases(
        ["mixed", "double"],
        table,
        where=lambda mode, name: (
            FULL_SWEEP or mode == "mixed" or name in ("beta", "vonmises", "binomial")
        ),
    )


def draw(mode, name, *parameters):
    if mode == "double" and confirm_absent(vkt.device(), "f8"):
        pytest.skip("the device has no float64")
    with vkt.precision(mode):
        return getattr(default_rng(list(name.encode())), name)(*parameters, size=COUNT).numpy()


@pytest.mark.parametrize(("mode", "name"), modes(CONTINUOUS))
def test_continuous(mode, name):
    oracle, *rows = CONTINUOUS[name]
    for parameters in rows:
        samples, exact = draw(mode, name, *parameters), oracle(*parameters)
        assert samples.dtype == ("f8" if mode == "double" else "f4")
        assert not np.isnan(samples).any(), parameters
        # The edges lie between floats, and short of where samples underflow or round to 1.
        pilot = getattr(np.random.default_rng(0), name)(*np.minimum(parameters, 1e35), size=20_000)
        edges = np.quantile(np.clip(pilot, -1e30, 1e30), SHARES).astype("f4")
        edges = np.r_[edges[(abs(edges) > 1e-30) & (edges != 1)], np.float32([1e-30, 0.5])]
        edges = np.unique(edges).astype("f8") + np.spacing(np.unique(edges)) * 0.5
        assert_follows(samples, lambda x, exact=exact: exact.cdf(x).clip(0, 1), edges, parameters)


@pytest.mark.parametrize(("mode", "name"), modes(DISCRETE))
def test_discrete(mode, name):
    oracle, *rows = DISCRETE[name]
    for parameters in rows:
        samples, exact = draw(mode, name, *parameters), oracle(*parameters)
        assert samples.dtype == "i8"
        edges = np.unique(exact.ppf(SHARES).astype("i8"))
        assert_follows(samples, exact.cdf, edges, parameters)
        if samples.std() > 1000:  # a float's rounding must not show in the last digits
            assert_counts(np.bincount(samples % 16, minlength=16), [1 / 16] * 16, parameters)


@pytest.mark.parametrize("mode", ["mixed", "double"][: 1 + FULL_SWEEP])
def test_long_tails(mode):
    edges = np.unique(np.geomspace(1, 1e18, 60).astype("i8"))
    for a in 1.001, 1.1, 2, 7:
        # As in NumPy, what does not fit int64 is left out.
        def mass(k, a=a):
            return special.zeta(a) - special.zeta(a, k + 1.0)

        assert_follows(draw(mode, "zipf", a), lambda k: mass(k) / mass(2.0**63), edges, a)
    p, edges = 1 - 1e-12, edges[edges > 1e4]
    rate = -math.log(p)
    samples = draw(mode, "logseries", p)
    assert_follows(samples, lambda k: 1 + special.exp1(rate * (k + 0.5)) / math.log(rate), edges)


def test_von_mises_wraps_around():
    angles = draw("mixed", "vonmises", 3 + 4 * math.pi, 2)
    assert abs(angles).max() <= np.float32(math.pi)
    centred = (angles - 3 + math.pi) % (2 * math.pi) - math.pi
    assert stats.kstest(centred, stats.vonmises(2).cdf).pvalue > LEVEL


@pytest.mark.parametrize("alpha", [(2, 3, 0.5), (0.005, 0.002, 0.001), (1e7, 2e7, 1e7)])
def test_dirichlet_has_beta_marginals(alpha):
    samples = draw("mixed", "dirichlet", alpha)
    np.testing.assert_allclose(samples.sum(1), 1, 1e-6)
    for column, a in zip(samples.T, alpha, strict=True):
        exact = stats.beta(a, sum(alpha) - a)
        edges = np.unique(np.clip(exact.ppf(SHARES), 1e-30, 0.999))
        assert_follows(column, exact.cdf, edges, a)


def assert_rows(samples, pmf):
    rows, counts = np.unique(samples, axis=0, return_counts=True)
    chances = pmf(rows)
    assert_counts([*counts, 0], [*chances, max(1 - chances.sum(), 0)])


def test_vectors_of_counts():
    p, colors = [0.1, 0.3, 0, 0.25, 0.35], [3, 0, 5, 2, 4]
    assert_rows(draw("mixed", "multinomial", 5, p), stats.multinomial(5, p).pmf)
    exact = stats.multivariate_hypergeom(colors, 6)
    assert_rows(draw("mixed", "multivariate_hypergeometric", colors, 6), exact.pmf)
    counts = draw("mixed", "multinomial", 10**12, p)
    assert stats.kstest(counts[:, 3], limit(0.25e12, 0.25 * 0.75e12).cdf).pvalue > LEVEL


def test_weighted_choice():
    p = np.array([0.5, 0, 0.3, 0.15, 0.05])
    assert_counts(np.bincount(default_rng(0).choice(5, COUNT, p=p).numpy()), p)
    # Over millions of items a float32 running sum would skip many, and favour the rest.
    p = np.tile(np.float32([1, 2, 0, 5]), 2**19) / np.float32(2**22)
    chosen = default_rng(0).choice(p.size, COUNT, p=vkt.asarray(p)).numpy()
    assert_counts(np.bincount(chosen % 4 + 4 * (chosen >> 19)), np.tile([1, 2, 0, 5], 4) / 32)


def test_weighted_choice_without_replacement_is_sequential():
    p, rng = np.array([0.5, 0, 0.3, 0.15, 0.05]), default_rng(0)
    pairs = vkt.stack([rng.choice(5, 2, False, p) for _ in range(600)]).numpy()
    assert_rows(pairs, lambda rows: p[rows].prod(1) / (1 - p[rows[:, 0]]))


def test_each_order_of_a_few_items_is_as_likely():
    orders = default_rng(0).permuted(vkt.broadcast_to(vkt.arange(4), (COUNT, 4)), axis=1).numpy()
    assert {*map(tuple, orders.tolist())} == {*itertools.permutations(range(4))}
    assert_rows(orders, lambda rows: np.full(len(rows), 1 / 24))


@pytest.mark.parametrize("count", [4097, 2**16, 10**6 + 3, 2**63 - 1])
def test_a_long_permutation_has_no_pattern(count):
    rng = default_rng(0)
    rows = vkt.stack([rng.choice(count, 4000, replace=False) for _ in range(50)]).numpy()
    for digits in rows % 8, (rows / count * 8).astype(int):
        for lag in 1, 64, 128, 1024:  # neighbours in the rows and the columns of the table
            pairs = digits[:, lag:] * 8 + digits[:, :-lag]
            assert_counts(np.bincount(pairs.ravel()), np.full(64, 1 / 64), lag)
    steps = np.diff(rows) % count / count
    assert stats.kstest(steps.ravel(), "uniform").pvalue > LEVEL


@pytest.mark.parametrize("method", ["svd", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = np.float32([1, -2, 30]), np.float32([[4, 1, -1], [1, 1, 0.5], [-1, 0.5, 9]])
    samples = default_rng(0).multivariate_normal(mean, cov, COUNT, method=method).numpy()
    white = np.linalg.solve(np.linalg.cholesky(cov), (samples - mean).T)
    for line in (*white, white.sum(0) / math.sqrt(3)):
        assert stats.kstest(line, "norm").pvalue > LEVEL
    assert stats.kstest((white**2).sum(0), stats.chi2(3).cdf).pvalue > LEVEL
