"""Series in the probabilists' Hermite polynomials, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._numpy.series.classes import HermiteE as HermiteE
from .._numpy.series.families import HERMITE_E as _BASIS

hermedomain = _np.array([-1.0, 1.0])
hermezero, hermeone, hermex = _np.array([0]), _np.array([1]), _np.array([0, 1])

herme2poly = _BASIS.to_powers
hermeadd = _BASIS.add
hermecompanion = _BASIS.companion
hermeder = _BASIS.derivative
hermediv = _BASIS.div
hermefit = _BASIS.fit
hermefromroots = _BASIS.fromroots
hermegauss = _BASIS.gauss
hermegrid2d = _BASIS.grid2d
hermegrid3d = _BASIS.grid3d
hermeint = _BASIS.integral
hermeline = _BASIS.line
hermemul = _BASIS.mul
hermemulx = _BASIS.mulx
hermepow = _BASIS.power
hermeroots = _BASIS.roots
hermesub = _BASIS.sub
hermetrim = _BASIS.trim
hermeval = _BASIS.val
hermeval2d = _BASIS.val2d
hermeval3d = _BASIS.val3d
hermevander = _BASIS.vander
hermevander2d = _BASIS.vander2d
hermevander3d = _BASIS.vander3d
hermeweight = _BASIS.weight
poly2herme = _BASIS.from_powers

__all__ = [name for name in dir() if not name.startswith("_")]
