"""Square matrices on which eigenvalue and singular value algorithms are known to go wrong."""

import numpy as np


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def gaussian(rng, shape, dtype):
    real, imaginary = rng.standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def hard_matrices(rng, n, dtype):
    """A dictionary of them, by name."""
    wide, info = np.promote_types(dtype, "f8"), np.finfo(dtype)
    a, eye, k, eps = gaussian(rng, (n, n), wide), np.eye(n), np.arange(n), float(info.eps)
    q, p = np.linalg.qr(gaussian(rng, (2, n, n), wide))[0]
    grades, shift, huge = eps ** (k / n), np.eye(n, k=1), 1e30 if info.bits == 32 else 1e290
    companion = shift.T.copy()
    companion[0] = -np.poly(np.cos(k))[1:]
    valley = eps ** (2 - abs(4 * k / n - 2))
    matrices = {
        "random": a,
        "zero": 0 * a,
        "identity": eye,
        "ones": np.ones((n, n)),
        "rank one": np.outer(a[0], a[-1]),
        "half rank": a[:, : n // 2] @ q[: n // 2],
        "zero rows": a * (k % 2)[:, None],
        "huge": a * huge,
        "tiny": a / huge,
        "ill-conditioned": q * grades @ p,
        "ill-conditioned Hermitian": q * grades @ adjoint(q),
        "clustered": q * (1 + 3 * eps * k) @ adjoint(q),
        "two clusters": q * (-1.0) ** k @ adjoint(q),
        "nearly identity": eye + 4 * eps * a,
        "graded down": a * np.outer(grades, grades) ** 2,
        "graded up": a * np.outer(grades, grades)[::-1, ::-1] ** 2,
        "valley": np.diag(valley) + (shift + shift.T) * np.sqrt(np.outer(valley, valley)),
        "Hilbert": 1 / (1 + k + k[:, None]),
        "Wilkinson": np.diag(abs(k - n // 2)) + shift + shift.T,
        "Clement": shift * k + shift.T * (n - 1 - k),
        "Kahan": (eye - 0.3 * np.triu(np.ones((n, n)), 1)) * 0.95 ** k[:, None],
        "bidiagonal with zeros": np.diag(k % 3) + shift,
        "unitary": q,
        "cycle": np.roll(eye, 1, 0),
        "permutation": rng.permutation(eye),
        "exchange": eye[::-1],
        "skew": a - adjoint(a),
        "skew tridiagonal": shift - shift.T,
        "coupled swaps": eye[np.minimum(k ^ 1, n - 1)] + 1e-4 * np.roll(eye, 1, 0) * (k % 2),
        "Jordan": 2 * eye + shift,
        "lower nilpotent": shift.T,
        "hidden Jordan": q @ (eye + shift) @ adjoint(q),
        "hidden nilpotent blocks": q @ (shift * (k % 3 > 0)) @ adjoint(q),
        "companion": companion,
        "sparse": a * (rng.random((n, n)) < 2 / n),
    }
    return {name: matrix.astype(dtype) for name, matrix in matrices.items()}
