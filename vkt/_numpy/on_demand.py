"""The chapters that `vkt` imports when it is first asked for a name that it does not have yet."""

from .diagonals import *
from .editing import *
from .inserting import *
from .padding import *
from .products import *
from .stacking import *
from .complex_numbers import *
from .divisors import *
from .floating_point import *
from .special import *
