"""A shader's interface, as JSON and as text."""

from __future__ import annotations

from dataclasses import asdict
from math import isfinite

from .._compiler.reflection import Reflection
from .._custom.reflection import as_lines as as_lines
from .._custom.reflection import public
from .command import Report


def describe(reflection: Reflection) -> Report:
    report = asdict(public(reflection))
    for constant in report["spec"]:
        if not isfinite(constant["default"]):  # JSON has no infinity or NaN
            constant["default"] = str(constant["default"])
    return report
