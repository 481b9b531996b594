"""The chapters that `vkt` imports when it is first asked for a name that it does not have yet."""

from .averages import *
from .bit_packing import *
from .calculus import *
from .choosing import *
from .complex_numbers import *
from .constants import *
from .conversion import *
from .convolution import *
from .diagonals import *
from .divisors import *
from .editing import *
from .einsum import *
from .floating_point import *
from .formatting import *
from .functional import *
from .grids import *
from .histograms import *
from .index_tricks import *
from .inserting import *
from .iteration import *
from .iterators import *
from .nan_reductions import *
from .padding import *
from .polynomial_class import poly1d as poly1d
from .polynomials import *
from .products import *
from .quantiles import *
from .rearranging import *
from .requirements import *
from .set_operations import *
from .special import *
from .stacking import *
from .type_queries import *
from .vectorizing import *
from .windows import *
