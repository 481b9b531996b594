"""What `ElementwiseKernel` and `ReductionKernel` share: parameters, and users' GLSL bodies."""
