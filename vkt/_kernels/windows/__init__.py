"""Pooling and resizing: sums and maxima over windows that tables from the host describe."""
