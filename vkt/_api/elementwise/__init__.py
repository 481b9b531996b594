"""The element-wise functions. Each takes tensors, arrays and numbers, and an optional `out`."""
