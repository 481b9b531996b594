"""NumPy's functions and ufuncs, called on tensors. Nothing here is imported until one is."""
