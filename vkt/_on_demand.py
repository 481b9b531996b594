"""All that `vkt` imports when it is first asked for a name that it does not have yet."""

from ._custom.images.mipmaps import *
from ._interop.files.text import *
from ._interop.pictures import *
from ._interop.versions import *
from ._numpy.on_demand import *
from ._profiling.trials.compare import *
from ._profiling.trials.tune import *
from ._transforms.autodiff.functions import *
