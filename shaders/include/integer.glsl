// Integer arithmetic as NumPy has it. Division by zero gives zero, and nothing traps.
#ifndef VKT_INTEGER
#define VKT_INTEGER

#include "int64.glsl"

const uvec2 ZERO64 = uvec2(0), ONE64 = uvec2(1, 0);

bool is_negative64(uvec2 a) { return int(a.y) < 0; }
uvec2 subtract64(uvec2 a, uvec2 b) { return add64(a, negate64(b)); }
uvec2 abs64(uvec2 a) { return is_negative64(a) ? negate64(a) : a; }
bool less64(uvec2 a, uvec2 b) { return below64(a ^ uvec2(0, 1u << 31), b ^ uvec2(0, 1u << 31)); }

uvec2 multiply64(uvec2 a, uvec2 b) {
    uint high, low;
    umulExtended(a.x, b.x, high, low);
    return uvec2(low, high + a.x * b.y + a.y * b.x);
}

// Each `divide` returns the quotient, rounded down, and then the remainder.

uvec2 divide(uint a, uint b) {
    uint quotient = a / max(b, 1u);
    return b == 0u ? uvec2(0) : uvec2(quotient, a - quotient * b);
}

// Vulkan leaves the remainder of a negative number undefined, so this works on magnitudes.
ivec2 divide(int a, int b) {
    int truncated = int(divide(uint(a < 0 ? -a : a), uint(b < 0 ? -b : b)).x);
    int quotient = (a ^ b) < 0 ? -truncated : truncated, rest = b == 0 ? 0 : a - quotient * b;
    return rest != 0 && (a ^ b) < 0 ? ivec2(quotient - 1, rest + b) : ivec2(quotient, rest);
}

uvec4 divide64(uvec2 a, uvec2 b) {
    if ((a.y | b.y) == 0u || b == ZERO64) {
        uvec2 small = divide(a.x, b.x);
        return uvec4(small.x, 0, small.y, 0);
    }
    uvec2 quotient = ZERO64;
    for (int n = top_bit64(a) - top_bit64(b); n >= 0; n--) {
        uvec2 multiple = shift_left64(b, n);
        bool fits = !below64(a, multiple);
        a = fits ? subtract64(a, multiple) : a;
        quotient = shift_left64(quotient, 1) | uvec2(fits, 0);
    }
    return uvec4(quotient, a);
}

uvec4 divide_signed64(uvec2 a, uvec2 b) {
    uvec4 sizes = divide64(abs64(a), abs64(b));
    bool opposite = is_negative64(a ^ b), inexact = sizes.zw != ZERO64;
    uvec2 quotient = !opposite ? sizes.xy : inexact ? ~sizes.xy : negate64(sizes.xy);
    uvec2 rest = is_negative64(a) ? negate64(sizes.zw) : sizes.zw;
    return uvec4(quotient, opposite && inexact ? add64(rest, b) : rest);
}

uint power(uint base, uint exponent) {
    uint result = 1u;
    for (; exponent != 0u; exponent >>= 1, base *= base) result *= (exponent & 1u) != 0u ? base : 1u;
    return result;
}

uvec2 power64(uvec2 base, uvec2 exponent) {
    uvec2 result = ONE64;
    for (; exponent != ZERO64; exponent = shift_right64(exponent, 1), base = multiply64(base, base)) {
        result = multiply64(result, (exponent.x & 1u) != 0u ? base : ONE64);
    }
    return result;
}

// A negative exponent gives the true power, truncated.
int power(int base, int exponent) {
    return exponent < 0 && base != 1 && base != -1 ? 0 : int(power(uint(base), uint(exponent)));
}

uvec2 power_signed64(uvec2 base, uvec2 exponent) {
    return is_negative64(exponent) && abs64(base) != ONE64 ? ZERO64 : power64(base, exponent);
}

// A count that is negative or past the width shifts everything out.
uint shift_left(uint a, uint n) { return n < 32u ? a << (n & 31u) : 0u; }
uint shift_right(uint a, uint n) { return n < 32u ? a >> (n & 31u) : 0u; }
int shift_count(uvec2 n) { return n.y == 0u ? int(min(n.x, 64u)) : 64; }

uvec2 shift_right_signed64(uvec2 a, int n) {
    uvec2 sign = uvec2(int(a.y) >> 31);
    return shift_right64(a ^ sign, n) ^ sign;
}

#endif
