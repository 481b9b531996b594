"""The derivatives of the primitives. Importing a module registers its rules."""

from . import copying as copying
from . import elementwise as elementwise
from . import folds as folds
from . import fourier as fourier
from . import indexing as indexing
from . import products as products
from . import reductions as reductions
from . import scans as scans
