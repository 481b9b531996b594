// Exponents, arithmetic in twice the precision, and square roots.
// A "pair" is a REAL2 that stands for the unrounded sum of its parts, the greater first.

#ifndef VKT_MATH_CONSTANTS
#define VKT_MATH_CONSTANTS
#define TWO_TO(n) with_top_word(REAL(0), uint((n) + REAL_BIAS) << REAL_SHIFT)
#define M_INFINITY TWO_TO(REAL_BIAS + 1)
#define M_NAN with_top_word(REAL(0), 0x7fffffffu >> REAL_SHIFT - 1 << REAL_SHIFT - 1)
// Below the first, x^2 is lost beside x. Above the second, 1 is.
#define M_TINY TWO_TO(-REAL_DIGITS - 1)
#define M_HUGE TWO_TO(REAL_DIGITS + 1)
// Its last digit is the units, so its sum with a whole number has that number in its low bits.
#define M_UNITS (REAL(3 << 22) * REAL(1 << REAL_DIGITS - 24))

// A _HIGH has at most 15 digits, so that small multiples of it are exact. Its _LOW is the rest.
#define M_LN2 REAL(0.6931471805599453LF)
#define M_LN2_HIGH REAL(0.693145751953125LF)
#define M_LN2_LOW REAL(1.4286068203094173e-06LF)
#define M_LOG2E REAL(1.4426950408889634LF)
#define M_LOG2E_HIGH REAL(1.44268798828125LF)
#define M_LOG2E_LOW REAL(7.05260771340736e-06LF)
#define M_LOG10E REAL(0.4342944819032518LF)
#define M_LOG10E_HIGH REAL(0.434326171875LF)
#define M_LOG10E_LOW REAL(-3.168997174817235e-05LF)
#define M_HALF_PI REAL(1.5707963267948966LF)
#define M_HALF_PI_HIGH REAL(1.57080078125LF)
#define M_HALF_PI_LOW REAL(-4.454455103380769e-06LF)
#endif

// Unlike abs and -, these never flush.
REAL unsigned_of(REAL x) { return with_top_word(x, top_word(x) & 0x7fffffffu); }
REAL negated_if(bool negate, REAL x) { return with_top_word(x, top_word(x) ^ uint(negate) << 31); }

// A moderate x rounded to a whole number, which is also n. lavapipe 26 does int(x) lane by lane.
REAL nearest(REAL x, out int n) {
    precise REAL rounded = round_to_even(x), shifted = rounded + M_UNITS;
    n = int(low_word(shifted) << 10) >> 10;
    return rounded;
}

// Finite and not zero.
bool is_ordinary(REAL x) {
    bool finite = (top_word(x) & 0x7fffffffu) < top_word(M_INFINITY), zero = is_zero_bits(x);
    return finite && !zero;
}

// The m in [1, 2) with |x| = m 2^exponent. Zero gets an exponent below all others.
REAL significand(REAL x, out int exponent) {
    const uint fraction = (1u << REAL_SHIFT) - 1u, one = uint(REAL_BIAS) << REAL_SHIFT;
    uint word = top_word(x) & 0x7fffffffu;
    bool subnormal = word <= fraction;
    precise REAL raised = with_top_word(x, word | one) - 1;
    x = subnormal ? raised : x;
    word = top_word(x) & 0x7fffffffu;
    exponent = int(word >> REAL_SHIFT) - (subnormal ? 2 * REAL_BIAS - 1 : REAL_BIAS);
    return with_top_word(x, word & fraction | one);
}

// The same with x's sign; a zero, an infinity or a NaN stays as it is.
REAL normalized(REAL x, out int exponent) {
    REAL m = copy_sign(significand(x, exponent), x);
    return mix(x, m, is_ordinary(x));
}

// x 2^n, for a moderate x and any n.
REAL times_two_to(REAL x, int n) {
    n = clamp(n, 2 - 2 * REAL_BIAS, 2 * REAL_BIAS);
    precise REAL result = x * TWO_TO(n >> 1) * TWO_TO(n - (n >> 1));
    return result;
}

// v / 2^exponent, with the greater finite part in [1, 2). Scaled by an infinity's exponent, the
// other part would be subnormal, which only some drivers keep.
REAL2 normalized(REAL2 v, out int exponent) {
    ivec2 own;
    v = REAL2(normalized(v.x, own.x), normalized(v.y, own.y));
    own = mix(own.yx, own, bvec2(is_finite(v.x), is_finite(v.y)));
    exponent = max(own.x, own.y);
    return REAL2(times_two_to(v.x, own.x - exponent), times_two_to(v.y, own.y - exponent));
}

// a + b as a pair, where |a| >= |b| or the sum is exact (Dekker).
REAL2 ordered_sum(REAL a, REAL b) {
    precise REAL sum = a + b, error = (a - sum) + b;
    return REAL2(sum, error);
}

// a + b as a pair (Knuth).
REAL2 unrounded_sum(REAL a, REAL b) {
    precise REAL sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
    return REAL2(sum, error);
}

// a b as a pair (Dekker).
REAL2 unrounded_product(REAL a, REAL b) {
    precise REAL a1 = high_half(a), a2 = a - a1, b1 = high_half(b), b2 = b - b1, product = a * b;
    precise REAL error = (a1 * b1 - product) + a1 * b2 + a2 * b1 + a2 * b2;
    return REAL2(product, error);
}

// a / b for operands within 2^±60 of 1, zeros, infinities and NaN. It is exact where that can be,
// and else within 0.501 ulps. Many GPUs' own division is a product with a rough reciprocal.
REAL quotient(REAL a, REAL b) {
#ifdef EXACT_DIVISION_AND_SQRT
    precise REAL exact = a / b;
    return exact;
#else
    // Long division with two digits. The first is short, so that its remainder is exact whether
    // or not the device fuses a multiply-add. Mesa 22 would merge two of those with a common factor.
    precise REAL inverse = 1 / b, estimate = a * inverse, first = high_half(estimate);
    precise REAL high = high_half(b), low = b - high, rest = fma(first, -high, a);
    REAL both = fma(fma(-first, low, rest), inverse, first);
    return mix(estimate, both, abs(both) > 0);  // which is false for a zero's sign, and for NaN
#endif
}

// The steps of Newton's method below fall a little short, so that they never move an estimate that
// is correctly rounded already.
#define M_SHORT_STEP REAL(0.999999)

// a over the pair b, to half an ulp. Neither may be near overflow, nor b near underflow.
REAL refined_quotient(REAL a, REAL2 b) {
    REAL estimate = a / b.x;
    REAL2 back = unrounded_product(estimate, b.x);
    precise REAL residual = (a - back.x) - back.y - estimate * b.y;
    precise REAL refined = estimate + residual * M_SHORT_STEP / b.x;
    return mix(refined, estimate, abs(a) < TWO_TO(2 * REAL_DIGITS - REAL_BIAS));
}

REAL m_sqrt(REAL x) {
    int exponent;
    REAL m = significand(x, exponent);
    m *= REAL(1 + (exponent & 1));
#ifdef EXACT_DIVISION_AND_SQRT
    precise REAL root = sqrt(m);
#else
    precise REAL estimate = sqrt(m), high = high_half(estimate), low = estimate - high;
    precise REAL residual = (m - high * high) - 2 * high * low - low * low;
    precise REAL root = estimate + residual * (M_SHORT_STEP / 2) / estimate;
#endif
    root *= TWO_TO(exponent >> 1);
    bool zero = is_zero_bits(x), negative = sign_bit(x);
    return mix(mix(x, root, is_ordinary(x)), M_NAN, negative && !zero);
}

REAL m_hypot(REAL x, REAL y) {
    int exponent;
    REAL2 v = normalized(REAL2(x, y), exponent);
    REAL result = times_two_to(m_sqrt(v.x * v.x + v.y * v.y), exponent);
    return mix(result, M_INFINITY, any(bvec2(is_inf(x), is_inf(y))));
}

// Two steps of Newton's method from the driver's estimate. The residual is exact, and so is the
// root of a cube.
REAL m_cbrt(REAL x) {
    int exponent;
    REAL m = significand(x, exponent);
    int third = (exponent + 3 * REAL_BIAS) / 3 - REAL_BIAS;
    m *= TWO_TO(exponent - 3 * third);
    precise REAL root = REAL(pow(float(m), 1.0 / 3));
    [[unroll]] for (int i = 0; i < 2; i++) {
        REAL2 square = unrounded_product(root, root), cube = unrounded_product(square.x, root);
        root -= ((cube.x - m) + (cube.y + square.y * root)) / (3 * square.x);
    }
    return mix(x, copy_sign(root * TWO_TO(third), x), is_ordinary(x));
}

// The two parts of frexp.
REAL m_mantissa(REAL x) {
    int exponent;
    return normalized(x, exponent) * 0.5;
}
int m_exponent(REAL x) {
    int exponent;
    significand(x, exponent);
    return mix(0, exponent + 1, is_ordinary(x));
}

// n is an int64.
REAL m_ldexp(REAL x, uvec2 n) {
    int exponent, sign = int(n.y) >> 31;
    REAL m = normalized(x, exponent);
    uvec2 size = n ^ uint(sign);
    int shift = int(mix(4096u, min(size.x, 4096u), size.y == 0u)) ^ sign;
    return times_two_to(m, exponent + shift);
}

REAL m_heaviside(REAL x, REAL at_zero) {
    return mix(mix(REAL(!sign_bit(x)), at_zero, is_zero_bits(x)), x, is_nan(x));
}
