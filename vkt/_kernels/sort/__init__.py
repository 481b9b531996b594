"""Sorting, and binary search in what is sorted.

- planner.py: plans the passes of a merge sort (shaders/sort/sort.glsl)
- search.py: `searchsorted`, `isin` and runs of equals (search.glsl and changes.glsl, which are in
  shaders/indexing/)
- order.py: describes a dtype to the comparison that both use (shaders/sort/order.glsl)
"""
