"""Kompute as a contender. It needs NumPy 1, so it runs in a process and a venv of its own."""
