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

// Signed integers in the order of the floats with these bits, so that subnormals keep their order
// where arithmetic flushes them. -0.0 comes just below 0.0. Each function is its own inverse.
uint float_order(uint bits) { return bits ^ uint(int(bits) >> 31) >> 1; }
uvec2 float_order(uvec2 bits) { return bits ^ uvec2(int(bits.y) >> 31) >> uvec2(0, 1); }

// Of some floats' bits: the greatest as signed integers, the greatest unsigned, the least unsigned.
uvec3 join_extremes(uvec3 a, uvec3 b) {
    return uvec3(max(int(a.x), int(b.x)), max(a.y, b.y), min(a.z, b.z));
}

bool has_nan(uvec3 extremes) { return any(bvec2(int(extremes.x) > 0x7f800000, extremes.y > 0xff800000u)); }

// The float_order of the greatest or least of those floats. A NaN beats all others.
int maximum_key(uvec3 extremes) {
    uint bits = mix(extremes.z, extremes.x, int(extremes.x) >= 0);
    return mix(int(float_order(bits)), 0x7fffffff, has_nan(extremes));
}

int minimum_key(uvec3 extremes) {
    uint bits = mix(extremes.z, extremes.y, int(extremes.y) < 0);
    return mix(int(float_order(bits)), int(1u << 31), has_nan(extremes));
}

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
