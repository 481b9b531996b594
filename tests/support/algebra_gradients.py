"""Products, transforms and decompositions, written once for vkt, NumPy and PyTorch.

Each function's results are unique: none depends on a sign, a phase or an order that is arbitrary.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import vkt


class Case(NamedTuple):
    name: str
    function: Callable
    shapes: tuple
    kinds: str = "fc"  # of the dtypes that it takes

    def __str__(self):
        return self.name

    def arguments(self, kind, seed=0):
        """Return arrays in double precision. Matrices have singular values well apart."""
        rng = np.random.default_rng(seed)
        return [_conditioned(noise(rng, shape, kind)) for shape in self.shapes]

    def loss(self, xp, *arguments):
        """Every result counts, with weights, and even a linear function has second derivatives."""
        results, rng, total = self.function(xp, *arguments), np.random.default_rng(1), 0
        for y in results if isinstance(results, tuple) else (results,):
            kind = "c" if "complex" in str(y.dtype) else "f"
            weights = like(xp, noise(rng, tuple(y.shape), kind), y)
            total = total + (weights * y * (y + 2)).real.sum()
        return total

    def gradients(self, arguments):
        return _ascent(lambda xs: self.loss(vkt, *xs), arguments)

    def hessian_times(self, arguments, directions):
        return _ascent(lambda xs: inner(self.gradients(xs), directions), arguments)


def _ascent(function, arguments):
    """The direction of steepest ascent is the conjugate of vkt's gradient, and is PyTorch's."""
    found = vkt.grad(function)(list(arguments))
    return [each.conj() if each.dtype.kind == "c" else each for each in found]


def noise(rng, shape, kind):
    real = rng.standard_normal(shape)
    return np.asarray(real + 1j * rng.standard_normal(shape) if kind == "c" else real)


def like(xp, array, other):
    return xp.asarray(array, dtype=other.dtype)


def inner(xs, ys):
    return sum((x.conj() * y).real.sum() for x, y in zip(xs, ys, strict=True))


def _conditioned(a):
    if a.ndim < 2 or not a.size:
        return a
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    return (u * np.geomspace(1.5, 1 / 1.5, s.shape[-1])) @ vh


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def positive(a):
    return a @ adjoint(a)


def _cholesky_upper(xp, a):
    if xp is np:  # before NumPy 2, it has no `upper`
        return adjoint(np.linalg.cholesky(positive(a)))
    return xp.linalg.cholesky(positive(a), upper=True)


def _eigh(xp, a, triangle):
    w, v = xp.linalg.eigh(positive(a), triangle)
    return w, v[..., :1] @ adjoint(v[..., :1]), abs(v) ** 2


def _svd(xp, a, full):
    u, s, vh = xp.linalg.svd(a, full)
    count = s.shape[-1]
    return s, u[..., :1] @ vh[..., :1, :], u[..., :count] @ vh[..., :count, :], abs(u[..., 1]) ** 2


def _svdvals(xp, a):
    return np.linalg.svd(a, compute_uv=False) if xp is np else xp.linalg.svdvals(a)


def _eig(xp, a):
    w, v = xp.linalg.eig(a)
    weights = abs(w[..., None, :]) ** 2
    return (w**3).sum(-1).real, (v * weights) @ adjoint(v) + 0j


def _qr_r(xp, a):
    return xp.linalg.qr(a, "r") if xp in (np, vkt) else xp.linalg.qr(a)[1]


def _lstsq(xp, a, b):
    return xp.linalg.lstsq(a, b, None)[0]


def _vecdot(xp, a, b):
    return (a.conj() * b).sum(-1) if xp is np else xp.linalg.vecdot(a, b)


def _norm(order, axis=None):
    return lambda xp, a: xp.linalg.norm(a, order, axis)


def _transform(name, *options):
    return lambda xp, x: getattr(xp.fft, name)(x, *options)


def _matmul(xp, a, b):
    return a @ b


def _solve(xp, a, b):
    return xp.linalg.solve(a, b)


def _mixed(xp, a, b):
    return (a if xp in (np, vkt) else a + 0j) @ b


PRODUCTS = [
    Case("matmul", _matmul, ((9, 5), (5, 8))),
    Case("shared_weight", _matmul, ((2, 3, 9), (9, 8))),
    Case("shared_left", _matmul, ((9, 4), (2, 4, 8))),
    Case("broadcast", _matmul, ((2, 1, 3, 4), (3, 4, 2))),
    Case("transposed", lambda xp, a, b: a.T @ b.T, ((4, 3), (2, 4))),
    Case("matvec", _matmul, ((2, 3, 4), (4,))),
    Case("vecmat", _matmul, ((4,), (2, 4, 3))),
    Case("vectors", _matmul, ((4,), (4,))),
    Case("ones", _matmul, ((1, 1), (1, 1))),
    Case("no_inner", _matmul, ((3, 0), (0, 2))),
    Case("no_batch", _matmul, ((0, 3, 4), (4, 2))),
    Case("gram", lambda xp, a: positive(a), ((3, 4),)),
    Case("real_by_complex", lambda xp, a, b: _mixed(xp, a.real, b), ((3, 4), (4, 2)), "c"),
    Case("vecdot", _vecdot, ((3, 1, 4), (2, 4))),
    Case("outer", lambda xp, a, b: xp.outer(a, b), ((3,), (4,))),
    Case("kron", lambda xp, a, b: xp.kron(a, b), ((2, 3), (3, 2))),
    Case("tensordot", lambda xp, *x: xp.tensordot(*x, ([0, 2], [1, 0])), ((2, 3, 4), (4, 2, 5))),
    Case("einsum", lambda xp, *x: xp.einsum("bij,jk,bk->ib", *x), ((2, 3, 4), (4, 5), (2, 5))),
    Case("einsum_diagonal", lambda xp, *x: xp.einsum("iij,jk->i", *x), ((3, 3, 2), (2, 4))),
    Case("matrix_power", lambda xp, a: xp.linalg.matrix_power(a, -3), ((3, 3),)),
]


_KINDS = {"fft": "fc", "ifft": "fc", "rfft": "f", "ihfft": "f", "irfft": "fc", "hfft": "fc"}
TRANSFORMS = [
    *(
        Case(f"{name}_{n}_{axis}_{norm}", _transform(name, n, axis, norm), ((5, 6),), kinds)
        for name, kinds in _KINDS.items()
        for n, axis, norm in [
            (None, 0, None),
            (None, 1, "ortho"),
            (1, 0, None),
            (2, 1, None),
            (3, 1, "forward"),
            (4, 0, "ortho"),
            (14, 1, "forward"),
            (17, 0, None),
        ]
    ),
    Case("fftn", _transform("fftn", (3, 4), (2, 0), "ortho"), ((3, 2, 4),)),
    Case("ifft2", _transform("ifft2"), ((2, 3, 4),)),
    Case("rfftn", _transform("rfftn", (4, 5), (0, 2)), ((3, 2, 4),), "f"),
    Case("irfft2", _transform("irfft2", (3, 5)), ((2, 4, 4),)),
]

DECOMPOSITIONS = [
    Case("solve", _solve, ((2, 3, 3), (2, 3, 2))),
    Case("solve_vector", _solve, ((8, 8), (8,))),
    Case("solve_broadcast", _solve, ((2, 1, 8, 8), (1, 3, 8, 2))),
    Case("inv", lambda xp, a: xp.linalg.inv(a), ((2, 3, 3),)),
    Case("inv_8", lambda xp, a: xp.linalg.inv(a), ((8, 8),)),
    *(Case(f"det_{n}", lambda xp, a: xp.linalg.det(a), ((2, n, n),)) for n in (1, 2, 3, 9)),
    Case("slogdet", lambda xp, a: tuple(xp.linalg.slogdet(a)), ((2, 3, 3),)),
    Case("cholesky", lambda xp, a: xp.linalg.cholesky(positive(a)), ((2, 3, 3),)),
    Case("cholesky_upper", _cholesky_upper, ((4, 4),)),
    Case("cholesky_blocked", lambda xp, a: xp.linalg.cholesky(positive(a)), ((140, 140),)),
    Case("det_blocked", lambda xp, a: xp.linalg.det(a), ((140, 140),)),
    Case("qr_tall_panel", lambda xp, a: tuple(xp.linalg.qr(a)), ((700, 3),)),
    Case("eigh", lambda xp, a: _eigh(xp, a, "L"), ((2, 3, 3),)),
    Case("eigh_upper", lambda xp, a: _eigh(xp, a, "U"), ((4, 4),)),
    Case("eigvalsh", lambda xp, a: xp.linalg.eigvalsh(positive(a), "U"), ((2, 3, 3),)),
    Case("svd", lambda xp, a: _svd(xp, a, True), ((2, 3, 3),)),
    *(
        Case(f"svd_{m}x{n}_{full}", lambda xp, a, full=full: _svd(xp, a, full), ((2, m, n),))
        for m, n in [(5, 3), (3, 5)]
        for full in (False, True)
    ),
    Case("svdvals", _svdvals, ((2, 3, 5),)),
    *(
        Case(f"qr_{m}x{n}", lambda xp, a: tuple(xp.linalg.qr(a)), ((2, m, n),))
        for m, n in [(3, 3), (5, 3), (3, 5)]
    ),
    Case("qr_r", _qr_r, ((5, 3),)),
    Case("pinv_tall", lambda xp, a: xp.linalg.pinv(a), ((2, 5, 3),)),
    Case("pinv_wide", lambda xp, a: xp.linalg.pinv(a), ((3, 5),)),
    Case("pinv_low_rank", lambda xp, a, b: xp.linalg.pinv(a @ b, 1e-3), ((5, 2), (2, 4))),
    Case("pinv_hermitian", lambda xp, a: xp.linalg.pinv(positive(a), 1e-3, True), ((4, 2),)),
    Case("lstsq", _lstsq, ((5, 3), (5, 2))),
    Case("lstsq_wide", _lstsq, ((3, 5), (3,))),
    Case("eig", _eig, ((2, 3, 3),)),
    Case("eigvals", lambda xp, a: (abs(xp.linalg.eigvals(a)) ** 3).sum(-1), ((4, 4),)),
    Case("cond", lambda xp, a: xp.linalg.cond(a), ((3, 3),)),
    *(Case(f"norm_{p}", _norm(p, 0), ((3, 4),)) for p in (None, 1, 3, 0.5, -2, np.inf, -np.inf)),
    *(Case(f"matrix_norm_{p}", _norm(p), ((3, 4),)) for p in ("fro", "nuc", 1, 2, -2, np.inf)),
]


def _null_space(xp, a):
    rows = xp.linalg.svd(a)[2][..., a.shape[-2] :, :]
    return adjoint(rows) @ rows


def _complement(xp, a):
    q, r = xp.linalg.qr(a, "complete")
    return q[..., : a.shape[-1]], positive(q[..., a.shape[-1] :]), r


def _hermitian_svd(xp, a):
    u, s, vh = xp.linalg.svd(a + adjoint(a), hermitian=True)
    return s, u[..., :1] @ vh[..., :1, :]


BEYOND_PYTORCH = [
    Case("null_vector", _null_space, ((3, 4),)),
    Case("null_space", _null_space, ((2, 3, 5),)),
    Case("qr_complete", _complement, ((2, 5, 3),)),
    Case("svd_hermitian", _hermitian_svd, ((3, 3),)),
    Case("lstsq_all", lambda xp, a, b: xp.linalg.lstsq(a, b, None)[1::2], ((5, 3), (5, 2))),
    Case("cond_1", lambda xp, a: xp.linalg.cond(a, 1), ((3, 3),)),
    Case("dot", lambda xp, a, b: xp.dot(a, b), ((2, 3, 4), (3, 4, 2))),
    Case("dot_0d", lambda xp, a, b: xp.dot(a, b), ((), (3, 4))),
    Case("tensorsolve", lambda xp, *x: xp.linalg.tensorsolve(*x), ((4, 2, 2), (4,))),
]
