"""Sorting, and binary search in what is sorted.

- planner.py: makes the rows dense, and chooses between the two sorts
- merge.py: the passes of a merge sort (shaders/sort/merge.glsl)
- radix.py: those of a radix sort (shaders/sort/radix*.glsl)
- rows.py: what is to be sorted, and how both divide it among dispatches
- search.py: `searchsorted`, `isin` and runs of equals (search.glsl and changes.glsl, which are in
  shaders/indexing/)
- order.py: describes a dtype to the comparison that all use (shaders/sort/order.glsl)
"""
