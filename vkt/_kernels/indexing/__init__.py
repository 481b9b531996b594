"""Gather, scatter, bounds checks and stream compaction. The shaders are in shaders/indexing/.

- checks.py: checks indices on the device (bounds.glsl, check.glsl)
- gather.py: gathers and scatters by indices (gather.glsl, scatter.glsl, last_wins.glsl)
- compaction.py: the indices of a mask or of repeats (mask_*.glsl, repeated.glsl)
- planner.py: plans any of these shaders, as a loop with a step for each invocation (visit.glsl)
"""
