"""From operands to commands. A kernel takes its destination, and never sees a `vTensor`.

Each family has a folder here and one of the same name in shaders/. Its `planner.py` turns
geometries into a plan, which is cached, and `launch/` builds and records the plan's dispatches.

- elementwise/: arithmetic, casts, copies, fills and transfers
- reduction/: sums, products, extremes, means and variances
- scan/: cumulative sums and products
- sort/: sorting and binary search
- matmul/: matrix products
- convolution/: convolutions and their gradients
- attention/: attention and its gradients
- windows/: pooling and resizing
- linalg/: matrix decompositions and solvers
- fft/: Fourier transforms
- indexing/: gather, scatter and stream compaction
- random/: random sampling
"""
