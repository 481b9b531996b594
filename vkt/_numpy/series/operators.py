"""What a series is, and Python's operators on it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..._dtypes import Array
from ..._tensor.tensor import vTensor
from ..arguments import Value
from ..closeness import array_equal
from ..manipulation import ndim
from .arithmetic import as_series
from .basis import Basis

Self = TypeVar("Self", bound="SeriesOperators")


def as_interval(ends: Any, name: str) -> Array:
    """Return a domain or a window in double precision, on the host."""
    interval = np.array([np.asarray(end) for end in ends])
    if interval.shape != (2,):
        raise ValueError(f"a {name} has two ends, and this one has shape {interval.shape}")
    return interval.astype(np.result_type(interval.dtype, np.float64))


class SeriesOperators:
    __array_ufunc__ = None  # so that a tensor's operators leave `t * p` to this class
    __hash__ = None  # type: ignore[assignment]

    _basis: ClassVar[Basis]
    maxpower = 100

    coef: vTensor
    domain: Array = np.array([-1.0, 1.0])
    window: Array = domain
    symbol: str

    def __init__(
        self, coef: Value, domain: Any = None, window: Any = None, symbol: str = "x"
    ) -> None:
        if not isinstance(symbol, str):
            raise TypeError(f"a symbol is a string, not {symbol!r}")
        if not symbol.isidentifier():
            raise ValueError(f"a symbol must be a Python identifier, which {symbol!r} is not")
        self.coef, self.symbol = as_series(coef, trim=False)[0].copy(), symbol
        self.domain = as_interval(self.domain if domain is None else domain, "domain")
        self.window = as_interval(self.window if window is None else window, "window")

    def _with(self: Self, coef: Value) -> Self:
        return type(self)(coef, self.domain, self.window, self.symbol)

    def _difference(self, other: SeriesOperators) -> str | None:
        """Return what keeps two series from being combined."""
        agree = {
            "types": isinstance(other, type(self)),
            "domains": np.array_equal(self.domain, other.domain),
            "windows": np.array_equal(self.window, other.window),
            "symbols": self.symbol == other.symbol,
        }
        return next((name for name, same in agree.items() if not same), None)

    def _coefficients(self, other: Any) -> Any:
        if not isinstance(other, SeriesOperators):
            return other
        if differing := self._difference(other):
            kind = ValueError if differing == "symbols" else TypeError
            raise kind(f"the series' {differing} differ; use convert")
        return other.coef

    def _on_host(self) -> Any:
        """Return NumPy's twin of this series, which can print it."""
        twin = getattr(np.polynomial, self._basis._name)
        return twin(self.coef.numpy(), self.domain, self.window, self.symbol)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __str__(self) -> str:
        return str(self._on_host())

    def __format__(self, style: str) -> str:
        return format(self._on_host(), style)

    def _repr_latex_(self) -> Any:
        return self._on_host()._repr_latex_()

    def __len__(self) -> int:
        return len(self.coef)

    def __iter__(self) -> Iterator[vTensor]:
        return iter(self.coef)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SeriesOperators) or self._difference(other):
            return False
        return array_equal(self.coef, other.coef)

    def __pos__(self: Self) -> Self:
        return self

    def __neg__(self: Self) -> Self:
        return self._with(-self.coef)

    def __add__(self: Self, other: Any) -> Self:
        return self._with(self._basis.add(self.coef, self._coefficients(other)))

    def __sub__(self: Self, other: Any) -> Self:
        return self._with(self._basis.sub(self.coef, self._coefficients(other)))

    def __rsub__(self: Self, other: Any) -> Self:
        return self._with(self._basis.sub(other, self.coef))

    def __mul__(self: Self, other: Any) -> Self:
        return self._with(self._basis.mul(self.coef, self._coefficients(other)))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self: Self, power: int) -> Self:
        return self._with(self._basis.power(self.coef, power, self.maxpower))

    def __divmod__(self: Self, other: Any) -> tuple[Self, ...]:
        return tuple(map(self._with, self._basis.div(self.coef, self._coefficients(other))))

    def __rdivmod__(self: Self, other: Any) -> tuple[Self, ...]:
        return tuple(map(self._with, self._basis.div(other, self.coef)))

    def __truediv__(self: Self, other: Any) -> Self:
        if isinstance(other, SeriesOperators) or ndim(other):
            raise TypeError("/ divides a series by a number; for another series, use // and %")
        return self.__floordiv__(other)

    def __floordiv__(self: Self, other: Any) -> Self:
        return self.__divmod__(other)[0]

    def __rfloordiv__(self: Self, other: Any) -> Self:
        return self.__rdivmod__(other)[0]

    def __mod__(self: Self, other: Any) -> Self:
        return self.__divmod__(other)[1]

    def __rmod__(self: Self, other: Any) -> Self:
        return self.__rdivmod__(other)[1]
