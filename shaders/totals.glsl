// The arithmetic of the built-in reductions' accumulators.
#ifndef VKT_TOTALS
#define VKT_TOTALS

#include "values.glsl"

// Knuth's two-sum: what was lost when a + b was rounded to `sum`.
#define ROUNDING_ERROR(T) \
    T rounding_error(T a, T b, T sum) { \
        precise T from_b = sum - a; \
        precise T error = (a - (sum - from_b)) + (b - from_b); \
        return error; \
    }
ROUNDING_ERROR(float)
ROUNDING_ERROR(vec2)
ROUNDING_ERROR(double)
ROUNDING_ERROR(dvec2)

// Zero, infinity, NaN and subnormals have the exponent 0 here.
int exponent_of(float x) {
    int field = int(floatBitsToUint(x) >> 23 & 0xffu);
    return field == 0 || field == 0xff ? 0 : field - 127;
}
int exponent_of(double x) {
    int field = int(unpackDouble2x32(x).y >> 20 & 0x7ffu);
    return field == 0 || field == 0x7ff ? 0 : field - 1023;
}

// x * 2^n, in two steps, since 2^n may be out of range where the result is not.
float times_two_to(float x, int n) {
    n = clamp(n, -252, 254);
    precise float scaled = x * intBitsToFloat((n >> 1) + 127 << 23);
    scaled *= intBitsToFloat(n - (n >> 1) + 127 << 23);
    return scaled;
}
double times_two_to(double x, int n) {
    n = clamp(n, -2044, 2046);
    precise double scaled = x * packDouble2x32(uvec2(0, (n >> 1) + 1023 << 20));
    scaled *= packDouble2x32(uvec2(0, n - (n >> 1) + 1023 << 20));
    return scaled;
}

#define TOTALS_FOR(REAL, COMPLEX) \
    /* Once a sum has met an infinity, its error is NaN and means nothing. */ \
    REAL corrected(REAL sum, REAL error) { return is_finite(error) ? sum + error : sum; } \
    COMPLEX corrected(COMPLEX sum, COMPLEX error) { \
        return COMPLEX(corrected(sum.x, error.x), corrected(sum.y, error.y)); \
    } \
    int exponent_of(COMPLEX z) { return exponent_of(maximum(abs(z.x), abs(z.y))); } \
    COMPLEX times_two_to(COMPLEX z, int n) { \
        return COMPLEX(times_two_to(z.x, n), times_two_to(z.y, n)); \
    }
TOTALS_FOR(float, vec2)
TOTALS_FOR(double, dvec2)

// Signed integers in the order of the floats with these bits, so that subnormals keep their order
// where arithmetic flushes them. -0.0 comes just below 0.0. Each function is its own inverse.
uint float_order(uint bits) { return bits ^ uint(int(bits) >> 31) >> 1; }
uvec2 float_order(uvec2 bits) { return bits ^ uvec2(int(bits.y) >> 31) >> uvec2(0, 1); }

float float_of(uvec2 size) { return float(size.y) * 4294967296.0 + float(size.x); }

// a - b, which as an integer could need 65 bits.
float difference64(uvec2 a, uvec2 b, bool a_is_less) {
    float size = float_of(a_is_less ? subtract64(b, a) : subtract64(a, b));
    return a_is_less ? -size : size;
}

// 128-bit integers, as four words from the lowest.
uvec4 add128(uvec4 a, uvec4 b) {
    uvec2 low = add64(a.xy, b.xy);
    return uvec4(low, add64(add64(a.zw, b.zw), uvec2(below64(low, a.xy), 0)));
}

float float_of(uvec4 n) {
    bool negative = is_negative64(n.zw);
    n = negative ? add128(~n, uvec4(1, 0, 0, 0)) : n;
    float size = float_of(n.zw) * 18446744073709551616.0 + float_of(n.xy);
    return negative ? -size : size;
}

#endif
