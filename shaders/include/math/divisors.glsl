// C's remainder, which has the dividend's sign, and common divisors and multiples of integers.
#ifndef VKT_MATH_DIVISORS
#define VKT_MATH_DIVISORS

#include "integer.glsl"

uint fmod32(uint a, uint b) { return divide(a, b).y; }
uvec2 fmod64(uvec2 a, uvec2 b) { return divide64(a, b).zw; }

// Euclid's algorithm.
uint gcd32(uint a, uint b) {
    while (b != 0u) {
        uint rest = a % max(b, 1u);
        a = b;
        b = rest;
    }
    return a;
}

int trailing_zeros64(uvec2 a) { return mix(findLSB(a.x), 32 + findLSB(a.y), a.x == 0u); }

// Stein's, since a division of 64 bits is a loop itself.
uvec2 gcd64(uvec2 a, uvec2 b) {
    if (a == ZERO64 || b == ZERO64) return a | b;
    int twos = trailing_zeros64(a | b);
    a = shift_right64(a, trailing_zeros64(a));
    while (b != ZERO64) {
        b = shift_right64(b, trailing_zeros64(b));
        bvec2 swap = bvec2(below64(b, a));
        uvec2 lesser = mix(a, b, swap);
        b = subtract64(mix(b, a, swap), lesser);
        a = lesser;
    }
    return shift_left64(a, twos);
}

uint lcm32(uint a, uint b) { return divide(a, gcd32(a, b)).x * b; }
uvec2 lcm64(uvec2 a, uvec2 b) { return multiply64(divide64(a, gcd64(a, b)).xy, b); }

// The signed forms work on magnitudes.

uint magnitude32(int a) { return uint(a < 0 ? -a : a); }

int fmod32(int a, int b) { return (a < 0 ? -1 : 1) * int(fmod32(magnitude32(a), magnitude32(b))); }
int gcd32(int a, int b) { return int(gcd32(magnitude32(a), magnitude32(b))); }
int lcm32(int a, int b) { return int(lcm32(magnitude32(a), magnitude32(b))); }

uvec2 signed_fmod64(uvec2 a, uvec2 b) {
    uvec2 rest = fmod64(abs64(a), abs64(b));
    return is_negative64(a) ? negate64(rest) : rest;
}
uvec2 signed_gcd64(uvec2 a, uvec2 b) { return gcd64(abs64(a), abs64(b)); }
uvec2 signed_lcm64(uvec2 a, uvec2 b) { return lcm64(abs64(a), abs64(b)); }

#endif
