"""Matrix decompositions and solvers, for float32, float64, complex64 and complex128.

- scalars.py: the lines that give a shader shaders/linalg/scalar.glsl for a dtype
- stacks.py: plans a shader over a stack of matrices, with an invocation or a team for each
- direct.py: the unblocked steps of LU, Cholesky, QR and triangular solves
- spectral/: eigenvalues and singular values
"""
