"""vkt against Kompute, other Vulkan libraries and NumPy, in one run. Start it with `make bench`.

To add a row, write a function under `rows/` and mark it with `harness.row`; a new file there is
found by itself. Kompute's side of a row is a generator under `kompute/jobs/`. A row that is
named after one of `workloads.py` is raced against every library under `peers/` too.
"""

import os

# These would hold NumPy's BLAS below its best, and vkt behind the validation layers.
# They must go before either is imported.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "VKT_DEBUG"):
    os.environ.pop(_name, None)
