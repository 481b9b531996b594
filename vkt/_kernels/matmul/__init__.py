"""Matrix products, and the contractions that reduce to them.

- contraction.py: `contract`, which chooses between the blocked kernel and a reduction
- choice.py: which shader the blocked kernel is, and the size of its blocks
- planner.py: plans the blocked kernel, which is shaders/matmul/block.glsl and one of
  registers.glsl, lines.glsl, vector.glsl, shared.glsl and cooperative.glsl. The last two share
  tiles.glsl
"""
