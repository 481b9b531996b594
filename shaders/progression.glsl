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
// leave a mark in the lowest bit, which is all that rounding needs to know of them.

// Move the leading digit to bit 62, which leaves room for a carry.
Number normalized(Number x) {
    int shift = 62 - top_bit64(x.digits);
    int exponent = x.digits == ZERO64 ? -4096 : x.exponent - shift;
    return Number(x.negative, x.finite, exponent, shift_left64(x.digits, shift));
}

uvec2 wide_product(uint a, uint b) {
    uvec2 result;
    umulExtended(a, b, result.y, result.x);
    return result;
}

Number product_of(Number a, Number b) {
    uvec2 low = wide_product(a.digits.x, b.digits.x);
    uvec2 middle = add64(wide_product(a.digits.x, b.digits.y), wide_product(a.digits.y, b.digits.x));
    middle = add64(middle, uvec2(low.y, 0));
    uvec2 high = add64(wide_product(a.digits.y, b.digits.y), uvec2(middle.y, 0));
    high.x |= uint((low.x | middle.x) != 0u);
    return Number(a.negative != b.negative, true, a.exponent + b.exponent + 64, high);
}

Number sum_of(Number a, Number b) {
    bool swap = a.exponent < b.exponent || (a.exponent == b.exponent && below64(a.digits, b.digits));
    uvec2 large = swap ? b.digits : a.digits, small = swap ? a.digits : b.digits;
    int gap = abs(a.exponent - b.exponent);
    uvec2 aligned = shift_right64(small, gap);
    aligned.x |= uint(shift_left64(aligned, gap) != small);
    uvec2 digits = add64(large, a.negative == b.negative ? aligned : negate64(aligned));
    bool negative = digits == ZERO64 ? a.negative && b.negative : swap ? b.negative : a.negative;
    return Number(negative, true, max(a.exponent, b.exponent), digits);
}

// `step` is finite.
uvec2 term_in_integers(uvec2 i, uvec2 step, uvec2 start) {
    Number exact = product_of(normalized(from_integer(i, false)), normalized(from_float(step, 11, 52)));
    uvec2 product = to_float(exact, 11, 52);
    Number a = from_float(product, 11, 52), b = from_float(start, 11, 52);
    uvec2 sum = to_float(sum_of(normalized(a), normalized(b)), 11, 52);
    return !b.finite ? start : !a.finite ? product : sum;
}

// A float64 rounded down, as an integer.
uvec2 floor_of(uvec2 bits, bool is_signed) {
    Number x = from_float(bits, 11, 52);
    bool has_fraction = shift_left64(x.digits, clamp(64 + x.exponent, 0, 64)) != ZERO64;
    return subtract64(to_integer(x, 64, is_signed), uvec2(x.negative && has_fraction, 0));
}

#endif
