"""Chooses and checks the entries of a file that holds several."""

from __future__ import annotations

from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import TypeVar

from ..._errors import UnsupportedError
from .paths import reworded

_T = TypeVar("_T")
_MOST_LISTED = 8


def choose(present: Collection[str], keys: list[str] | None) -> list[str]:
    """Return `keys` if all are present, and every key if it is `None`."""
    if keys is None:
        return list(present)
    if missing := [key for key in keys if key not in present]:
        near = len(present) > _MOST_LISTED and get_close_matches(missing[0], present)
        known = f"the nearest are {near}" if near else f"its keys are {_listed(list(present))}"
        raise KeyError(f"it has no entry {_listed(missing)[1:-1]}; {known}")
    return keys


def check_each(keys: list[str], check: Callable[[str], _T]) -> dict[str, _T]:
    """Return `check(key)` by key, or name the entries that fail and say how to load the rest."""
    passed, failed = {}, {}
    for key in keys:
        try:
            passed[key] = check(key)
        except (ValueError, UnsupportedError) as error:
            failed[key] = error
    if not failed:
        return passed
    first, *others = failed
    cure = f". Nor can {_listed(others)[1:-1]} be loaded" if others else ""
    cure += ". Pass keys= to load only other entries"
    cure += f", such as {_listed(list(passed))}" if passed else ""
    raise reworded(failed[first], f"entry {first!r}: ", cure)


def _listed(keys: list[str]) -> str:
    more = [f"and {len(keys) - _MOST_LISTED:,} more"] if len(keys) > _MOST_LISTED else []
    return f"[{', '.join([*map(repr, keys[:_MOST_LISTED]), *more])}]"
