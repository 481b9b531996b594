"""Linear algebra on the device, for real and complex matrices and for stacks of them.

Integers give the default float, and the decompositions and solvers take half floats as float32.
`LinAlgError` is NumPy's own class. A function that can raise it because of a matrix's values waits
for the device to find out; under `jit`, the next wait raises instead.

`vkt.grad` goes through all of them, to any order, but for `qr`'s packed modes. The gradient of a
decomposition waits if the decomposition does.
"""

from numpy.linalg import LinAlgError as LinAlgError

from ._interop.public_names import publish as _publish
from ._numpy.linalg.arguments import NAMES as _NAMES
from ._numpy.linalg.cholesky import *
from ._numpy.linalg.determinants import *
from ._numpy.linalg.eig import *
from ._numpy.linalg.hermitian import *
from ._numpy.linalg.least_squares import *
from ._numpy.linalg.lu import *
from ._numpy.linalg.norms import *
from ._numpy.linalg.products import *
from ._numpy.linalg.qr import *
from ._numpy.linalg.svd import *

__all__ = ["LinAlgError", *_NAMES]  # noqa: PLE0604 - they are strings
_publish(globals(), _NAMES)
