"""The solvers, factorisations, norms and products of `linalg`."""

# Diagonally dominant, and of a dtype that NumPy's linalg takes.
_SQUARE = "(a[..., : a.shape[1]] + 16 * eye(a.shape[1], dtype=float32))"

_CALLS = {
    **dict.fromkeys(("cholesky", "det", "inv", "qr", "slogdet"), f"({_SQUARE})"),
    **dict.fromkeys(("diagonal", "matrix_norm", "matrix_transpose", "norm", "trace"), "(a)"),
    "cross": "(a[..., :3], b[..., 2:])",
    "matmul": "(a, b[0].T)",
    "matrix_power": "(a[..., : a.shape[1]], 3)",
    "multi_dot": "([a[0], b[0].T, a[1]])",
    "outer": "(a[0, 0], b[0, :, 0])",
    "solve": f"({_SQUARE}, b * ones(1, float32))",
    "tensordot": "(a, b, axes=([0, 2], [0, 2]))",
    "tensorinv": f"({_SQUARE}[:1], 2)",
    "tensorsolve": f"({_SQUARE}[0], b[0, :, 0] * ones(1, float32))",
    "vecdot": "(a, b)",
    "vector_norm": "(a, axis=(0, 2), ord=1)",
}
CALLS = {f"linalg.{name}": f"linalg.{name}{arguments}" for name, arguments in _CALLS.items()}
CHECKING = {f"linalg.{name}" for name in ("cholesky", "inv", "solve", "tensorinv", "tensorsolve")}
