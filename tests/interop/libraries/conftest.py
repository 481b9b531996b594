"""SciPy reads its switch once, on import, which any of these tests may be the first to cause."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"
