"""Resizing pictures, and sampling them at given points."""

__all__: list[str] = []
