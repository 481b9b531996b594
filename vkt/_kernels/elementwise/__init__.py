"""Element-wise kernels: arithmetic, casts, copies and fills.

- ops.py: the table of operations, with their GLSL
- evaluation.py: from an operation and dtypes to an `Expression`, and `evaluate`, which runs one
- planner.py: plans an expression, and writes its shader around shaders/elementwise/walk.glsl
- tiling.py: chooses the tiles, which are in registers, in shared memory or in lavapipe's "lines";
  each kind has a `*_tile.glsl` and a `*_map.glsl`
- epilogue.py: an expression that a product or a convolution works out as it stores its result
- tables.py: operands that an expression indexes itself (shaders/include/table.glsl)
- casts.py, values.py: GLSL between dtypes, and between bits and values
- copy.py, transfer.py, patterns.py: copies and fills; uploads and downloads; ranges and triangles
"""
