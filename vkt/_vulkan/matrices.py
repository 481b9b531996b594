"""The products of cooperative matrices that a device lists."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .api import Handle, array, check, enumerate_all, ffi, query, struct, vk, words_struct
from .capabilities import Features
from .instance import extension_function, instance

SCOPES = {1: "device", 2: "workgroup", 3: "subgroup", 5: "queue family"}  # SPIR-V's numbers too
_NUMBERS = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64"
_COMPONENTS = dict(enumerate(_NUMBERS.split()))  # by VkComponentTypeKHR
_COMPONENTS |= {1000141000: "bfloat16", 1000491002: "float8_e4m3fn", 1000491003: "float8_e5m2"}
_FLEXIBLE_DIMENSIONS, _MATRIX_2_PROPERTIES = 1000593001, 1000593002  # of VkStructureType


@dataclass(frozen=True, kw_only=True)
class CooperativeMatrix:
    """A product `a @ b + c` of cooperative matrices that a device can compute.

    Attributes:
        m: The rows of `a`, `c` and the result.
        n: The columns of `b`, `c` and the result.
        k: The columns of `a`, and the rows of `b`.
        a: The name of its elements' dtype, such as `"float16"`.
        b: The same for `b`.
        c: The same for `c`.
        result: The same for the result.
        saturating: Whether integer sums saturate. The shader must ask for the same.
        scope: `"subgroup"` or `"workgroup"`: the invocations that share a matrix.
        flexible: Whether multiples of `m`, `n` and `k` will do too (`VK_NV_cooperative_matrix2`).
        invocations: For the scope of a workgroup, the size that it must have; otherwise 0.

    Examples:
        >>> halves = [each for each in vkt.device().cooperative_matrices if each.a == "float16"]
        >>> all(each.b == "float16" for each in halves)
        True
    """

    m: int
    n: int
    k: int
    a: str
    b: str
    c: str
    result: str
    saturating: bool = False
    scope: str = "subgroup"
    flexible: bool = False
    invocations: int = 0

    def __str__(self) -> str:
        """Return it in a line, as in `16x8x16 float16 @ float16 + float32`, with sizes m, n, k."""
        text = f"{self.m}x{self.n}x{self.k} {self.a} @ {self.b} + {self.c}"
        text = "multiples of " * self.flexible + text
        text += f" -> {self.result}" * (self.result != self.c) + " saturating" * self.saturating
        text += f" in a {self.scope}" * (self.scope != "subgroup")
        return text + f" of {self.invocations}" * bool(self.invocations)


class Matrices(NamedTuple):
    products: tuple[CooperativeMatrix, ...] = ()
    # The limits of VK_NV_cooperative_matrix2, or 0.
    max_invocations: int = 0  # of a workgroup that shares a matrix
    max_side: int = 0
    reserved_shared_bytes: int = 0  # in such a workgroup


def are_for_compute(physical: Handle) -> bool:
    stages = struct("VkPhysicalDeviceCooperativeMatrixPropertiesKHR")
    query(physical, "Properties2", pNext=stages)
    return bool(stages.cooperativeMatrixSupportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT)


def matrices_of(physical: Handle, features: Features) -> Matrices:
    if not features.cooperative_matrix:
        return Matrices()
    products = list(fixed_products(physical))
    if "cooperativeMatrixFlexibleDimensions" not in features.vulkan:
        return Matrices(tuple(products))
    properties, limits = words_struct(_MATRIX_2_PROPERTIES)
    query(physical, "Properties2", pNext=properties)
    return Matrices((*products, *_flexible_products(physical)), *limits[0:3])


def fixed_products(physical: Handle) -> Iterator[CooperativeMatrix]:
    function = extension_function(instance(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    item = "VkCooperativeMatrixPropertiesKHR"
    for each in enumerate_all(function, item, physical) if function else ():
        types = each.AType, each.BType, each.CType, each.ResultType
        sides = each.MSize, each.NSize, each.KSize
        yield from _product(*sides, *types, each.saturatingAccumulation, each.scope)


def _flexible_products(physical: Handle) -> Iterator[CooperativeMatrix]:
    """The `vulkan` package declares neither the function nor its structure of ten words."""
    name = "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV"
    address = vk.vkGetInstanceProcAddr(instance(), name.encode())
    function = ffi.cast("VkResult (*)(VkPhysicalDevice, uint32_t *, void *)", address)
    if not function:
        return
    count, header = ffi.new("uint32_t *"), ffi.sizeof("VkBaseOutStructure") // 4
    check(function(physical, count, ffi.NULL), name)
    stride = header + 10
    words = array("uint32_t", [_FLEXIBLE_DIMENSIONS, *[0] * (stride - 1)] * count[0])
    check(function(physical, count, words), name)
    for at in range(0, count[0] * stride, stride):
        yield from _product(*words[at + header : at + stride], flexible=True)


def _product(*words: int, flexible: bool = False) -> Iterator[CooperativeMatrix]:
    """Yield nothing for a type that is newer than vkt, which no shader here can declare."""
    m, n, k, *types, saturating, scope = words[:9]
    if all(number in _COMPONENTS for number in types) and scope in SCOPES:
        a, b, c, result = (_COMPONENTS[number] for number in types)
        yield CooperativeMatrix(
            m=m,
            n=n,
            k=k,
            a=a,
            b=b,
            c=c,
            result=result,
            saturating=bool(saturating),
            scope=SCOPES[scope],
            flexible=flexible,
            invocations=words[9] if flexible else 0,
        )
