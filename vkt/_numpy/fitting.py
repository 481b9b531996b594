"""The least squares behind the fits of polynomials, in any basis."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._dtypes import default_float
from .._errors import warn
from .._tensor.tensor import vTensor
from .arguments import Value
from .common_dtype import as_common
from .exponents import sqrt
from .linalg.least_squares import lstsq
from .searching import where

RankWarning: type[Warning] = getattr(np.exceptions, "RankWarning", None) or vars(np)["RankWarning"]


class Fit(NamedTuple):
    coefficients: vTensor
    # The residuals, the rank, the singular values and `rcond`.
    diagnostics: list[Any]
    # The weighted design matrix with columns of unit length, and their former lengths.
    design: vTensor
    lengths: vTensor


def as_samples(x: Value, y: Value, w: Value | None) -> tuple[vTensor, vTensor, vTensor | None]:
    """Return the points, the values and the weights of a fit in one dtype."""
    x, y, *weights = as_common([x, y] if w is None else [x, y, w], least=default_float())
    if x.ndim != 1 or not x.size:
        raise TypeError(f"a fit needs a vector of points that is not empty, not shape {x.shape}")
    if y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"a fit needs a value or a row for each of {len(x)} points, not {y.shape}")
    if weights and weights[0].shape != x.shape:
        raise TypeError(f"a fit needs a weight for each of {len(x)} points, not {weights[0].shape}")
    return x, y, weights[0] if weights else None


def fitted(design: vTensor, y: vTensor, w: vTensor | None, rcond: float | None, full: bool) -> Fit:
    """Solve `design @ c = y`. Unless the caller reports the rank, warn if that falls short."""
    if w is not None:
        design, y = design * w[:, None], (y.T * w).T
    if rcond is None:
        # NumPy's cut-off grows with the points. In float32 it would soon drop well-posed terms.
        rcond = max(len(y) * 2.0**-52, min(len(y), 8) * float(np.finfo(y.dtype).eps))
    largest = abs(design).max(0)  # so that the squares do not overflow
    lengths = where(largest == 0, 1, largest * sqrt((abs(design / largest) ** 2).sum(0)))
    design = design / lengths
    solution, residuals, rank, singular_values = lstsq(design, y, rcond)
    if not full and int(rank) < design.shape[1]:
        warn("The fit may be poorly conditioned", RankWarning)
    return Fit((solution.T / lengths).T, [residuals, rank, singular_values, rcond], design, lengths)
