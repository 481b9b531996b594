"""`vTensor.flags`."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from .._errors import warn
from .._layout.geometry import Geometry, is_row_major
from .._layout.overlap import overlaps_itself
from .._layout.views import reverse_axes

_SHORT = {
    "C": "c_contiguous",
    "F": "f_contiguous",
    "W": "writeable",
    "O": "owndata",
    "A": "aligned",
}


@dataclass
class Flags:
    """How a tensor lies in memory, by NumPy's names. A texture is not contiguous."""

    c_contiguous: bool
    f_contiguous: bool
    owndata: bool
    writeable: bool
    aligned: bool = True
    writebackifcopy: bool = False

    @staticmethod
    def of(geometry: Geometry) -> Flags:
        dense = [
            not geometry.packing and is_row_major(g) for g in (geometry, reverse_axes(geometry))
        ]
        return Flags(dense[0], dense[1], False, not overlaps_itself(geometry))

    @property
    def contiguous(self) -> bool:
        return self.c_contiguous

    @property
    def fortran(self) -> bool:
        return self.f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    def __getitem__(self, key: str) -> bool:
        try:
            return bool(getattr(self, _SHORT.get(key, key.lower())))
        except AttributeError:
            raise KeyError(f"there is no flag {key!r}") from None

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _SHORT.get(key, key.lower()), value)

    def __setattr__(self, name: str, value: bool) -> None:
        if name not in vars(self):
            vars(self)[name] = value
        elif name == "writeable" and self.writeable and not value:
            warn("vkt has no read-only tensors, so this one can still be written", RuntimeWarning)
        elif bool(value) != vars(self)[name]:
            raise ValueError(f"the flag {name} follows from the strides, and cannot be set")

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {value}\n" for name, value in asdict(self).items())
