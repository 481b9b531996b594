"""The warnings of a jitted function that cannot be replayed as it is."""

from __future__ import annotations

import linecache
from collections.abc import Hashable

from ..._errors import warn
from .state.guards import Guards
from .state.reads import Finding, Problem, Site
from .trace import Trace

_SLOW = "so it is traced on every call that does, which is slow"
_IN_PLACE = (
    "Keep a number that changes in a 0-d tensor, and update tensors in place, as with += or "
    "[...] =; or pass the state in and return it"
)
_TEXTS = {
    Problem.UNTRACEABLE: "{}, which no trace can do, so it now runs as the plain function",
    Problem.CHANGED: f"changes {{}}, which a replay cannot do, {_SLOW}. {_IN_PLACE}",
    Problem.FILLED: f"sets {{}}, which a replay cannot do, {_SLOW}. {_IN_PLACE}",
    Problem.VOLATILE: (
        f"uses {{}}, whose results a replay cannot know, {_SLOW}. Do that outside, and pass the "
        "result in as a float or a tensor; for random numbers, use vkt.random"
    ),
    Problem.APPENDED: (
        "adds to {}, which later calls will not do, since they replay the trace. Return the value "
        "instead, or keep a count in a 0-d tensor"
    ),
    Problem.LIMIT: (
        "reads more than vkt can watch ({}), so a change to some of it will go unnoticed. Convert "
        "host data with vkt.asarray outside the function, and pass what changes as arguments"
    ),
}
_ESCAPES = (
    "is traced on every call, which is slow, since it makes objects, or keeps tensors or new "
    "generators in them. Return tensors in tuples, lists, dicts or dataclasses, or write into "
    "existing ones with [...]"
)
_RETRACES = (
    "is traced on every call, which is slow, since {} keeps changing. Pass a float or a tensor "
    "that changes as an argument, or write into the old tensor with [...]"
)
_DIFFERS = (
    "did not do what its replay would have done, as VKT_JIT=check found. It depends on something "
    "that vkt cannot watch, such as state inside compiled code; pass that in as an argument"
)
_UNCACHED_BEFORE_WARNING = 8  # the first few calls may only be filling the user's caches
_RETRACES_BEFORE_WARNING = 32


class Warnings:
    """One function's warnings. Each comes once, and after the call's work, since it may raise."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._topics: set[Hashable] = set()
        self._uncached = self._last_key = self.retraces = 0  # the last is since a replay

    def traced(self, trace: Trace, key: Hashable = None, stale: Guards | None = None) -> None:
        """`stale` are the guards that failed for this call, unless their trace has expired."""
        if trace.guards is None:
            self._uncached += 1
            first = next((each for each in trace.findings if each.problem <= Problem.FILLED), None)
            is_lasting = first is not None and first.problem < Problem.FILLED
            if is_lasting or self._uncached >= _UNCACHED_BEFORE_WARNING:
                self._about("slow", first) if first else self._warn("slow", _ESCAPES)
            return
        self._uncached = 0
        for each in {finding.problem: finding for finding in trace.findings[::-1]}.values():
            self._about((each.problem, each.site), each)
        self.retraces = self.retraces + 1 if key and hash(key) == self._last_key else 0
        self._last_key = hash(key)
        if self.retraces == _RETRACES_BEFORE_WARNING:
            subject = (stale and stale.changed) or "an object that it reads"
            self._warn("slow", _RETRACES.format(subject))

    def differed(self) -> None:
        self._warn("check", _DIFFERS)

    def _about(self, topic: Hashable, finding: Finding) -> None:
        self._warn(topic, _TEXTS[finding.problem].format(finding.subject), finding.site)

    def _warn(self, topic: Hashable, text: str, site: Site = None) -> None:
        if topic in self._topics:
            return
        self._topics.add(topic)
        text = f"the jitted function {self._name} {text}"
        if site is not None:
            source = linecache.getline(*site).strip()
            text = f"{site[0]}:{site[1]}: {text}" + f":\n    {source}" * bool(source)
        warn(text, RuntimeWarning)
