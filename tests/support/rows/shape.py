"""Rearranging, index tricks, indexing routines and products."""

UNARY = "atleast_3d diagflat diagonal trace"
BINARY = "append inner kron vdot"

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b)" for name in BINARY.split()},
    **{name: f"{name}([a, b])" for name in ("column_stack", "dstack", "row_stack")},
    **{name: f"{name}(a, [1])" for name in ("dsplit", "hsplit", "vsplit")},
    **{name: f"{name}(4, 1, 3)" for name in ("tril_indices", "triu_indices")},
    **{name: f"{name}(a[0], 1)" for name in ("tril_indices_from", "triu_indices_from")},
    "array_split": "array_split(a, 3, axis=-1)",
    "block": "block([[a, b], [b, a]])",
    "cross": "cross(a, b, axis=1)",
    "delete": "delete(a, [0, -2], axis=2)",
    "diag": "diag(a[0, 0], 1), diag(a[0], -1)",
    "diag_indices": "diag_indices(3)",
    "diag_indices_from": "diag_indices_from(a[0, :, :3])",
    "fill_diagonal": "fill_diagonal(a[0], b[0, 0]), a",
    "insert": "insert(a, [4, 1], b[..., :2], axis=2)",
    "mask_indices": "mask_indices(3, triu, 1)",
    "matvec": "matvec(a, b[:, 0])",
    "pad": "pad(a, ((0, 1), (2, 1), (1, 0)), 'symmetric')",
    "place": "place(a, a > b, b[0, 0]), a",
    "put": "put(a, argmax(b, -1), b[0, 0]), a",
    "put_along_axis": "put_along_axis(a, argsort(b, stable=True), b, -1), a",
    "putmask": "putmask(a, a > b, b[0, 0]), a",
    "resize": "resize(a, (7, 6))",
    "tri": "tri(3, 4, 1, dtype=a.dtype)",
    "trim_zeros": "trim_zeros(tril(a[0], -1).ravel())",
    "vecmat": "vecmat(b[..., 0], a)",
}

WAITING = {"mask_indices", "trim_zeros"}
NOT_DISPATCHED = {
    "diag_indices",
    "mask_indices",
    "row_stack",
    "tri",
    "tril_indices",
    "triu_indices",
}
