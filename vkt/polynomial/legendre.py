"""Series in Legendre's polynomials, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._numpy.series.classes import Legendre as Legendre
from .._numpy.series.families import LEGENDRE as _BASIS

legdomain = _np.array([-1.0, 1.0])
legzero, legone, legx = _np.array([0]), _np.array([1]), _np.array([0, 1])

leg2poly = _BASIS.to_powers
legadd = _BASIS.add
legcompanion = _BASIS.companion
legder = _BASIS.derivative
legdiv = _BASIS.div
legfit = _BASIS.fit
legfromroots = _BASIS.fromroots
leggauss = _BASIS.gauss
leggrid2d = _BASIS.grid2d
leggrid3d = _BASIS.grid3d
legint = _BASIS.integral
legline = _BASIS.line
legmul = _BASIS.mul
legmulx = _BASIS.mulx
legpow = _BASIS.power
legroots = _BASIS.roots
legsub = _BASIS.sub
legtrim = _BASIS.trim
legval = _BASIS.val
legval2d = _BASIS.val2d
legval3d = _BASIS.val3d
legvander = _BASIS.vander
legvander2d = _BASIS.vander2d
legvander3d = _BASIS.vander3d
legweight = _BASIS.weight
poly2leg = _BASIS.from_powers

__all__ = [name for name in dir() if not name.startswith("_")]
