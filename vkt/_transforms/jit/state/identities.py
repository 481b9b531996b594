"""Uses of `is` and `id`, which can tell a trace's stand-ins from the real arguments."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import objects
from .reads import Finding, Problem, ReadLog, Site

_SUBJECT = "depends on the identity of an argument"


class Identities:
    """`stand_ins` are the tensors and containers that the function got for its arguments."""

    def __init__(self, log: ReadLog, stand_ins: Iterable[Any]) -> None:
        self._log, self._stand_ins = log, set(map(id, stand_ins))
        self._asked_for_id: Site = None

    def compared(self, one: Any, other: Any) -> None:
        """Note `one is other`."""
        for a, b in (one, other), (other, one):
            if objects.is_structural(a):
                self._log.touch(a, objects.identity)
            if id(a) in self._stand_ins and type(b) is type(a) and id(b) in self._log.outside:
                self._log.report(Problem.UNTRACEABLE, _SUBJECT)

    def asked_for_id(self, value: Any) -> None:
        self._log.touch(value, objects.identity)
        if id(value) in self._stand_ins:
            self._asked_for_id = self._log.site

    def finish(self) -> None:
        """A stand-in's id is harmless, unless an outside table may be keyed by ids."""
        tables = (
            r.value
            for r in self._log.reads
            if r.reader is objects.contents and r.argument in (dict, set)
        )
        if self._asked_for_id and any(not table or type(table[0]) is int for table in tables):
            self._log.findings.append(Finding(Problem.UNTRACEABLE, _SUBJECT, self._asked_for_id))
