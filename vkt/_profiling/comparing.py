"""Compares two kernels."""

__all__: list[str] = []
