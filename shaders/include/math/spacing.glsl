// The step from a float to the next one away from zero. It works on the bits of any width, given
// those of the sign and of infinity, since the step is often subnormal.
#ifndef VKT_MATH_SPACING
#define VKT_MATH_SPACING

#include "integer.glsl"

uvec2 spacing(uvec2 a, uvec2 sign, uvec2 infinity) {
    int fraction_bits = top_bit64(infinity & negate64(infinity));
    uvec2 size = a & ~sign, direction = size == ZERO64 ? ZERO64 : a & sign;
    bool finite = below64(size, infinity);
    if (fraction_bits == 10 && direction != ZERO64) {  // NumPy steps a float16 upwards
        size.x -= 1u;
        direction = ZERO64;
    }
    int exponent = int(shift_right64(size, fraction_bits).x);
    uvec2 normal = shift_left64(uvec2(exponent - fraction_bits, 0), fraction_bits);
    uvec2 gap = exponent > fraction_bits ? normal : shift_left64(ONE64, max(exponent - 1, 0));
    gap = add64(size, ONE64) == infinity ? infinity : gap;
    return finite ? gap | direction : infinity | shift_left64(ONE64, fraction_bits - 1);
}

uint spacing(uint a, uint sign, uint infinity) {
    return spacing(uvec2(a, 0), uvec2(sign, 0), uvec2(infinity, 0)).x;
}

#endif
