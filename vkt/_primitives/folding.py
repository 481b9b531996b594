"""Folds of segments, by any row of the op table. They update their totals in place."""

from .._kernels.scan.folds import fold_in_order as fold_in_order
from .._kernels.scan.folds import fold_segments as fold_segments
