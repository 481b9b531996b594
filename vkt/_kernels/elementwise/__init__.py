"""Element-wise kernels: arithmetic, casts, copies and fills."""
