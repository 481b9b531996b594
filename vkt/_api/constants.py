"""Constants. The numbers are Python's floats, so they take a tensor's precision."""

import math

__array_api_version__ = "2025.12"

e = math.e
inf = math.inf
nan = math.nan
newaxis = None
pi = math.pi
