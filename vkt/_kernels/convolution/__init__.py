"""Convolutions and their two gradients, as products of matrices that are never stored.

- `nests` describes each of the three as the same loop nest, and cuts that into dispatches.
- `choice` picks a shader and its blocks.
- `planner` plans the shaders of shaders/convolution.
- `convolution` prepares the operands, and adds up partial sums.
"""
