"""Rearranging, index tricks, indexing routines and products."""

UNARY = """
    asarray_chkfinite asfortranarray atleast_3d diagflat diagonal fliplr flipud isfortran
    rot90 trace
"""
BINARY = "append inner kron vdot"

CALLS = {
    **{name: f"{name}(a)" for name in UNARY.split()},
    **{name: f"{name}(a, b)" for name in BINARY.split()},
    **{name: f"{name}([a, b])" for name in ("column_stack", "dstack", "row_stack")},
    **{name: f"{name}(a, [1])" for name in ("dsplit", "hsplit", "vsplit")},
    **{name: f"{name}(4, 1, 3)" for name in ("tril_indices", "triu_indices")},
    **{name: f"{name}(a[0], 1)" for name in ("tril_indices_from", "triu_indices_from")},
    "apply_along_axis": "apply_along_axis(lambda v: v[::-2], 1, a)",
    "apply_over_axes": "apply_over_axes(max, a, (0, -1))",
    "array_split": "array_split(a, 3, axis=-1)",
    "block": "block([[a, b], [b, a]])",
    "choose": "choose(argmax(b, 0), [a, b[0]])",
    "compress": "compress(a[0, 0] > b[0, 0], a, axis=-1)",
    "cross": "cross(a, b, axis=1)",
    "delete": "delete(a, [0, -2], axis=2)",
    "diag": "diag(a[0, 0], 1), diag(a[0], -1)",
    "diag_indices": "diag_indices(3)",
    "diag_indices_from": "diag_indices_from(a[0, :, :3])",
    "einsum": "einsum('bij,bkj->bki', a, b)",
    "einsum_path": "einsum_path('ij,jk,k', a[0], b[0].T, b[0, :, 0], optimize='optimal')[0]",
    "fill_diagonal": "fill_diagonal(a[0], b[0, 0]), a",
    "fromfunction": "fromfunction(lambda i, j: i * 3 + j, (2, 3), dtype=a.dtype)",
    "geomspace": "geomspace(a[0].astype(float32), 8, 4)",
    "indices": "indices((2, 3), dtype=a.dtype)",
    "insert": "insert(a, [4, 1], b[..., :2], axis=2)",
    "ix_": "a[ix_(argmax(b[..., 0], 0), [2, 0])]",
    "logspace": "logspace(a[0].astype(float32), 2, 3, base=2)",
    "mask_indices": "mask_indices(3, triu, 1)",
    "matvec": "matvec(a, b[:, 0])",
    "packbits": "packbits(a > b, axis=-1)",
    "pad": "pad(a, ((0, 1), (2, 1), (1, 0)), 'symmetric')",
    "piecewise": "piecewise(a, [a > b, a == b], [1, 2, 3])",
    "place": "place(a, a > b, b[0, 0]), a",
    "put": "put(a, argmax(b, -1), b[0, 0]), a",
    "put_along_axis": "put_along_axis(a, argsort(b, stable=True), b, -1), a",
    "putmask": "putmask(a, a > b, b[0, 0]), a",
    "require": "require(a, requirements='F')",
    "resize": "resize(a, (7, 6))",
    "rollaxis": "rollaxis(a, 2, 1)",
    "select": "select([a > b, a == b], [a, b], b[0, 0, 0])",
    "tri": "tri(3, 4, 1, dtype=a.dtype)",
    "trim_zeros": "trim_zeros(tril(a[0], -1).ravel())",
    "unpackbits": "unpackbits(a.real.astype(uint8), axis=1)",
    "vecmat": "vecmat(b[..., 0], a)",
}

WAITING = {"compress", "mask_indices", "trim_zeros"}
CHECKING = {"asarray_chkfinite", "geomspace"}
NOT_DISPATCHED = {"asarray_chkfinite", "diag_indices", "indices", "isfortran", "mask_indices"}
NOT_DISPATCHED |= {"row_stack", "tril_indices", "triu_indices"}
