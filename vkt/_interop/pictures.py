"""Tensors as pictures."""

__all__: list[str] = []
