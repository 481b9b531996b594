"""Matrix products, and the contractions that reduce to them.

- contraction.py: `contract`, which chooses between the blocked kernel and a reduction
- planner.py: plans the blocked kernel, which is shaders/matmul/block.glsl and one of
  registers.glsl, shared.glsl and cooperative.glsl
"""
