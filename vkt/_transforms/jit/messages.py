"""The warnings of a jitted function that cannot be replayed as it is."""

from __future__ import annotations

import linecache

from .state.reads import Finding, Problem

_SLOW = "so it is traced on every call that does, which is slow"
_IN_PLACE = (
    "Keep a number that changes in a 0-d tensor, and update tensors in place, as with += or "
    "[...] =; or pass the state in and return it"
)
_TEXTS = {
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


def about_finding(name: str, finding: Finding) -> str:
    text = f"the jitted function {name} {_TEXTS[finding.problem].format(finding.subject)}"
    if finding.site is None:
        return text
    file, line = finding.site
    source = linecache.getline(file, line).strip()
    return f"{file}:{line}: {text}" + f":\n    {source}" * bool(source)


def about_escapes(name: str) -> str:
    return (
        f"the jitted function {name} is traced on every call, which is slow, since it makes "
        "objects, or keeps tensors or new generators in them. Return tensors in tuples, lists, "
        "dicts or dataclasses, or write into existing ones with [...]"
    )


def about_difference(name: str) -> str:
    return (
        f"a replay of the jitted function {name} would have differed from this call, which "
        "VKT_JIT=check ran again. It depends on something that vkt cannot watch, such as state "
        "inside compiled code; pass that in as an argument"
    )
