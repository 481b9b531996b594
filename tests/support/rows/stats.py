"""Order statistics, sets, sampled functions, windows and polynomials."""

UNARY = "ediff1d flatnonzero lexsort median nanmedian sort_complex trapezoid"
SETS = ["intersect1d", "setdiff1d", "setxor1d", "union1d"]
WINDOWS = ["bartlett", "blackman", "hamming", "hanning"]

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b[..., :1])" for name in SETS},
    **{name: f"{name}(a, 0.3)" for name in ("quantile", "nanquantile")},
    **{name: f"{name}(a, 30.0, axis=-1)" for name in ("percentile", "nanpercentile")},
    **{name: f"{name}(a[0, 0], b[0, :, 0], 'same')" for name in ("convolve", "correlate")},
    "argpartition": "take_along_axis(a, argpartition(a, 2), -1)[..., 2]",
    "average": "average(a, axis=1)",
    "corrcoef": "corrcoef(a[0] + arange(5, dtype=float32), b[1] - arange(5, dtype=float32))",
    "cov": "cov(a[0], b[1])",
    "extract": "extract(a > b, a)",
    "gradient": "gradient(a, 0.5, axis=(0, 2))",
    "interp": "interp(a, [0, 1, 4], b[0, :, 0])",
    "partition": "partition(a, 2)[..., 2]",
    "unwrap": "unwrap(a.real * 1.0, period=0.75)",
    **{name: f"{name}(7)" for name in WINDOWS},
    **{name: f"{name}(a[0, 0], b[0, :, 0])" for name in ("polyadd", "polysub", "polymul")},
    **{name: f"{name}(a[0, 0], 2)" for name in ("polyder", "polyint", "vander")},
    "kaiser": "kaiser(7, 2.5)",
    "poly": "poly(a[0, 0])",
    "polydiv": "polydiv(a[0, 0], [1, 0, -1])",
    "polyfit": "polyfit(arange(-2.0, 3.0), a[0].T, 1)",
    "polyval": "polyval(a[0, 0], b)",
    "roots": "sort(abs(roots(a[0, 0, :2] + ones(2, float32))))",
    # NumPy 2.4 removed these two.
    "in1d": "in1d(a, b) if 'in1d' in globals() else isin(a, b).ravel()",
    "trapz": "(trapz if 'trapz' in globals() else trapezoid)(a, dx=0.5)",
}

WAITING = {*SETS, "extract", "flatnonzero", "polydiv", "polyfit", "polymul", "roots"}
NOT_DISPATCHED = {*WINDOWS, "kaiser"}
ULPS = {"polyfit": 20}
