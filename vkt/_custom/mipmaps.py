"""Textures with mip levels."""

__all__: list[str] = []
