"""The functions of the Array API standard, and their closest kin."""

UNARY = """
    all amax amin any argmax argmin argwhere around array asanyarray asarray ascontiguousarray
    atleast_1d atleast_2d copy count_nonzero cumprod cumsum diff flip imag iscomplexobj isrealobj
    matrix_transpose max mean min nanmax nanmin nanprod nansum ndim nonzero ones_like prod ravel
    real round shape size sort std sum transpose tril triu unique unique_all unique_counts
    unique_inverse unstack var zeros_like
"""
BINARY = "allclose array_equal isclose isin may_share_memory outer shares_memory vecdot"

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b)" for name in BINARY.split()},
    **{name: f"{name}([a, b])" for name in ("concat", "concatenate", "hstack", "stack", "vstack")},
    **{name: f"{name}((2, 3), dtype=a.dtype)" for name in ("ones", "zeros")},
    **{name: f"{name}(a, b[0].T)" for name in ("dot", "matmul")},
    **{name: f"{name}(a, axis=1)" for name in ("cumulative_prod", "cumulative_sum")},
    "arange": "arange(1, 9, 3, dtype=a.dtype)",
    "argsort": "argsort(a, axis=1, kind='stable')",
    "astype": "astype(a, int16)",
    "broadcast_arrays": "broadcast_arrays(a[0], b[:, :1])",
    "broadcast_shapes": "broadcast_shapes(a.shape, (4, 1, 1, 1))",
    "broadcast_to": "broadcast_to(a, (2, *a.shape))",
    "can_cast": "can_cast(a.dtype, int32)",
    "clip": "clip(a, 1, b)",
    "copyto": "(copyto(a, b), a)",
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
    "ravel_multi_index": "ravel_multi_index((argmax(a, 0), argmax(b, 0)), (2, 2))",
    "repeat": "repeat(a, 2, axis=1)",
    "reshape": "reshape(a, (5, -1))",
    "result_type": "result_type(a, int16).itemsize",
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
    "unravel_index": "unravel_index(argmax(a, -1), (2, 3))",
    "where": "where(a > b, a, b)",
}

WAITING = {"allclose", "argwhere", "array_equal", "nonzero"} | {n for n in CALLS if "unique" in n}
NOT_DISPATCHED = {"from_dlpack", "linspace"}
