"""Compiles vkt's kernels with real GPUs' compilers, and counts what those make of them.

The drivers run over drm-shim, which executes nothing. So there are no results and no times here.

- gpus.py: where the drivers are; the GPUs are those of vkt/_lab/
- worker.py: the process that runs the cases on one GPU
- families/: the cases, with the counts that they must keep
- case.py, capture.py: what a case is, and the dispatches that it records
- machine_code.py: reads AMD's and NVIDIA's listings
- metal.py: translates a shader as MoltenVK does
"""
