"""Polynomials in six bases, as in `numpy.polynomial`: a class and a submodule for each.

A series has its coefficients `coef` in a tensor, from degree 0 up. Its `domain` and `window` are
NumPy's arrays. It has Python's operators, which wait for the device to learn the result's degree.
Evaluating, differentiating and integrating do not wait.
"""

import typing as _typing

import numpy as _np

from .._interop.public_names import publish as _publish
from . import chebyshev as chebyshev
from . import hermite as hermite
from . import hermite_e as hermite_e
from . import laguerre as laguerre
from . import legendre as legendre
from . import polynomial as polynomial
from .chebyshev import Chebyshev as Chebyshev
from .hermite import Hermite as Hermite
from .hermite_e import HermiteE as HermiteE
from .laguerre import Laguerre as Laguerre
from .legendre import Legendre as Legendre
from .polynomial import Polynomial as Polynomial


def set_default_printstyle(style: _typing.Literal["unicode", "ascii"]) -> None:
    """Choose how series are printed, here and in NumPy.

    Args:
        style: `"unicode"` or `"ascii"`.

    Examples:
        >>> vkt.polynomial.set_default_printstyle("ascii")
        >>> print(vkt.polynomial.Chebyshev([1, 2]))
        1.0 + 2.0 T_1(x)
        >>> vkt.polynomial.set_default_printstyle("unicode")
    """
    _np.polynomial.set_default_printstyle(style)


__all__ = [name for name in dir() if not name.startswith("_")]
_publish(globals(), __all__)
