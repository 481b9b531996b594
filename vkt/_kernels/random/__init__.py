"""Random sampling, as element-wise expressions of a counter.

distributions.py has the expressions, over shaders/random/. elementwise/ plans them.
"""
