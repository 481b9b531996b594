"""Constants, and the types and helpers that are NumPy's own.

None of these takes a tensor. The names of C's types, such as `intc`, are NumPy's scalar types.
"""

import numpy as _np
from numpy import typing as typing

from .._tensor.flat import flatiter as flatiter
from .._tensor.tensor import vTensor as _vTensor

ndarray = _vTensor

euler_gamma = _np.euler_gamma
little_endian = _np.little_endian
False_, True_ = _np.False_, _np.True_

dtype, dtypes, exceptions = _np.dtype, _np.dtypes, _np.exceptions
ScalarType, sctypeDict, typecodes = _np.ScalarType, _np.sctypeDict, _np.typecodes
issubdtype, mintypecode, typename = _np.issubdtype, _np.mintypecode, _np.typename

generic, number, flexible, character = _np.generic, _np.number, _np.flexible, _np.character
integer, signedinteger, unsignedinteger = _np.integer, _np.signedinteger, _np.unsignedinteger
inexact, floating, complexfloating = _np.inexact, _np.floating, _np.complexfloating

byte, short, intc, longlong, intp = _np.byte, _np.short, _np.intc, _np.longlong, _np.intp
ubyte, ushort, uintc, ulonglong = _np.ubyte, _np.ushort, _np.uintc, _np.ulonglong
uintp = _np.uintp
int_, uint = _np.int64, _np.uint64  # NumPy 1 gives them 32 bits on Windows
long, ulong = _np.dtype("l").type, _np.dtype("L").type
half, single, double, csingle, cdouble = _np.half, _np.single, _np.double, _np.csingle, _np.cdouble

printoptions = _np.printoptions
get_printoptions, set_printoptions = _np.get_printoptions, _np.set_printoptions
errstate, geterr, seterr = _np.errstate, _np.geterr, _np.seterr
iterable = _np.iterable
