// `i * step + start`, rounded after each operation as NumPy's is. Everything is bits.
#ifndef VKT_PROGRESSION
#define VKT_PROGRESSION

#include "cast.glsl"
#include "integer.glsl"

uint term_in_float(uvec2 i, uint step, uint start) {
    // Each half is exact below 2^40, so only their sum rounds.
    precise float index = float(shift_right64(i, 16).x) * 65536.0 + float(i.x & 0xffffu);
    precise float term = index * uintBitsToFloat(step) + uintBitsToFloat(start);
    return floatBitsToUint(term);
}

uvec2 term_in_double(uvec2 i, uvec2 step, uvec2 start) {
    precise double index = double(i.y) * 4294967296.0LF + double(i.x);
    precise double term = index * packDouble2x32(step) + packDouble2x32(start);
    return unpackDouble2x32(term);
}

// For a device without float64 the same is done with integers. Digits that fall off the end
// leave a mark in the lowest bit, which is all that rounding needs to know of them. Choices are
// made by `mix`, because with this many branches SwiftShader would compile for a minute.

// Move the leading digit to bit 62, which leaves room for a carry.
Number normalized(Number x) {
    int top = top_bit64(x.digits), shift = max(62 - top, 0), drop = int(top == 63);
    uvec2 digits = shift_right64(shift_left64(x.digits, shift), drop) | uvec2(x.digits.x & drop, 0);
    return Number(x.negative, x.finite, mix(x.exponent + top - 62, -4096, top < 0), digits);
}

// To float64's 53 digits, and normalized.
Number rounded(Number x) {
    x = normalized(x);
    uvec2 up = add64(x.digits, uvec2(0x1ffu + (x.digits.x >> 10 & 1u), 0));
    uint carry = up.y >> 31;
    return Number(x.negative, true, x.exponent + int(carry), uvec2(up.x & ~0x3ffu, up.y >> carry));
}

uvec2 wide_product(uint a, uint b) {
    uvec2 result;
    umulExtended(a, b, result.y, result.x);
    return result;
}

Number product_of(Number a, Number b) {
    uvec2 x = a.digits, y = b.digits, low = wide_product(x.x, y.x);
    uvec2 middle = add64(add64(wide_product(x.x, y.y), wide_product(x.y, y.x)), uvec2(low.y, 0));
    uvec2 high = add64(wide_product(x.y, y.y), uvec2(middle.y, 0));
    high.x |= uint((low.x | middle.x) != 0u);
    return Number(a.negative != b.negative, true, a.exponent + b.exponent + 64, high);
}

Number sum_of(Number a, Number b) {
    bool swap = mix(a.exponent < b.exponent, below64(a.digits, b.digits), a.exponent == b.exponent);
    uvec2 large = mix(a.digits, b.digits, bvec2(swap)), small = a.digits ^ b.digits ^ large;
    int gap = abs(a.exponent - b.exponent);
    uvec2 aligned = shift_right64(small, gap);
    aligned.x |= uint(shift_left64(aligned, gap) != small);
    uvec2 digits = add64(large, mix(negate64(aligned), aligned, bvec2(a.negative == b.negative)));
    bool negative = mix(a.negative, b.negative, swap);
    negative = mix(negative, all(bvec2(a.negative, b.negative)), digits == ZERO64);
    return Number(negative, true, max(a.exponent, b.exponent), digits);
}

// `step` is finite. The exponent is clamped to the normal range, which no narrower type can tell.
uvec2 term_in_integers(uvec2 i, uvec2 step, uvec2 start) {
    Number first = normalized(from_float(start, 11, 52)), gap = normalized(from_float(step, 11, 52));
    Number index = normalized(Number(false, true, 0, i));
    Number sum = rounded(sum_of(rounded(product_of(index, gap)), first));
    uint field = uint(clamp(sum.exponent + 62 + 1023, 1, 2046));
    uvec2 bits = shift_right64(sum.digits, 10);
    bits.y = mix(bits.y & 0xfffffu | field << 20, 0u, bits.y == 0u) | uint(sum.negative) << 31;
    return mix(start, bits, bvec2(first.finite));
}

// A float64 rounded down, as an integer.
uvec2 floor_of(uvec2 bits, bool is_signed) {
    Number x = from_float(bits, 11, 52);
    bool has_fraction = shift_left64(x.digits, clamp(64 + x.exponent, 0, 64)) != ZERO64;
    return subtract64(to_integer(x, 64, is_signed), uvec2(x.negative && has_fraction, 0));
}

#endif
