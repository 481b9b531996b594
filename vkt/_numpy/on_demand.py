"""The chapters that `vkt` imports when it is first asked for a name that it does not have yet."""

from .averages import *
from .calculus import *
from .complex_numbers import *
from .convolution import *
from .constants import *
from .conversion import *
from .diagonals import *
from .divisors import *
from .editing import *
from .floating_point import *
from .formatting import *
from .inserting import *
from .iteration import *
from .padding import *
from .products import *
from .quantiles import *
from .set_operations import *
from .special import *
from .stacking import *
from .type_queries import *
