"""Each distribution, with the parameters that NumPy refuses for it.

As there, a NaN passes where the result is a float, which is then NaN.
"""

from __future__ import annotations

from .._primitives.random import distributions
from .requests import Family, Rule

# A Poisson variate of this mean is ten standard deviations short of overflowing int64.
_LARGEST_MEAN = 2.0**63 - 10 * 2**31.5


def _positive(name: str) -> Rule:
    return Rule(name, lambda x: x <= 0, f"{name} <= 0")


def _not_negative(name: str) -> Rule:
    return Rule(name, lambda x: x < 0, f"{name} < 0")


_SCALE, _NONC, _DF = _not_negative("scale"), _not_negative("nonc"), _positive("df")
_DFS = _positive("dfnum"), _positive("dfden")
_POSSIBLE = Rule("p", lambda p: ~((p > 0) & (p <= 1)), "p <= 0, p > 1 or p is NaN")

beta = Family(distributions.beta, _positive("a"), _positive("b"))
chisquare = Family(distributions.chisquare, _DF)
exponential = Family(distributions.exponential, _SCALE)
f = Family(distributions.f, *_DFS)
gamma = Family(distributions.gamma, _not_negative("shape"), _SCALE)
gumbel = Family(distributions.gumbel, _SCALE)
laplace = Family(distributions.laplace, _SCALE)
logistic = Family(distributions.logistic, _SCALE)
lognormal = Family(distributions.lognormal, _not_negative("sigma"))
noncentral_chisquare = Family(distributions.noncentral_chisquare, _DF, _NONC)
noncentral_f = Family(distributions.noncentral_f, *_DFS, _NONC)
pareto = Family(distributions.pareto, _positive("a"))
power = Family(distributions.power, _positive("a"))
rayleigh = Family(distributions.rayleigh, _SCALE)
standard_cauchy = Family(distributions.standard_cauchy)
standard_t = Family(distributions.standard_t, _DF)
triangular = Family(
    distributions.triangular,
    Rule("left mode", lambda left, mode: left > mode, "left > mode"),
    Rule("mode right", lambda mode, right: mode > right, "mode > right"),
    Rule("left right", lambda left, right: left == right, "left == right"),
)
vonmises = Family(distributions.vonmises, _not_negative("kappa"))
wald = Family(distributions.wald, _positive("mean"), _positive("scale"))
weibull = Family(distributions.weibull, _not_negative("a"))

binomial = Family(
    distributions.binomial,
    Rule("p", lambda p: ~((p >= 0) & (p <= 1)), "p < 0, p > 1 or p is NaN"),
    _not_negative("n"),
)
geometric = Family(distributions.geometric, _POSSIBLE)
hypergeometric = Family(
    distributions.hypergeometric,
    *map(_not_negative, ("ngood", "nbad", "nsample")),
    Rule("ngood nbad nsample", lambda good, bad, n: n - good > bad, "ngood + nbad < nsample"),
)
logseries = Family(
    distributions.logseries, Rule("p", lambda p: ~((p >= 0) & (p < 1)), "p < 0, p >= 1 or p is NaN")
)
negative_binomial = Family(
    distributions.negative_binomial,
    Rule("n", lambda n: ~(n > 0), "n <= 0 or n is NaN"),
    _POSSIBLE,
    Rule(
        "n p",
        lambda n, p: (1 - p) * (n + 10 * n**0.5) > _LARGEST_MEAN * p,
        "n too large or p too small for the result to fit int64",
    ),
)
poisson = Family(
    distributions.poisson,
    Rule("lam", lambda lam: ~(lam >= 0), "lam < 0 or lam is NaN"),
    Rule("lam", lambda lam: lam > _LARGEST_MEAN, "lam value too large for the result to fit int64"),
)
zipf = Family(distributions.zipf, Rule("a", lambda a: ~(a > 1), "a <= 1 or a is NaN"))

# Parts of other methods, which check the rest themselves.
gamma_parts = Family(distributions.gamma_parts, _not_negative("alpha"))
binomial_split = Family(distributions.binomial_by_odds)
hypergeometric_split = Family(distributions.hypergeometric)
arrivals = Family(distributions.arrival)
