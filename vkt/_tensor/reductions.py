"""Reductions and scans as methods."""

from .base import Described


class Reductions(Described):
    __slots__ = ()
