"""Writes docs/numpy-names.md, which says of each of NumPy's names whether vkt has it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import vkt
from vkt._interop.absent import ABSENT

PAGE = Path(__file__).parents[1] / "docs" / "numpy-names.md"


def public(owner: Any) -> list[str]:
    names = getattr(owner, "__all__", None) or dir(owner)
    return sorted((name for name in names if name[0] != "_"), key=lambda name: (name.lower(), name))


def sections() -> Iterator[tuple[str, str, list[str], Any]]:
    """Yield each title, the prefix of its names in `ABSENT`, NumPy's names, and vkt's owner."""
    is_function = {
        name: callable(value := getattr(np, name)) and not isinstance(value, type)
        for name in public(np)
    }
    yield "Functions", "", [name for name, found in is_function.items() if found], vkt
    others = [name for name, found in is_function.items() if not found]
    yield "Classes, constants and modules", "", others, vkt
    yield "`ndarray`", "ndarray.", public(np.ndarray), vkt.ndarray
    yield "`random.Generator`", "Generator.", public(np.random.Generator), vkt.random.Generator
    for module in "fft", "linalg", "random", "emath":
        yield f"`{module}`", f"{module}.", public(getattr(np, module)), getattr(vkt, module)


def quoted(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def page() -> str:
    """Raises a KeyError for a name that vkt lacks with no reason."""
    counts, tables = ["| | NumPy | vkt |", "|---|---|---|"], []
    for title, prefix, names, owner in sections():
        by_status = defaultdict(list)
        for name in names:
            by_status["present" if hasattr(owner, name) else ABSENT[prefix + name]].append(name)
        present = by_status.pop("present")
        counts.append(f"| {title} | {len(names)} | {len(present)} |")
        tables += ["", f"## {title}", "", quoted(present)]
        if by_status:
            tables += ["", "| absent | why, and what to use |", "|---|---|"]
            tables += [f"| {quoted(each)} | {reason} |" for reason, each in by_status.items()]
    version = ".".join(np.__version__.split(".")[:2])
    introduction = (
        f"The public names of NumPy {version}: first those that vkt has, and then why it lacks the "
        "others.\n`tools/numpy_names.py` writes this page."
    )
    return "\n".join(["# NumPy's names", "", introduction, "", *counts, *tables, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
