"""Element-wise functions that are no ufuncs in NumPy, reductions, and histograms."""

UNARY = "angle fix i0 iscomplex isneginf isposinf isreal nan_to_num real_if_close sinc"
EMATH = "sqrt log log2 log10 arccos arcsin arctanh"

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{f"emath.{name}": f"emath.{name}(a)" for name in EMATH.split()},
    "array_equiv": "array_equiv(a, b[:1])",
    "bitwise_count": "bitwise_count(a)",  # NumPy 1.26 has no such ufunc
    "emath.logn": "emath.logn(b * 4, a)",
    "emath.power": "emath.power(a, b)",
}

WAITING = {"array_equiv"} | {name for name in CALLS if "emath" in name}
