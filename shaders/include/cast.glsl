// Conversions between dtypes, from bits to bits. They use integer arithmetic, because a device may
// truncate where NumPy rounds to even, flush subnormals, and lack the narrow and the wide types.
#ifndef VKT_CAST
#define VKT_CAST

#include "int64.glsl"

// Any real value, exactly: digits * 2^exponent. For infinity and NaN the digits are the fraction
// field, moved to the top.
struct Number {
    bool negative;
    bool finite;
    int exponent;
    uvec2 digits;
};

// The imaginary part of a real number. lavapipe folds x + 0 and x * 0 whatever x may be.
uint unknown_zero() { return gl_NumWorkGroups.z >> 31; }

uvec2 sign_extend(uint bits, int width) {
    int value = bitfieldExtract(int(bits), 0, width);
    return uvec2(value, value >> 31);
}

Number from_integer(uvec2 bits, bool is_signed) {
    bool negative = is_signed && int(bits.y) < 0;
    return Number(negative, true, 0, negative ? negate64(bits) : bits);
}

// An IEEE format is given by the widths of its exponent and fraction fields.
Number from_float(uvec2 bits, int e_width, int f_width) {
    uint head = shift_right64(bits, f_width).x, all_ones = (1u << e_width) - 1u;
    int field = int(head & all_ones), bias = int(all_ones >> 1);
    uvec2 one = shift_left64(uvec2(1, 0), f_width), fraction = bits & add64(one, uvec2(~0u));
    bool finite = field != int(all_ones);
    uvec2 digits = field == 0 ? fraction : fraction | one;
    digits = finite ? digits : shift_left64(fraction, 64 - f_width);
    return Number(head > all_ones, finite, max(field, 1) - bias - f_width, digits);
}

// digits / 2^n, to nearest, ties to even; n >= 1.
uvec2 round_off(uvec2 digits, int n) {
    uvec2 halves = shift_right64(digits, n - 1), kept = shift_right64(halves, 1);
    bool inexact = shift_left64(halves, n - 1) != digits;
    return add64(kept, uvec2(halves.x & (kept.x | uint(inexact)) & 1u, 0));
}

uvec2 to_float(Number x, int e_width, int f_width) {
    int all_ones = (1 << e_width) - 1, bias = all_ones >> 1;
    int top = clamp(x.exponent + top_bit64(x.digits), 1 - bias, bias + 1);
    int excess = top - f_width - x.exponent;
    uvec2 digits = excess > 0 ? round_off(x.digits, max(excess, 1))
                              : shift_left64(x.digits, max(-excess, 0));
    // The leading digit adds one to the exponent field, and so does a carry out of the rounding.
    uvec2 bits = add64(shift_left64(uvec2(top + bias - 1, 0), f_width), digits);
    uvec2 infinity = shift_left64(uvec2(all_ones, 0), f_width);
    uvec2 nan = infinity | shift_right64(x.digits | uvec2(0, 1u << 31), 64 - f_width);
    bool zero = x.digits == uvec2(0);
    bits = zero ? uvec2(0) : top > bias ? infinity : bits;
    bits = x.finite ? bits : zero ? infinity : nan;
    return bits | shift_left64(uvec2(x.negative, 0), e_width + f_width);
}

// Truncates. NumPy leaves what does not fit to the processor; this gives what x86 does for a signed
// result of `width` bits, the lowest value, and wraps a negative number into an unsigned one.
uvec2 to_integer(Number x, int width, bool is_signed) {
    uvec2 whole = x.exponent < 0 ? shift_right64(x.digits, max(-x.exponent, 0))
                                 : shift_left64(x.digits, max(x.exponent, 0));
    bool fits = x.finite && x.exponent + top_bit64(x.digits) < width - int(is_signed);
    return fits ? (x.negative ? negate64(whole) : whole) : shift_left64(uvec2(1, 0), width - 1);
}

// The common conversions, in a few instructions each.

uint float32_to_int32(uint bits) {
    bool fits = (bits & 0x7fffffffu) < 0x4f000000u;
    return fits ? uint(int(uintBitsToFloat(fits ? bits : 0u))) : 0x80000000u;
}

// value / 2^n, to nearest, ties to even; 1 <= n <= 31.
uint round_off(uint value, uint n) { return value + (1u << n - 1u) - 1u + (value >> n & 1u) >> n; }

#ifdef NATIVE_FLOAT16
// 124 is OpBitcast, for which GLSL 4.40 has no name.
spirv_instruction(id = 124) f16vec2 halves_of(uint bits);
spirv_instruction(id = 124) uint bits_of_halves(f16vec2 halves);

uint float16_to_float32(uint bits) { return floatBitsToUint(float(halves_of(bits).x)); }
uint float32_to_float16(uint bits) { return bits_of_halves(f16vec2(uintBitsToFloat(bits), 0)); }
#else
uint float16_to_float32(uint bits) {
    uint size = bits & 0x7fffu;
    uint normal = (size << 13) + (size >= 0x7c00u ? 0x70000000u : 0x38000000u);
    uint subnormal = floatBitsToUint(float(size) * (1.0 / 16777216.0));
    return (size < 0x400u ? subnormal : normal) | (bits & 0x8000u) << 16;
}

uint float32_to_float16(uint bits) {
    uint size = bits & 0x7fffffffu;
    uint normal = min(round_off(size - 0x38000000u, 13u), 0x7c00u);
    uint subnormal = round_off(size & 0x7fffffu | 0x800000u, clamp(126u - (size >> 23), 1u, 31u));
    uint nan = 0x7e00u | size >> 13 & 0x3ffu;
    return (size > 0x7f800000u ? nan : size < 0x38800000u ? subnormal : normal) | bits >> 31 << 15;
}
#endif

uint float32_to_bfloat16(uint bits) {
    return (bits & 0x7fffffffu) > 0x7f800000u ? bits >> 16 | 0x40u : round_off(bits, 16u);
}

#endif
