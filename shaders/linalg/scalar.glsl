// An element of a matrix: VALUE is float, double, vec2 or dvec2, and REAL the type of its parts.
// Sums, differences and products with a REAL are GLSL's own. linalg/scalars.py chooses the type.
// The m_* functions and the macros of math/ come with it: m_divide, m_sqrt, TWO_TO and so on.

#if IS_COMPLEX
#include "math/complex.glsl"
#else
#include "math/real.glsl"
#endif
#define REAL_WORDS SCALAR_WORDS
#include "math/precision.glsl"

#define EPSILON TWO_TO(1 - REAL_DIGITS)
#define SMALLEST_NORMAL TWO_TO(1 - REAL_BIAS)

// Between values and what load_ and store_ take, for operands of the real and of the full dtype.
#if REAL_WORDS == 1
#define decode_real uintBitsToFloat
#define encode_real floatBitsToUint
#else
#define decode_real packDouble2x32
#define encode_real unpackDouble2x32
#endif

#if IS_COMPLEX

#define VALUE REAL2
#define decode complex_of
#define encode bits_of

VALUE from_real(REAL x) { return VALUE(x, 0); }
REAL real_part(VALUE z) { return z.x; }
REAL imaginary_part(VALUE z) { return z.y; }
VALUE conj(VALUE z) { return VALUE(z.x, -z.y); }
VALUE times(VALUE a, VALUE b) { return fma(VALUE(-a.y, a.y), b.yx, a.x * b); }
VALUE multiply_add(VALUE a, VALUE b, VALUE c) {
    return fma(VALUE(-a.y, a.y), b.yx, fma(a.xx, b, c));
}
REAL modulus(VALUE z) { return m_abs(z); }
REAL squared_modulus(VALUE z) { return fma(z.x, z.x, z.y * z.y); }
// Within a factor of 1.5 of the modulus, and much cheaper.
REAL sum_of_parts(VALUE z) { return abs(z.x) + abs(z.y); }
REAL greater_part(VALUE z) { return max(abs(z.x), abs(z.y)); }

#else

#define VALUE REAL
#define decode decode_real
#define encode encode_real

VALUE from_real(REAL x) { return x; }
REAL real_part(VALUE x) { return x; }
REAL imaginary_part(VALUE x) { return REAL(0); }
VALUE conj(VALUE x) { return x; }
VALUE times(VALUE a, VALUE b) { return a * b; }
VALUE multiply_add(VALUE a, VALUE b, VALUE c) { return fma(a, b, c); }
REAL modulus(VALUE x) { return abs(x); }
REAL squared_modulus(VALUE x) { return x * x; }
REAL sum_of_parts(VALUE x) { return abs(x); }
REAL greater_part(VALUE x) { return abs(x); }

#endif
