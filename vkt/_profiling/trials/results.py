"""The results of `vkt.tune`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._custom.kernel import Kernel
from ..._custom.wrapped import WrappedTensor
from ..._results import in_types
from ..._tensor.tensor import vTensor
from ..text import duration, table

if TYPE_CHECKING:
    from .search import Trial

_REASON_WIDTH = 120
# The kernel, the device and a file's folder are the same in each row, and would push the cause out.
_CONTEXT = re.compile(
    r"(?<=Error:) kernel '[^']*' cannot run on .*?\):|(?<=Error: )[^\n']*[/\\](?=[^/\\]+:\d+: )"
)


@in_types
class TunedKernel:
    """The candidate that won a `Tuning`. Call it as you would the kernel.

    Attributes:
        parameters: The candidate, as a dict.
        kernel: A `Kernel` with its defines and its subgroup size.
        spec: The specialization constants for that kernel by id, with any that set the local size.

    Examples:
        >>> fill = vkt.Kernel('''
        ...     layout(constant_id = 3) const int N = 1;
        ...     layout(binding = 0) buffer Y { int y; };
        ...     void main() { y = N * N; }
        ... ''')
        >>> y = vkt.zeros(1, dtype=vkt.int32)
        >>> best = vkt.tune(fill, y, groups=1, spec={"N": [2, 3]}, expected=9, max_time=0).best
        >>> best.parameters, best.spec
        ({'N': 3}, {3: 3})
    """

    def __init__(
        self,
        _kernel: Kernel,
        _candidate: dict[Any, Any],
        _keywords: dict[str, Any],
        _given: tuple[Any, Any],
    ) -> None:
        self.kernel, self.parameters, self.spec = _kernel, _candidate, _keywords["spec"]
        self._keywords = {key: value for key, value in _keywords.items() if value is not None}
        self._shapes = self._shapes_of(*_given, _keywords)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        """Record a dispatch of the winner.

        With tensors of the shapes that it was tuned on, `threads` or `groups`, and `push`, are by
        default as they were then. With other shapes, give them again.

        Args:
            *arguments: As for the kernel.
            **keywords: As for the kernel, but for `spec`. `threads`, `groups` and `push` may be
                functions of the candidate.

        Examples:
            >>> count = vkt.Kernel('''
            ...     layout(local_size_x = 1) in;
            ...     layout(binding = 0) buffer Y { uint y[]; };
            ...     void main() { y[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x; }
            ... ''')
            >>> y = vkt.zeros(4, dtype=vkt.uint32)
            >>> best = vkt.tune(count, y, threads=4, local_size=[1, 2], max_time=0).best
            >>> best(y[:2], threads=2)
            >>> y.tolist()
            [0, 1, 0, 0]
        """
        self.kernel(*arguments, **self._completed(arguments, keywords))

    def _completed(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        if "spec" in keywords:
            raise TypeError("a tuned kernel has its constants; call its .kernel to give others")
        launch = {key: keywords[key] for key in ("threads", "groups", "push") if key in keywords}
        named = {key: value for key, value in keywords.items() if key not in launch}
        given = {*launch, "spec"} | ({"threads", "groups"} if launch.keys() - {"push"} else set())
        kept = {key: value for key, value in self._keywords.items() if key not in given}
        launch = {key: x(dict(self.parameters)) if callable(x) else x for key, x in launch.items()}
        if kept and self._shapes_of(arguments, named, kept | launch) != self._shapes:
            raise TypeError(
                f"these are not the shapes that {self.kernel.name!r} was tuned on, so give "
                f"{' and '.join(f'{key}=' for key in kept)} again"
            )
        return {**named, **kept, **launch, "spec": self.spec}

    def _shapes_of(self, arguments: Sequence[Any], named: Any, launch: Mapping[str, Any]) -> Any:
        if named:
            arguments = self.kernel._specialize(self.spec).in_order(arguments, named)
        return _shape([arguments, launch.get("push")])

    def __repr__(self) -> str:
        values = ", ".join(f"{name_of(key)}={value!r}" for key, value in self.parameters.items())
        return f"<vkt.TunedKernel {self.kernel.name!r} with {values}>"


def _shape(value: Any) -> Any:
    if isinstance(value, WrappedTensor):
        value = value._tensor
    if isinstance(value, (list, tuple, Mapping)):
        shapes = map(_shape, value.values() if isinstance(value, Mapping) else value)
        return [shape for shape in shapes if shape]
    return value.shape if isinstance(value, vTensor) else None


@in_types
class Tuning:
    """The result of `vkt.tune`. Printing it gives a table, and so does Jupyter.

    Attributes:
        best: The fastest right candidate, as a `TunedKernel` to call.
        rows: A dict of plain data for each candidate, the fastest first. It has the tuned
            `"parameters"`; a `"status"` of `"ok"`, `"wrong"` or `"failed"`; the `"reason"`, or
            None; and the `"median"`, the `"spread"` (the interquartile range) and the `"samples"`
            of the device's time, in seconds. One that is not ok has None for those two, and no
            samples.

    Examples:
        >>> answer = vkt.Kernel('''
        ...     layout(constant_id = 0) const int N = 42;
        ...     layout(binding = 0) buffer Y { int y; };
        ...     void main() { y = N; }
        ... ''')
        >>> y = vkt.zeros(1, dtype=vkt.int32)
        >>> print(vkt.tune(answer, y, groups=1, spec={"N": [41, 42]}, max_time=0))
        kernel on ...: 1 of 2 candidates is right; ... times
        N    median  spread  vs best
        42  ...  1.00x
        41  ...  wrong: y: 1 of 1 int32 elements differ
    """

    def __init__(
        self, _best: TunedKernel, _rows: list[dict[str, Any]], _title: str, _summary: str
    ) -> None:
        self.best, self.rows, self._title, self._summary = _best, _rows, _title, _summary

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Plot the times against the parameters. This needs matplotlib.

        One or two parameters get lines, with bars between the quartiles. More get a panel each,
        with a dot for each candidate. Crosses mark those that are wrong or failed.

        Args:
            path: A file to write, in the format that its suffix names.

        Returns:
            A matplotlib `Figure`, which Jupyter shows.

        Examples:
            >>> source = "layout(binding = 0) buffer Y { float y; }; void main() { y = 1; }"
            >>> kernel, sizes = vkt.Kernel(source), {"G": [1, 2]}
            >>> y = vkt.zeros(1)
            >>> tuning = vkt.tune(kernel, y, groups=1, extra=sizes, max_time=0)
            >>> tuning.plot("times.png").axes[0].get_xlabel()
            'G'
        """
        try:
            from .plots import plot
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith("matplotlib"):
                raise
            raise ImportError("a plot needs matplotlib; pip install matplotlib") from error
        named = [
            {**row, "parameters": {name_of(key): x for key, x in row["parameters"].items()}}
            for row in self.rows
        ]
        figure = plot(named, f"{self._title}\n{self._summary}")
        if path is not None:
            figure.savefig(os.fspath(path))
        return figure

    def __repr__(self) -> str:
        return f"{self._title}: {self._summary}\n{table_of(self.rows)}"

    def _repr_html_(self) -> str:
        from html import escape

        head, *body = _cells(self.rows)
        lines = [
            f"<table><caption>{escape(self._title)}: {escape(self._summary)}</caption>",
            f"<tr>{''.join(f'<th>{escape(cell)}</th>' for cell in head)}<th></th></tr>",
        ]
        for cells, row in zip(body, self.rows, strict=True):
            whole, note = escape(row["reason"] or ""), escape(_note(row))
            lines += "<tr>", *(f"<td>{escape(cell)}</td>" for cell in cells)
            lines.append(f'<td style="text-align: left" title="{whole}">{note}</td></tr>')
        return "".join([*lines, "</table>"])


def row_of(trial: Trial, tuned: Sequence[Any]) -> dict[str, Any]:
    error, timing = trial.error, trial.timing
    return {
        "parameters": {_plain(name): _plain(trial.candidate[name]) for name in tuned},
        "status": "failed" if error else "wrong" if trial.wrong else "ok",
        "reason": f"{_kind(error)}: {error}" if error else trial.wrong,
        "median": timing and timing.median,
        "spread": timing and timing.spread,
        "samples": list(timing.samples) if timing else [],
    }


def _kind(error: Exception) -> str:
    return next(cls.__name__ for cls in type(error).__mro__ if not cls.__name__.startswith("_"))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def name_of(key: Any) -> str:
    return key if isinstance(key, str) else f"id {key}"


def table_of(rows: Sequence[dict[str, Any]]) -> str:
    notes = "", *map(_note, rows)
    return "\n".join(f"{a}  {b}".rstrip() for a, b in zip(table(_cells(rows)), notes, strict=True))


def _cells(rows: Sequence[dict[str, Any]]) -> list[list[str]]:
    best = rows[0]["median"]
    cells = [[*map(name_of, rows[0]["parameters"]), "median", "spread", "vs best"]]
    for row in rows:
        ratio = f"{row['median'] / best:.2f}x" if best and row["samples"] else "-"
        times = duration(row["median"]), duration(row["spread"]), ratio
        cells.append([*map(str, row["parameters"].values()), *times])
    return cells


def _note(row: Mapping[str, Any]) -> str:
    if row["reason"] is None:
        return ""
    line, *more = _CONTEXT.sub("", row["reason"], count=1).split("\n")
    if line.endswith(":") and more:  # the heading of a list of causes
        line = f"{line.partition(':')[0]}: {more[0].lstrip(' -')}"
    line = "wrong: " * (row["status"] == "wrong") + line
    return line if len(line) <= _REASON_WIDTH else f"{line[: _REASON_WIDTH - 3]}..."
