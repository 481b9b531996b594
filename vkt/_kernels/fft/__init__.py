"""Fast Fourier transforms along one axis.

- passes.py: divides a transform into passes over memory, and each pass into stages of butterflies
- planner.py: the dispatches of those passes (shaders/fft/fft.glsl)
- factors.py: the arithmetic of lengths
- tables.py: twiddle factors and chirps, which the host computes and the device keeps
"""
