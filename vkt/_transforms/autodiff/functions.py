"""`grad` and its kin."""

__all__: list[str] = []
