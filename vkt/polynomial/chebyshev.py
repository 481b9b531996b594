"""Series in Chebyshev's polynomials of the first kind, as vectors of coefficients from degree 0 up.

Each function is the same for all bases, so its example may show another's. The constants are
NumPy's arrays.
"""

import numpy as _np

from .._interop.public_names import publish as _publish
from .._numpy.series.classes import Chebyshev as Chebyshev
from .._numpy.series.classes import chebinterpolate as chebinterpolate
from .._numpy.series.classes import chebpts1 as chebpts1
from .._numpy.series.classes import chebpts2 as chebpts2
from .._numpy.series.families import CHEBYSHEV as _BASIS

chebdomain = _np.array([-1.0, 1.0])
chebzero, chebone, chebx = _np.array([0]), _np.array([1]), _np.array([0, 1])

cheb2poly = _BASIS.to_powers
chebadd = _BASIS.add
chebcompanion = _BASIS.companion
chebder = _BASIS.derivative
chebdiv = _BASIS.div
chebfit = _BASIS.fit
chebfromroots = _BASIS.fromroots
chebgauss = _BASIS.gauss
chebgrid2d = _BASIS.grid2d
chebgrid3d = _BASIS.grid3d
chebint = _BASIS.integral
chebline = _BASIS.line
chebmul = _BASIS.mul
chebmulx = _BASIS.mulx
chebpow = _BASIS.power
chebroots = _BASIS.roots
chebsub = _BASIS.sub
chebtrim = _BASIS.trim
chebval = _BASIS.val
chebval2d = _BASIS.val2d
chebval3d = _BASIS.val3d
chebvander = _BASIS.vander
chebvander2d = _BASIS.vander2d
chebvander3d = _BASIS.vander3d
chebweight = _BASIS.weight
poly2cheb = _BASIS.from_powers

__all__ = [name for name in dir() if not name.startswith("_")]
_publish(globals(), ["chebinterpolate", "chebpts1", "chebpts2"])
