"""One call of every function of the namespace."""

UNARY = """
    abs absolute acos acosh all amax amin any arccos arccosh arcsin arcsinh arctan arctanh argmax
    argmin argwhere array asarray asin asinh atan atanh bitwise_invert ceil conj conjugate copy cos
    cosh count_nonzero cumprod cumsum diff exp expm1 flip floor imag invert isfinite isinf isnan log
    log10 log1p log2 logical_not matrix_transpose max mean min negative nonzero ones_like positive
    prod ravel real reciprocal round sign signbit sin sinh sort sqrt square std sum tan tanh
    transpose tril triu trunc unique unique_all unique_counts unique_inverse unstack var zeros_like
"""
NEW = """
    around asanyarray ascontiguousarray atleast_1d atleast_2d iscomplexobj isrealobj nanmax nanmin
    nanprod nansum ndim shape size
"""
BINARY = """
    add allclose arctan2 array_equal atan2 bitwise_and bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor copysign divide equal floor_divide greater greater_equal hypot
    isclose isin left_shift less less_equal logaddexp logical_and logical_or logical_xor maximum
    minimum mod multiply nextafter not_equal outer pow power remainder right_shift shares_memory
    subtract true_divide vecdot
"""
# a and b have the shape (2, 3, 5).
CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b)" for name in BINARY.split()},
    **{name: f"{name}([a, b])" for name in ("concat", "concatenate", "hstack", "stack", "vstack")},
    **{name: f"{name}((2, 3), dtype=a.dtype)" for name in ("ones", "zeros")},
    **{name: f"{name}(a, b[0].T)" for name in ("dot", "matmul")},
    **{name: f"{name}(a, axis=1)" for name in ("cumulative_prod", "cumulative_sum")},
    **{name: f"{name}(a)" for name in NEW.split()},
    "copyto": "(copyto(a, b), a)",
    "divmod": "divmod(a, b)",
    "may_share_memory": "may_share_memory(a, b)",
    "ravel_multi_index": "ravel_multi_index((argmax(a, 0), argmax(b, 0)), (2, 2))",
    "unravel_index": "unravel_index(argmax(a, -1), (2, 3))",
    "arange": "arange(1, 9, 3, dtype=a.dtype)",
    "argsort": "argsort(a, axis=1, stable=True)",
    "astype": "astype(a, int16)",
    "broadcast_arrays": "broadcast_arrays(a[0], b[:, :1])",
    "broadcast_shapes": "broadcast_shapes(a.shape, (4, 1, 1, 1))",
    "broadcast_to": "broadcast_to(a, (2, *a.shape))",
    "can_cast": "can_cast(a.dtype, int32)",
    "clip": "clip(a, 1, b)",
    "empty": "empty((2, 3), dtype=a.dtype).shape",
    "empty_like": "empty_like(a).shape",
    "expand_dims": "expand_dims(a, axis=1)",
    "eye": "eye(3, 4, k=1, dtype=a.dtype)",
    "finfo": "1.0 * finfo(float32).bits",
    "from_dlpack": "from_dlpack(a)",
    "full": "full((2, 3), 7, dtype=a.dtype)",
    "full_like": "full_like(a, 7)",
    "identity": "identity(3, dtype=a.dtype)",
    "iinfo": "iinfo(int16).max",
    "isdtype": "isdtype(a.dtype, 'integral')",
    "linspace": "linspace(0, 8, 5, dtype=float32)",
    "meshgrid": "meshgrid(a[0, 0], b[0, :, 0])",
    "moveaxis": "moveaxis(a, 0, -1)",
    "permute_dims": "permute_dims(a, (1, 2, 0))",
    "repeat": "repeat(a, 2, axis=1)",
    "reshape": "reshape(a, (5, -1))",
    "result_type": "result_type(a, int16).itemsize",
    "rint": "rint(a / 2)",
    "roll": "roll(a, 2, axis=-1)",
    "searchsorted": "searchsorted(sort(a[0, 0]), b)",
    "split": "split(a, [1, 4], axis=2)",
    "squeeze": "squeeze(a[:1], axis=0)",
    "swapaxes": "swapaxes(a, 0, 2)",
    "take": "take(a, asarray([2, 0, -1]), axis=1)",
    "take_along_axis": "take_along_axis(a, argsort(b, stable=True), axis=-1)",
    "tensordot": "tensordot(a, b, axes=([0, 2], [0, 2]))",
    "tile": "tile(a, (2, 1))",
    "unique_values": "sort(unique_values(a))",
    "where": "where(a > b, a, b)",
}
