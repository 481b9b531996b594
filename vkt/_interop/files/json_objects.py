"""JSON whose objects cannot give one key two meanings, as `json.loads` would let them."""

from __future__ import annotations

import json
from typing import Any


def parse(text: str | bytes) -> Any:
    """Return the value, with each object as a tuple of pairs for `as_dict`."""
    try:
        return json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON: {error}") from None


def as_dict(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, tuple):
        raise ValueError(f"{what} is not a JSON object")
    result: dict[str, Any] = {}
    for key, item in value:
        if result.setdefault(key, item) != item:
            raise ValueError(f"{what} has the key {key!r} twice, with different values")
    return result
