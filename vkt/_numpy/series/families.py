"""The six bases, each by its product with x, its antiderivative and its weight function."""

from __future__ import annotations

from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre

from ..exponents import exp, sqrt
from .arithmetic import of_powers
from .basis import Basis, OrthogonalBasis

POWERS = Basis(of_powers, lambda n: (1, 0, 0, n + 1), "Polynomial")
CHEBYSHEV = OrthogonalBasis(
    lambda n: (1, 0, 1, 2) if n else (1, 0, 0, 1),
    lambda n: (n - 1, 0, -n - 1, 2 * n * n - 2) if n > 1 else (1, 0, 0, 4 if n else 1),
    "Chebyshev",
    lambda x: 1 / sqrt((1 - x) * (1 + x)),
    chebyshev.chebgauss,
)
LEGENDRE = OrthogonalBasis(
    lambda n: (n + 1, 0, n, 2 * n + 1),
    lambda n: (1, 0, -1, 2 * n + 1),
    "Legendre",
    lambda x: x * 0 + 1,
    legendre.leggauss,
)
HERMITE = OrthogonalBasis(
    lambda n: (1, 0, 2 * n, 2),
    lambda n: (1, 0, 0, 2 * n + 2),
    "Hermite",
    lambda x: exp(-x * x),
    hermite.hermgauss,
)
HERMITE_E = OrthogonalBasis(
    lambda n: (1, 0, n, 1),
    lambda n: (1, 0, 0, n + 1),
    "HermiteE",
    lambda x: exp(-x * x / 2),
    hermite_e.hermegauss,
)
LAGUERRE = OrthogonalBasis(
    lambda n: (-n - 1, 2 * n + 1, -n, 1),
    lambda n: (-1, 1, 0, 1),
    "Laguerre",
    lambda x: exp(-x),
    laguerre.laggauss,
)
