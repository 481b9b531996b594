"""vkt against Kompute, other Vulkan libraries and NumPy, in one run. Start it with `make bench`.

To add a row, write a function under `rows/` and mark it with `harness.row`; a new file there is
found by itself. Kompute's side of a row is a generator under `kompute/jobs/`. A row that is
named after one of `workloads.py` is raced against every library under `peers/` too.
"""
