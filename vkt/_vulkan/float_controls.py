"""What a device promises of its floats, once a shader asks by SPIR-V's execution modes."""

from __future__ import annotations

from typing import NamedTuple

from .api import Handle

# Of VkShaderFloatControlsIndependence: the widths that may differ from the others in a mode.
_ONLY_32_BIT, _ALL = 0, 1
_TOGETHER = ((16, 32, 64),)
_GROUPS: dict[int, tuple[tuple[int, ...], ...]] = {
    _ALL: ((16,), (32,), (64,)),
    _ONLY_32_BIT: ((16, 64), (32,)),
}


class FloatControls(NamedTuple):
    """The widths, in bits, for which a shader can ask for each mode."""

    specials: tuple[int, ...] = ()  # -0.0, infinity and NaN are kept
    subnormals: tuple[int, ...] = ()  # are not flushed to zero
    to_even: tuple[int, ...] = ()  # conversions round to nearest
    float32_is_independent: bool = False  # it can flush subnormals while the others keep them
    # The widths that must agree in their mode for subnormals, and in that for rounding.
    subnormal_groups: tuple[tuple[int, ...], ...] = ()
    rounding_groups: tuple[tuple[int, ...], ...] = ()

    @property
    def converts_float16(self) -> bool:
        """Whether the device's own conversions to and from float16 are NumPy's."""
        return all(16 in widths for widths in (self.specials, self.subnormals, self.to_even))


def float_controls(properties: Handle) -> FloatControls:
    """Read VkPhysicalDeviceVulkan12Properties."""

    def widths(mode: str, independence: int) -> tuple[int, ...]:
        return tuple(
            width
            for group in _GROUPS.get(independence, _TOGETHER)
            if all(getattr(properties, f"shader{mode}Float{width}") for width in group)
            for width in group
        )

    return FloatControls(
        widths("SignedZeroInfNanPreserve", _ALL),
        widths("DenormPreserve", properties.denormBehaviorIndependence),
        widths("RoundingModeRTE", properties.roundingModeIndependence),
        properties.denormBehaviorIndependence in (_ONLY_32_BIT, _ALL),
        _GROUPS.get(properties.denormBehaviorIndependence, _TOGETHER),
        _GROUPS.get(properties.roundingModeIndependence, _TOGETHER),
    )
