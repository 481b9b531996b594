"""Reductions: sums, extremes, variances and users' own.

A sum is `reducers.sum_of`, and `planner.reduce` plans and launches it.

- reducers.py: the built-in reductions, as `Reduction` records (shaders/reduction/totals.glsl)
- planner.py: plans a reduction's passes and dispatches
- tiling.py: chooses the vectors, the threads for each output, and the parts for a second pass
- shader.py: the `Reduction` record, and its shader around shaders/reduction/reduce.glsl
- rows.py: jit's fused shaders that reduce a row and then store it, as a softmax does
  (shaders/reduction/rows/)
"""
