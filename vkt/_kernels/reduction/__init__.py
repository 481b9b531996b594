"""Reductions: sums, extremes, variances and users' own."""
