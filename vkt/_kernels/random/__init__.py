"""Random sampling, as element-wise expressions of a counter."""
