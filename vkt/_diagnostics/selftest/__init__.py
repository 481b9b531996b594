"""The checks of `vkt selftest`: a module for each family of kernels, and `runner`."""
