// Elementary functions, named p_*, that give the same bits on every device. They are good to a few
// ulps, and take a subnormal for zero.

// Of Newton's method from 5 %, and of the series of atanh and sin.
#define STEPS (REAL_WORDS + 2)
#define TERMS (4 * REAL_WORDS + 2)

REAL p_flushed(REAL x) { return mix(x, REAL(0), abs(x) < TWO_TO(1 - REAL_BIAS)); }

precise REAL p_inverse(REAL x) {
    const uint mirror = uint(2 * REAL_BIAS << REAL_SHIFT) - (1u << REAL_SHIFT) / 10u;
    REAL y = with_top_word(REAL(0), mirror - top_word(x));
    [[unroll]] for (int i = 0; i < STEPS; i++) y += y * (1 - x * y);
    y = mix(y, REAL(0), abs(x) > TWO_TO(REAL_BIAS - 2));
    return mix(y, M_INFINITY, abs(x) < TWO_TO(1 - REAL_BIAS));
}

precise REAL p_sqrt(REAL x) {
    REAL y = rough_inverse_root(x);
    [[unroll]] for (int i = 0; i < STEPS; i++) y *= REAL(1.5) - x * y * y * REAL(0.5);
    return mix(mix(x * y, x, is_inf(x)), REAL(0), x < TWO_TO(1 - REAL_BIAS));
}

// atanh(s) = s + s^3 p(z), for z = s^2 <= 0.04. With -z it is atan's.
precise REAL p_atanh_series(REAL z) {
    const REAL terms[] = REAL[](FOR_EACH_TERM(ATANH_TERM, REAL));
    REAL series = terms[TERMS - 1];
    [[unroll]] for (int i = TERMS - 2; i > 0; i--) series = series * z + terms[i];
    return series;
}

// log(x) - less, where x = 1 + t. Near 1, it is t that has the digits.
precise REAL p_log(REAL x, REAL t, REAL less) {
    int exponent;
    REAL m = significand(x, exponent);
    bool halve = m > 1.4142135;
    exponent += int(halve);
    REAL f = mix(mix(m, m * REAL(0.5), halve) - 1, t, exponent == 0), s = f * p_inverse(2 + f);
    REAL result = (REAL(exponent) * M_LN2 + f - less) + s * (2 * s * s * p_atanh_series(s * s) - f);
    return mix(mix(result, x, is_inf(x)), -M_INFINITY, x < TWO_TO(1 - REAL_BIAS));
}

precise REAL p_log(REAL x) { return p_log(x, x - 1, REAL(0)); }
precise REAL p_log1p(REAL t) { return p_log(1 + t, t, REAL(0)); }
precise REAL p_log1p_minus(REAL t) { return p_log(1 + t, t, t); }

// exp(x) - less.
precise REAL p_exp(REAL x, REAL less) {
    int k;
    REAL bounded = clamp(x, -REAL_BIAS, REAL_BIAS), steps = nearest(bounded * M_LOG2E, k);
    REAL r = (bounded - steps * M_LN2_HIGH) - steps * M_LN2_LOW, series = REAL(1);
    const REAL ratios[] = REAL[](
        REAL(0.5), REAL(1.0LF / 3), REAL(0.25), REAL(1.0LF / 5), REAL(1.0LF / 6), REAL(1.0LF / 7),
        REAL(0.125), REAL(1.0LF / 9), REAL(1.0LF / 10), REAL(1.0LF / 11), REAL(1.0LF / 12), REAL(1.0LF / 13));
    [[unroll]] for (int i = 6 * REAL_WORDS - 1; i >= 0; i--) series = 1 + r * ratios[i] * series;
    REAL whole = p_flushed(times_two_to(1 + r * series, k));
    return mix(whole - less, (1 - less) + r * series, k == 0);
}

REAL p_exp(REAL x) { return p_exp(x, REAL(0)); }
REAL p_expm1(REAL x) { return p_exp(x, REAL(1)); }

// sin(x pi / 2), for |x| <= 1.
precise REAL p_sine(REAL x) {
    const REAL ratios[] = REAL[](FOR_EACH_TERM(SINE_RATIO, REAL));
    REAL angle = x * M_HALF_PI, series = REAL(1);
    [[unroll]] for (int i = TERMS - 1; i >= 0; i--) series = 1 - angle * angle * ratios[i] * series;
    return angle * series;
}

// Halving the angle three times brings any tangent within the series' range.
precise REAL p_atan(REAL t) {
    [[unroll]] for (int i = 0; i < 3; i++) t *= p_inverse(1 + p_sqrt(1 + t * t));
    return 8 * (t - t * t * t * p_atanh_series(-t * t));
}

// A "pair" stands for the unrounded sum of its parts. With them, float places a mean of 1e18 to
// within a small part of a standard deviation.

precise REAL2 p_complement(REAL2 p) {
    REAL2 q = ordered_sum(REAL(1), -p.x);
    return ordered_sum(q.x, q.y - p.y);
}

precise REAL2 p_product(REAL2 a, REAL2 b) {
    REAL2 product = unrounded_product(a.x, b.x);
    return ordered_sum(product.x, product.y + (a.x * b.y + a.y * b.x));
}

// For b >= 1, or for 0 / 0, which gives 0.
precise REAL2 p_quotient(REAL2 a, REAL2 b) {
    REAL inverse = p_inverse(max(b.x, 1)), rough = a.x * inverse;
    REAL2 rest = a - p_product(REAL2(rough, 0), b);
    return ordered_sum(rough, (rest.x + rest.y) * inverse);
}

// A 64-bit count as a pair, from three pieces that convert exactly.
precise REAL2 TYPED(pair)(uvec2 n) {
    REAL top = REAL(int(n.y >> 10)) * TWO_TO(42), bottom = REAL(int(n.x & 0x1fffffu));
    REAL2 upper = ordered_sum(top, REAL(int((n.y & 1023u) << 11 | n.x >> 21)) * TWO_TO(21));
    REAL2 sum = ordered_sum(upper.x, bottom);
    return REAL2(sum.x, sum.y + upper.y);
}

// The whole part as an int64, or else the largest.
uvec2 p_count(REAL x) {
    return mix(uvec2(~0u, ~0u >> 1), to_integer(number_of(x), 64, true), bvec2(abs(x) < TWO_TO(63)));
}

// The same, with noise in the digits that rounding has spoilt: those below 128 ulps of `scale`.
uvec2 p_count(REAL x, REAL scale, uvec2 noise) {
    uvec2 kept = shift_left64(uvec2(~0u), max(number_of(scale).exponent + 7, 0));
    return p_count(x) ^ noise & mix(ZERO64, ~kept, bvec2(abs(x) < TWO_TO(63)));
}

#undef STEPS
#undef TERMS
