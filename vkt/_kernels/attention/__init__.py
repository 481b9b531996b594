"""Attention and its gradients, which never store the scores.

- planner.py: plans a sweep of shaders/attention/sweep.glsl, and the merge of a sweep's parts
- choice.py: which shader multiplies, and in tiles of what size
- source.py: the GLSL that joins those shaders to their operands
"""
