"""Series in Laguerre's polynomials, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._numpy.series.classes import Laguerre as Laguerre
from .._numpy.series.families import LAGUERRE as _BASIS

lagdomain = _np.array([0.0, 1.0])
lagzero, lagone, lagx = _np.array([0]), _np.array([1]), _np.array([1, -1])

lag2poly = _BASIS.to_powers
lagadd = _BASIS.add
lagcompanion = _BASIS.companion
lagder = _BASIS.derivative
lagdiv = _BASIS.div
lagfit = _BASIS.fit
lagfromroots = _BASIS.fromroots
laggauss = _BASIS.gauss
laggrid2d = _BASIS.grid2d
laggrid3d = _BASIS.grid3d
lagint = _BASIS.integral
lagline = _BASIS.line
lagmul = _BASIS.mul
lagmulx = _BASIS.mulx
lagpow = _BASIS.power
lagroots = _BASIS.roots
lagsub = _BASIS.sub
lagtrim = _BASIS.trim
lagval = _BASIS.val
lagval2d = _BASIS.val2d
lagval3d = _BASIS.val3d
lagvander = _BASIS.vander
lagvander2d = _BASIS.vander2d
lagvander3d = _BASIS.vander3d
lagweight = _BASIS.weight
poly2lag = _BASIS.from_powers

__all__ = [name for name in dir() if not name.startswith("_")]
