"""Runs users' kernels on copies of their arguments, for `vkt.tune` and `vkt.compare`."""
