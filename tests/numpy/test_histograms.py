"""`bincount`, `digitize` and the histograms."""

import numpy as np
import pytest
from expressions import both, evaluated, sampled
from helpers import FULL_SWEEP, assert_same, confirm_absent, device_with
from operations import compare

import vkt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

HOSTS = {
    "x": np.array([0.5, -1, 4, 2, 2, 7, 0, 1], "f4"),
    "w": np.array([1, 2, 0.5, -1, 3, 1, 4, 8], "f4"),
    "s": np.array([np.nan, np.inf, -np.inf, 1, -0.0], "f4"),
    "k": np.array([2, 0, 2, 9, 2, 4, 3, 3], "i8"),
}


EXPRESSIONS = [
    "xp.bincount(k), xp.bincount(k, w, 12), xp.bincount(k, k, 2), xp.bincount(k > 2)",
    "xp.bincount(k[:0]), xp.bincount(k[:0], minlength=2)",
    "xp.digitize(x, [0, 2, 2, 4]), xp.digitize(x, [4, 2, 0], True), xp.digitize(s, [0, 1])",
    "xp.digitize(x, xp.sort(w)), xp.digitize(x, xp.sort(w)[::-1]), xp.digitize(x, [])",
    "xp.histogram(x, 4), xp.histogram(k, 3), xp.histogram(x[3:5], 2), xp.histogram(x[:0], 2)",
    "xp.histogram(s, 2, (0, 1)), xp.histogram(s, [-inf, 0, inf]), xp.histogram(x, [1, 2, 2])",
    "xp.histogram(x, xp.sort(w)), xp.histogram(x, 3, (w.min(), w.max()))",
    "xp.histogram(x, 4, weights=w), xp.histogram(x, [0, 1, 5], weights=k, density=True)",
    "xp.histogram(x.reshape(2, 4), 2, (1, 1), True), xp.histogram(x, range(3))",
    "xp.histogram2d(x, w, (4, 3)), xp.histogram2d(x, w, [0, 1, 5], density=True, weights=k)",
    "xp.histogram2d(x, w, ([0, 3, 9], 2), [None, (0, 8)], weights=w)",
    "xp.histogramdd(x, 2), xp.histogramdd([x, w, x], (2, 1, 4), density=True)",
]


@pytest.mark.parametrize("source", sampled(EXPRESSIONS))
def test_as_in_numpy(source):
    compare(*both(source, HOSTS))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("xp.bincount(x)", TypeError),
        ("xp.bincount(-k)", ValueError),
        ("xp.bincount(k[None])", ValueError),
        ("xp.bincount(k, s)", ValueError),
        ("xp.bincount(k, minlength=-1)", ValueError),
        ("xp.digitize(x, [0, 2, 1])", ValueError),
        ("xp.digitize(x, w).tolist()", ValueError),
        ("xp.digitize(x * 1j, [0])", TypeError),
        ("xp.histogram(s)", ValueError),
        ("xp.histogram(x, 0)", ValueError),
        ("xp.histogram(x, 2.5)", TypeError),
        ("xp.histogram(x, 2, (1, 0))", ValueError),
        ("xp.histogram(x, 2, (0, inf))", ValueError),
        ("xp.histogram(x, [1, 0])", ValueError),
        ("xp.histogram(x, w)[0].tolist()", ValueError),
        ("xp.histogram(x, 'best')", ValueError),
        ("xp.histogram(x, 'auto', weights=w)", TypeError),
        ("xp.histogram(x, weights=s)", ValueError),
        ("xp.histogram2d(x, s)", ValueError),
        ("xp.histogramdd([x, w], [2])", ValueError),
    ],
)
def test_bad_input(source, error):
    for xp in np, vkt:
        with pytest.raises(error):
            evaluated(source, HOSTS, xp)


def test_tens_of_thousands_of_bins():
    counts = np.bincount(vkt.arange(140002, dtype="i4") % 70001)
    assert (counts.size, counts.min().item(), counts.max().item()) == (70001, 2, 2)


@pytest.mark.parametrize("size", [1, 7])
def test_many_values_in_few_bins(rng, size):
    host = rng.integers(size, size=100_001)
    assert_same(vkt.bincount(vkt.asarray(host)), np.bincount(host))


@pytest.mark.numpy2("edges in the data's precision")
@pytest.mark.parametrize("limits", [None, (-0.7, 2.3)])
@pytest.mark.parametrize("tag", [None, *["minimum"] * FULL_SWEEP])
def test_values_on_and_next_to_edges(limits, tag):
    edges = np.linspace(-0.7, 2.3, 31)
    near = edges.astype("f4")
    host = np.r_[near, np.nextafter(near, 9)[:-1], np.nextafter(near, -9)[1:]]
    x = vkt.asarray(host, device=device_with(tag))
    for ours, theirs in zip(*(np.histogram(v, 30, limits) for v in (x, host)), strict=True):
        assert_same(ours, theirs)
    assert_same(vkt.histogram(x, edges.tolist())[0], np.histogram(host, edges)[0])
    compare(vkt.histogramdd(x, 30, [limits])[0], np.histogramdd(host, 30, [limits])[0])


def test_integers_on_edges_that_float32_would_round():
    for host, bins in (np.arange(30), 87), (2**40 + np.arange(99), 7):
        assert_same(vkt.histogram(vkt.asarray(host), bins)[0], np.histogram(host, bins)[0])


@pytest.mark.numpy2("its bounds on the width of a bin")
@pytest.mark.parametrize(
    "rule", sampled(["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"])
)
def test_rules_for_the_number_of_bins(rng, rule):
    floats = rng.gamma(2, size=400).astype("f4")
    for host, limits in (floats, None), (floats, (1, 3)), (floats[:1], None), (HOSTS["k"], None):
        compare(vkt.histogram(vkt.asarray(host), rule, limits), np.histogram(host, rule, limits))


def test_given_bins_need_no_wait():
    x, w = vkt.asarray(HOSTS["x"]), vkt.asarray(HOSTS["w"])
    before = vkt.device().stats().bytes_downloaded
    vkt.histogram(x, 4, (0, 8), True, w), vkt.histogram(x, vkt.sort(w)), vkt.digitize(x, w[:2])
    assert vkt.device().stats().bytes_downloaded == before


def test_under_jit():
    def counted(xp, x, k):
        return xp.histogram(x, 4), xp.bincount(k, minlength=10), xp.bincount(k, x, 10)

    jitted = vkt.jit(lambda x, k: counted(vkt, x, k))
    k = vkt.asarray(HOSTS["k"])
    for host in HOSTS["x"], HOSTS["w"]:
        compare(jitted(vkt.asarray(host), k), counted(np, host, HOSTS["k"]))
    counts = vkt.jit(lambda k: vkt.bincount(k, minlength=3))(k)
    with pytest.raises(ValueError, match="minlength"):
        counts.tolist()


def test_double_mode_gives_numpys_dtypes():
    if not confirm_absent(vkt.device(), "f8"):
        source = "*xp.histogram(k, 7, density=True), xp.bincount(k, w), xp.histogramdd(k, 2)[0]"
        with vkt.precision("double"):
            for ours, theirs in zip(*both(f"[{source}]", HOSTS), strict=True):
                assert_same(ours, theirs)


def test_a_range_of_doubles_is_not_rounded_to_the_values_dtype():
    if not confirm_absent(vkt.device(), "f8"):
        counts, edges = vkt.histogram(vkt.ones(1), 1, vkt.asarray([1 + 2**-52, 2], "f8"))
        assert (counts.tolist(), edges.dtype) == ([0], vkt.float64)
