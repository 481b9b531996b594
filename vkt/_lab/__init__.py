"""The lab: real GPUs' compilers, on a machine that has none of those GPUs.

Mesa's drivers run over drm-shim, which stands in for the kernel. They report a card's true limits
and features, and compile each pipeline as for that card. Nothing executes.

- gpus.py: the GPUs, and the command that runs Python on one
- installing.py: downloads and unpacks the drivers
"""
