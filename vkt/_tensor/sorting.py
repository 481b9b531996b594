"""Sorting as methods."""

from .base import Described


class Sorting(Described):
    __slots__ = ()
