"""Kompute as a peer. It needs NumPy 1, so it runs in a worker and a venv of its own."""

from typing import Any

DISTRIBUTION = "kp"


def connect(device_name: str) -> Any:
    from benchmarks.kompute.session import Session

    return Session(device_name)
