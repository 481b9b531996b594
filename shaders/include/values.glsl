// What the expressions of values.py need, and the arithmetic that GLSL lacks or defines otherwise
// than NumPy. Elementary functions are in math/.
#ifndef VKT_VALUES
#define VKT_VALUES

#include "cast.glsl"
#include "integer.glsl"

vec2 complex_of(uvec2 bits) { return uintBitsToFloat(bits); }
dvec2 complex_of(uvec4 bits) { return dvec2(packDouble2x32(bits.xy), packDouble2x32(bits.zw)); }
uvec2 bits_of(vec2 z) { return floatBitsToUint(z); }
uvec4 bits_of(dvec2 z) { return uvec4(unpackDouble2x32(z.x), unpackDouble2x32(z.y)); }

// These look at the bits, since a compiler may assume that there is no NaN.
bool is_nan(float x) { return (floatBitsToUint(x) & 0x7fffffffu) > 0x7f800000u; }
bool is_inf(float x) { return (floatBitsToUint(x) & 0x7fffffffu) == 0x7f800000u; }
bool sign_bit(float x) { return floatBitsToInt(x) < 0; }
float copy_sign(float x, float y) {
    return uintBitsToFloat(floatBitsToUint(x) & 0x7fffffffu | floatBitsToUint(y) & 0x80000000u);
}

uvec2 size_bits(double x) { return unpackDouble2x32(x) & uvec2(~0u, 0x7fffffffu); }
bool is_nan(double x) { return below64(uvec2(0, 0x7ff00000u), size_bits(x)); }
bool is_inf(double x) { return size_bits(x) == uvec2(0, 0x7ff00000u); }
bool sign_bit(double x) { return int(unpackDouble2x32(x).y) < 0; }
double copy_sign(double x, double y) {
    return packDouble2x32(size_bits(x) | uvec2(0, unpackDouble2x32(y).y & 0x80000000u));
}

float round_to_zero(float x) { return trunc(x); }
float round_down(float x) { return floor(x); }
float round_up(float x) { return ceil(x); }
float round_to_even(float x) { return roundEven(x); }

// Without AVX-512, lavapipe's own leave a double past 2^24 as it is, and round its ties wrongly.
double round_to_zero(double x) {
    uvec2 bits = unpackDouble2x32(x);
    int fraction_bits = 1075 - int(bitfieldExtract(bits.y, 20, 11));
    int dropped = mix(max(fraction_bits, 0), 63, fraction_bits > 52);
    return packDouble2x32(bits & shift_left64(uvec2(~0u), dropped));
}
double round_down(double x) {
    double near = round_to_zero(x);
    return mix(near, near - 1, x < near);
}
double round_up(double x) { return -round_down(-x); }
double round_to_even(double x) {
    precise double near = round_to_zero(x), rest = abs(x - near);
    bool odd = round_to_zero(0.5 * near) != 0.5 * near;
    return mix(near, near + copy_sign(1.0LF, x), mix(rest > 0.5, odd, rest == 0.5));
}

#define FOR_EACH_PRECISION(REAL, COMPLEX) \
    bool is_finite(REAL x) { return !is_nan(x) && !is_inf(x); } \
    bool is_nan(COMPLEX z) { return is_nan(z.x) || is_nan(z.y); } \
    bool is_inf(COMPLEX z) { return is_inf(z.x) || is_inf(z.y); } \
    bool is_finite(COMPLEX z) { return is_finite(z.x) && is_finite(z.y); } \
    bool less(REAL a, REAL b) { return a < b; } \
    bool less(COMPLEX a, COMPLEX b) { \
        return !is_nan(a) && !is_nan(b) && (a.x < b.x || (a.x == b.x && a.y < b.y)); \
    } \
    REAL maximum(REAL a, REAL b) { return is_nan(a) || (!is_nan(b) && a > b) ? a : b; } \
    REAL minimum(REAL a, REAL b) { return is_nan(a) || (!is_nan(b) && a < b) ? a : b; } \
    COMPLEX maximum(COMPLEX a, COMPLEX b) { return (is_nan(b) && !is_nan(a)) || less(a, b) ? b : a; } \
    COMPLEX minimum(COMPLEX a, COMPLEX b) { return (is_nan(b) && !is_nan(a)) || less(b, a) ? b : a; } \
    /* Else a square's x y + y x may become (x + x) y, which overflows. */ \
    COMPLEX multiply(COMPLEX a, COMPLEX b) { \
        precise REAL real = a.x * b.x - a.y * b.y, imaginary = a.x * b.y + a.y * b.x; \
        return COMPLEX(real, imaginary); \
    } \
    /* A sum and its rounding error. Beside an infinity that is NaN, and zero must keep -0.0. */ \
    REAL corrected(REAL sum, REAL error) { \
        precise REAL better = sum + error; \
        return is_finite(error) && error != 0 ? better : sum; \
    } \
    COMPLEX corrected(COMPLEX sum, COMPLEX error) { \
        return COMPLEX(corrected(sum.x, error.x), corrected(sum.y, error.y)); \
    } \
    REAL signum(REAL x) { return is_nan(x) ? x : REAL(x > 0) - REAL(x < 0); } \
    /* Not every driver keeps a zero's sign, or leaves a huge value alone. */ \
    REAL whole(REAL x, REAL rounded) { return abs(x) < 0.5 / REAL_STEP ? copy_sign(rounded, x) : x; }

#define REAL_STEP (1.0 / 16777216.0)
FOR_EACH_PRECISION(float, vec2)
#undef REAL_STEP
#define REAL_STEP (1.0LF / 9007199254740992.0LF)
FOR_EACH_PRECISION(double, dvec2)
#undef REAL_STEP

// On the bits of a float of any width, given those of its sign and of infinity.
uvec2 next_after(uvec2 a, uvec2 b, uvec2 sign, uvec2 infinity) {
    uvec2 from = a & ~sign, to = b & ~sign;
    bool outward = (a & sign) == (b & sign) && below64(from, to);
    uvec2 next = from == uvec2(0) ? b & sign | uvec2(1, 0) : add64(a, outward ? uvec2(1, 0) : uvec2(~0u));
    bool arrived = a == b || (from | to) == uvec2(0) || below64(infinity, to);
    return below64(infinity, from) ? a : arrived ? b : next;
}
uint next_after(uint a, uint b, uint sign, uint infinity) {
    return next_after(uvec2(a, 0), uvec2(b, 0), uvec2(sign, 0), uvec2(infinity, 0)).x;
}

// How two numbers compare, for mixed operands that no dtype of the device holds both of.
const int BELOW = 1, EQUAL = 2, ABOVE = 4, UNORDERED = 8;

int order(bool a_negative, uvec2 a, bool b_negative, uvec2 b) {
    if (a_negative != b_negative) return a_negative ? BELOW : ABOVE;
    return a == b ? EQUAL : below64(a, b) ? BELOW : ABOVE;
}

int order_of_float64_bits(uvec2 a, uvec2 b) {
    const uvec2 size = uvec2(~0u, 0x7fffffffu), infinity = uvec2(0, 0x7ff00000u);
    bool a_negative = int(a.y) < 0, b_negative = int(b.y) < 0;
    int result = order(a_negative, a_negative ? ~a : a, b_negative, b_negative ? ~b : b);
    result = ((a | b) & size) == uvec2(0) ? EQUAL : result;
    return below64(infinity, a & size) || below64(infinity, b & size) ? UNORDERED : result;
}

#endif
