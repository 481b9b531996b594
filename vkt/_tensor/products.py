"""Matrix products as operators and methods."""

from .base import Described


class Products(Described):
    __slots__ = ()
