"""A `Kernel`'s options, checked."""

from __future__ import annotations

import os
from collections.abc import Mapping
from operator import index
from pathlib import Path
from typing import Any, NamedTuple

from .checks import LEVELS

_LANGUAGES = "glsl", "hlsl", "slang"


class Options(NamedTuple):
    """The fields are the constructor's keywords, with its defaults."""

    defines: Mapping[str, object] | None = None
    checks: str | None = None
    include_dirs: tuple[Path, ...] = ()
    entry: str = "main"
    language: str | None = None
    subgroup_size: int | None = None
    strict_spec: bool = True

    @classmethod
    def checked(cls, **given: Any) -> Options:
        self = cls(**given)
        for name, known in ("checks", LEVELS), ("language", _LANGUAGES):
            if (value := getattr(self, name)) not in (None, *known):
                raise ValueError(f"{name} is {', '.join(map(repr, known))} or None, not {value!r}")
        if not isinstance(self.entry, str):
            raise TypeError(f"entry is the name of a function, not {self.entry!r}")
        return self._replace(
            defines=dict(self.defines) if isinstance(self.defines, Mapping) else self.defines,
            include_dirs=_folders(self.include_dirs),
            subgroup_size=None if self.subgroup_size is None else _lanes(self.subgroup_size),
        )

    def changed(self) -> dict[str, Any]:
        """Return those that differ from the defaults."""
        defaults = self._field_defaults
        return {name: value for name, value in self._asdict().items() if value != defaults[name]}


def _folders(given: Any) -> tuple[Path, ...]:
    folders = [given] if isinstance(given, (str, os.PathLike)) else given
    try:
        return tuple(Path(folder).absolute() for folder in folders)
    except TypeError:
        raise TypeError(f"include_dirs is a list of folders, not {given!r}") from None


def _lanes(given: Any) -> int:
    try:
        lanes = index(given)
    except TypeError:
        raise TypeError(f"subgroup_size is an int or None, not {given!r}") from None
    if lanes < 1 or lanes & lanes - 1:
        raise ValueError(f"subgroup_size must be a power of two, not {given!r}")
    return lanes
