"""`where`, `initial`, `out` and `mean` in reductions, and the reductions that skip NaNs."""

import numpy as np
import pytest
from expressions import both, evaluated, sampled
from operations import compare

import vkt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

HOSTS = {
    "x": np.array([[0.5, -1, 4], [2, np.inf, -3]], "f4"),
    "n": np.array([[np.nan, 1, 4], [np.nan, np.nan, -3]], "f4"),
    "i": np.array([[12, -18, 28], [1, 100, -2]], "i8"),
    "m": np.array([True, False, True]),
}


EXPRESSIONS = [
    "x.sum(1, where=m), x.sum(where=False), x.sum(0, initial=2, where=[1, 0, 1])",
    "i.sum(initial=1.5), i.prod(1, keepdims=True, initial=i[0, 0], where=m), m.sum(where=m)",
    "x.max(0, initial=1, where=m), x[:0].max(0, initial=-inf), x[:, :0].min(0, initial=1)",
    "i.all(0, where=m), (i > 50).any(1, where=m)",
    "x.sum(1, where=m, out=i[:, 0]), i.mean(1, out=i[:, 1]), i",
    "x.mean(1, where=m), x.mean(0, where=m), i.mean(where=m), i.mean(0, 'i8')",
    "(-i).mean(1, 'i8')",
    "x.var(1, where=m), i.std(1, ddof=1, keepdims=True, where=m)",
    "(n * 1j + 1).var(where=n > 0)",
    "x[0].var(ddof=3), x[0].std(ddof=4), x[0, :1].var(ddof=1), x.var(1, ddof=2, where=m)",
    "xp.nansum(n, 1, initial=1, where=m), xp.nanprod(n, 0, initial=2)",
    "xp.nanmax(n, 0), xp.nanmin(n, 0, initial=0, where=m), xp.nanmax(i, 1, initial=50)",
    "xp.nanmean(n, 0), xp.nanmean(n, 1, keepdims=True, where=m), xp.nanmean(i)",
    "xp.nanvar(n, 0), xp.nanstd(n, 0, ddof=1), xp.nanvar(n, where=m), xp.nanstd(i, 1)",
    "xp.nanargmax(n, 1), xp.nanargmin(n, keepdims=True), xp.nancumsum(n, 1), xp.nancumprod(n)",
    "xp.ptp(i, 0), xp.ptp(n, 0, keepdims=True)",
]


@pytest.mark.parametrize("source", sampled(EXPRESSIONS))
def test_as_in_numpy(source):
    compare(*both(source, HOSTS))


@pytest.mark.numpy2("mean= in var")
def test_a_given_mean():
    compare(*both("xp.var(x, 1, mean=x[:, :1]), xp.nanstd(n, mean=x[0, 0], ddof=1)", HOSTS))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("x.max(where=m)", ValueError),
        ("x.sum(where=m[:2])", ValueError),
        ("x[0].sum(where=x > 0)", ValueError),
        ("x.sum(where=i)", TypeError),
        ("x.sum(initial=[1, 2])", ValueError),
        ("i.max(initial=-inf)", OverflowError),
        ("xp.nanargmax(n, 0)", ValueError),
        ("xp.nanmean(n, dtype='i4')", TypeError),
        ("xp.ptp(m)", TypeError),
    ],
)
def test_bad_input(source, error):
    for xp in np, vkt:
        with pytest.raises(error):
            evaluated(source, HOSTS, xp)


def test_half_floats_do_not_overflow_on_the_way():
    x = vkt.asarray([60000, np.nan, 59008] * 2, "f2")
    assert (vkt.nanmean(x).item(), vkt.nanstd(x).item()) == (59520, 496)
