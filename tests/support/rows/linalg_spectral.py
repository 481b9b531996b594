"""The eigenvalues and singular values of `linalg`, and what follows from them.

Signs and orders that LAPACK does not promise are taken out. test_spectra.py tests the rest.
"""

# Of full rank, with values well apart, and of a dtype that NumPy's linalg takes.
_WIDE = "(a + 16 * eye(*a.shape[1:], dtype=float32) * arange(1, 6, dtype=float32))"
_SQUARE = f"{_WIDE}[..., : a.shape[1]]"

_CALLS = {
    "cond": f"linalg.cond({_WIDE})",
    "eig": f"[sort(abs(x)) for x in linalg.eig({_SQUARE})]",
    "eigh": f"[abs(x) for x in linalg.eigh({_SQUARE})]",
    "eigvals": f"sort(abs(linalg.eigvals({_SQUARE})))",
    "eigvalsh": f"linalg.eigvalsh({_SQUARE}, 'U')",
    "lstsq": f"linalg.lstsq({_WIDE}[0].T, b[0].T * ones(1, float32), None)",
    "matrix_rank": f"linalg.matrix_rank({_WIDE})",
    "pinv": f"linalg.pinv({_WIDE})",
    "svd": f"[abs(x) for x in linalg.svd({_WIDE}, False)]",
    "svdvals": f"linalg.svdvals({_WIDE})",
}
CALLS = {f"linalg.{name}": call for name, call in _CALLS.items()}
CHECKING = set(CALLS)
ULPS = dict.fromkeys(CALLS, 32)
