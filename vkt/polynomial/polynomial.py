"""Series in the powers of x, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._interop.public_names import publish as _publish
from .._numpy.series.classes import Polynomial as Polynomial
from .._numpy.series.classes import polyvalfromroots as polyvalfromroots
from .._numpy.series.families import POWERS as _BASIS

polydomain = _np.array([-1.0, 1.0])
polyzero, polyone, polyx = _np.array([0]), _np.array([1]), _np.array([0, 1])

polyadd = _BASIS.add
polycompanion = _BASIS.companion
polyder = _BASIS.derivative
polydiv = _BASIS.div
polyfit = _BASIS.fit
polyfromroots = _BASIS.fromroots
polygrid2d = _BASIS.grid2d
polygrid3d = _BASIS.grid3d
polyint = _BASIS.integral
polyline = _BASIS.line
polymul = _BASIS.mul
polymulx = _BASIS.mulx
polypow = _BASIS.power
polyroots = _BASIS.roots
polysub = _BASIS.sub
polytrim = _BASIS.trim
polyval = _BASIS.val
polyval2d = _BASIS.val2d
polyval3d = _BASIS.val3d
polyvander = _BASIS.vander
polyvander2d = _BASIS.vander2d
polyvander3d = _BASIS.vander3d

__all__ = [name for name in dir() if not name.startswith("_")]
_publish(globals(), ["polyvalfromroots"])
