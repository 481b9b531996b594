"""Element-wise functions that are no ufuncs in NumPy, reductions, and histograms."""

UNARY = "angle fix i0 iscomplex isneginf isposinf isreal nan_to_num real_if_close sinc"
UNARY += " nanargmax nanargmin nancumprod nancumsum nanmean nanstd nanvar ptp"
EMATH = "sqrt log log2 log10 arccos arcsin arctanh"

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{f"emath.{name}": f"emath.{name}(a)" for name in EMATH.split()},
    "array_equiv": "array_equiv(a, b[:1])",
    "bitwise_count": "bitwise_count(a)",  # NumPy 1.26 has no such ufunc
    "bincount": "bincount(argmax(a, -1).ravel(), b[..., 0].ravel())",
    "digitize": "digitize(a, [0.5, 1, 2])",
    "histogram": "histogram(a, 4, (0, 2))",
    "histogram2d": "histogram2d(a.ravel(), b.ravel(), 2, [(0, 2), (1, 3)])",
    "histogram_bin_edges": "histogram_bin_edges(a, 4, (0, 2))",
    "histogramdd": "histogramdd(a.reshape(-1, 2), [[0, 1, 3], [1, 2]])",
    "emath.logn": "emath.logn(b * 4, a)",
    "emath.power": "emath.power(a, b)",
}

WAITING = {"array_equiv", "bincount"} | {name for name in CALLS if "emath" in name}
CHECKING = {"nanargmax", "nanargmin"}
