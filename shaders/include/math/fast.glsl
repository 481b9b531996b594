// For jit's fast_math: the driver's own functions, where GLSL leaves ordinary arguments undefined.
#ifndef VKT_MATH_FAST
#define VKT_MATH_FAST

#include "values.glsl"

// Many drivers divide one exponential by another, which takes longer and overflows.
float fast_tanh(float x) { return 1 - 2 / (exp2(min(x, 10) * 2.88539008) + 1); }

// GLSL's own takes no base that is negative or zero.
float fast_pow(float x, float y) {
    float size = mix(pow(abs(x), y), mix(uintBitsToFloat(0x7f800000u), 0.0, y > 0), x == 0);
    float result = mix(size, copy_sign(size, x), fract(0.5 * y) == 0.5);
    result = mix(result, uintBitsToFloat(0x7fc00000u), all(bvec2(x < 0, fract(y) != 0)));
    return mix(result, 1.0, y == 0);
}

float fast_atan2(float y, float x) { return mix(atan(y, x), y, vec2(x, y) == vec2(0)); }

#endif
