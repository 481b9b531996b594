"""Gather, scatter, bounds checks and stream compaction."""
