"""Distributions of vectors."""

from __future__ import annotations

from typing import Any, Literal

from .._errors import warn
from .._layout.geometry import Sizes, SizesLike, as_sizes
from .._numpy.arguments import Value, as_floats, as_tensors, cast, raise_if
from .._numpy.data_types import finfo
from .._numpy.exponents import exp, sqrt
from .._numpy.joining import concatenate, stack
from .._numpy.manipulation import broadcast_to
from .._numpy.prototypes import zeros_like
from .._numpy.searching import where
from .._promotion import floating
from .._tensor.tensor import vTensor
from .._tracing import tracer
from . import requests, rules
from .requests import Family, read_counts, read_parameter, refuse, result_sizes
from .sampler import Drawn, Sampler
from .weights import CERTAIN, as_weights, read_probabilities

_NOT_COVARIANCE = "covariance is not symmetric positive-semidefinite."


class Multivariate(Sampler[Drawn]):
    def dirichlet(self, alpha: Value, size: SizesLike | None = None) -> vTensor:
        """Return vectors that sum to 1, from the Dirichlet distribution.

        Args:
            alpha: A vector of concentrations, none negative. Where one is 0, so is the sample.
            size: The shape of the stack of vectors.

        Returns:
            Floats of shape `(*size, len(alpha))`. Their last bits may differ between devices.

        Examples:
            >>> vkt.random.default_rng(1).dirichlet([10, 5, 3]).round(2)
            vTensor([0.49, 0.34, 0.17], dtype=float32)
        """
        given, _ = read_parameter("dirichlet", alpha)
        if len(shape := given.shape) != 1:
            raise ValueError(f"dirichlet: alpha must be a vector, and has shape {shape}")
        parts = self._sample(rules.gamma_parts, (*_stack(size), *shape), alpha)
        if not parts.size:
            return parts.real.copy()
        # Gamma variates, each scaled by the vector's greatest factor, so that not all underflow.
        gammas = parts.real * exp(parts.imag.min(-1, keepdims=True) - parts.imag)
        is_drawn = (given != 0).any()  # else all are 0
        return where(is_drawn, gammas / gammas.sum(-1, keepdims=True), 0)

    def multinomial(self, n: Value, pvals: Value, size: SizesLike | None = None) -> vTensor:
        """Return how often each outcome comes up in `n` trials.

        Args:
            n: The number of trials. It broadcasts with the other axes of `pvals`.
            pvals: The outcomes' probabilities, along the last axis. The last takes what is left.
            size: The shape of the stack of vectors.

        Returns:
            Counts as int64, of shape `(*size, pvals.shape[-1])`.

        Examples:
            >>> vkt.random.default_rng(1).multinomial(20, [1 / 6] * 6)
            vTensor([4, 3, 3, 3, 5, 2], dtype=int64)
        """
        n, (p, tolerance) = read_counts("multinomial", n), read_probabilities("multinomial", pvals)
        if not p.ndim or not p.shape[-1]:
            raise ValueError(f"multinomial: pvals needs a last axis with items, not {p.shape}")
        sizes = result_sizes("multinomial", size, n.shape, p.shape[:-1])
        refuse(~((p >= 0) & (p <= 1)), "multinomial: pvals < 0, pvals > 1 or pvals contains NaNs")
        refuse(p[..., :-1].sum(-1) > 1 + tolerance, "multinomial: sum(pvals[:-1]) > 1.0")
        refuse(n < 0, "multinomial: n < 0")
        n, weights = as_tensors([n, as_weights(p)])
        # A shortfall that is only rounding must not make an impossible last outcome possible.
        shortfall = CERTAIN - weights.sum(-1)
        weights[..., -1] += where(abs(shortfall) > int(tolerance * CERTAIN), shortfall, 0)
        return self._share_out(rules.binomial_split, n, weights.clip(0), sizes)

    def _share_out(self, split: Family, totals: vTensor, weights: vTensor, sizes: Sizes) -> vTensor:
        """Divide each total among a line of weights, by halves, so that the steps are few."""
        length, levels = weights.shape[-1], []
        while weights.shape[-1] > 1:
            if weights.shape[-1] % 2:
                weights = concatenate([weights, zeros_like(weights[..., :1])], -1)
            levels.append((weights[..., ::2], weights[..., 1::2]))
            weights = weights[..., ::2] + weights[..., 1::2]
        counts = broadcast_to(totals[..., None], (*sizes, 1))
        for left, right in reversed(levels):
            counts = counts[..., : left.shape[-1]]
            first = self._sample(split, counts.shape, left, right, counts)
            counts = stack([first, counts - first], -1).reshape(*sizes, 2 * left.shape[-1])
        return counts[..., :length].copy(order="C")

    def multivariate_normal(
        self,
        mean: Value,
        cov: Value,
        size: SizesLike | None = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
    ) -> vTensor:
        """Return normally distributed vectors. Factoring and checking `cov` waits for the device.

        Args:
            mean: A vector.
            cov: The covariance matrix, symmetric and positive semidefinite.
            size: The shape of the stack of vectors.
            check_valid: What to do if `cov` is not. Under `jit` there is no warning.
            tol: By how much it may fail to be, beyond what its dtype's rounding explains.
            method: `"cholesky"` is fastest, and needs a definite matrix. The others are alike, and
                take the symmetric square root.

        Returns:
            Floats of shape `(*size, len(mean))`. Their last bits may differ between devices.

        Examples:
            >>> vkt.random.default_rng(1).multivariate_normal([0, 10], [[1, 1], [1, 4]]).round(2)
            vTensor([ 0.99, 12.67], dtype=float32)
        """
        # Here, so that other samples do not load the factorizations.
        from .._numpy.linalg.cholesky import cholesky
        from .._numpy.linalg.hermitian import eigh

        if method not in ("svd", "eigh", "cholesky"):
            raise ValueError(f"method must be 'svd', 'eigh' or 'cholesky', not {method!r}")
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(
                f"check_valid must be 'warn', 'raise' or 'ignore', not {check_valid!r}"
            )
        mean, cov = (cast(x, floating(x.dtype, floating())) for x in as_floats([mean, cov]))
        if mean.dtype.kind == "c":
            raise TypeError("multivariate_normal: mean and cov must not be complex")
        if mean.ndim != 1 or cov.shape != mean.shape * 2:
            raise ValueError(
                "multivariate_normal needs a vector and a square matrix of its length, "
                f"and mean and cov have shapes {mean.shape} and {cov.shape}"
            )
        sizes = (*_stack(size), mean.size)
        if method == "cholesky":
            root = cholesky(cov).T
        else:
            values, vectors = eigh(cov)
            root = (vectors * sqrt(abs(values))) @ vectors.T
            if cov.size and check_valid != "ignore":
                _check_covariance(cov, values, check_valid, tol)
        normals = self._sample(requests.standard_normal, sizes, mean.dtype, None, mean.device)
        return mean + normals @ root


def _check_covariance(cov: vTensor, eigenvalues: vTensor, action: str, tol: float) -> None:
    rounding = (8 + len(cov)) * float(finfo(cov.dtype).eps)
    slack = tol + max(tol, rounding) * abs(eigenvalues).max()
    is_invalid = (eigenvalues < -slack) | (abs(cov - cov.T) > slack)
    if action == "raise":
        raise_if(is_invalid, ValueError, _NOT_COVARIANCE)
    elif not tracer() and is_invalid.any():
        warn(_NOT_COVARIANCE, RuntimeWarning)


def _stack(size: Any) -> Sizes:
    return () if size is None else as_sizes(size)
