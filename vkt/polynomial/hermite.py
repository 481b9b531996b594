"""Series in the physicists' Hermite polynomials, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._numpy.series.classes import Hermite as Hermite
from .._numpy.series.families import HERMITE as _BASIS

hermdomain = _np.array([-1.0, 1.0])
hermzero, hermone, hermx = _np.array([0]), _np.array([1]), _np.array([0, 0.5])

herm2poly = _BASIS.to_powers
hermadd = _BASIS.add
hermcompanion = _BASIS.companion
hermder = _BASIS.derivative
hermdiv = _BASIS.div
hermfit = _BASIS.fit
hermfromroots = _BASIS.fromroots
hermgauss = _BASIS.gauss
hermgrid2d = _BASIS.grid2d
hermgrid3d = _BASIS.grid3d
hermint = _BASIS.integral
hermline = _BASIS.line
hermmul = _BASIS.mul
hermmulx = _BASIS.mulx
hermpow = _BASIS.power
hermroots = _BASIS.roots
hermsub = _BASIS.sub
hermtrim = _BASIS.trim
hermval = _BASIS.val
hermval2d = _BASIS.val2d
hermval3d = _BASIS.val3d
hermvander = _BASIS.vander
hermvander2d = _BASIS.vander2d
hermvander3d = _BASIS.vander3d
hermweight = _BASIS.weight
poly2herm = _BASIS.from_powers

__all__ = [name for name in dir() if not name.startswith("_")]
