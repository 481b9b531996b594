"""All that `vkt` imports when it is first asked for a name that it does not have yet."""

from .._numpy.on_demand import *
from .files.text import *
from .versions import *
