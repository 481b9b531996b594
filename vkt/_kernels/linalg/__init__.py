"""Matrix decompositions and solvers, for float32, float64, complex64 and complex128.

- scalars.py: the lines that give a shader shaders/linalg/scalar.glsl for a dtype
"""
