"""Tunes a user's kernel."""

__all__: list[str] = []
