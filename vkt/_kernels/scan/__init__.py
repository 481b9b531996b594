"""Scans: cumulative sums and products.

planner.py plans the passes of shaders/scan/scan.glsl, whose arithmetic is in scan_state.glsl.
workgroup_scan.glsl, which the radix sort uses too, scans across subgroups.
"""
