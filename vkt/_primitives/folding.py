"""Folds of segments, or by index, by any row of the op table."""

from .._kernels.scan.folds import fold_by_index as fold_by_index
from .._kernels.scan.folds import fold_in_order as fold_in_order
from .._kernels.scan.folds import fold_segments as fold_segments
