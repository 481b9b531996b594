"""Helpers that do no arithmetic: conversions, text and questions about types."""

CALLS = {
    "array2string": "array2string(a, separator=',')",
    "array_repr": "array_repr(a[0, 0]).count('[')",
    "array_str": "array_str(a, precision=1)",
    "base_repr": "base_repr(argmax(a), 3)",
    "binary_repr": "binary_repr(argmax(a), 8)",
    "common_type": "dtype(common_type(a.astype(float32), b.astype(complex64))).name",
    "format_float_positional": "format_float_positional(a.real.astype(float32).max())",
    "format_float_scientific": "format_float_scientific(a.real.astype(float32).max(), 2)",
    "frombuffer": "frombuffer(bytes(range(16)), '<u2', 3, 2)",
    "fromiter": "fromiter(iter([1, 2, 3]), a.dtype)",
    "fromstring": "fromstring('1 2 3', int16, sep=' ')",
    "isscalar": "(isscalar(a[None]), isscalar(a.sum()))",
    "min_scalar_type": "min_scalar_type(a[None]).name",
    "promote_types": "promote_types(a.dtype, int8).name",
}
WAITING = {name for name in CALLS if name.startswith(("array", "format")) or name.endswith("repr")}
NOT_DISPATCHED = set(CALLS) - {"array2string", "array_repr", "array_str", "common_type"}
