// The exponential and hyperbolic functions.

// The pair r with x = r + k ln 2 and |r| <= 0.35, for a pair x. Far past overflow, x is clamped.
REAL2 reduce_by_ln2(REAL2 x, out int k) {
    REAL bounded = clamp(x.x, -2 * REAL_BIAS, 2 * REAL_BIAS), steps = nearest(bounded * M_LOG2E, k);
    precise REAL2 r = REAL2(bounded - steps * M_LN2_HIGH, x.y - steps * M_LN2_LOW);
    return r;
}

// exp(r) - 1 as a pair, for a reduced r.
REAL2 reduced_expm1(REAL2 r) {
    precise REAL sum = r.x + r.y, rest = r.y + sum * sum * exp_series(sum);
    return REAL2(r.x, rest);
}

// c plus a lesser pair, rounded once.
REAL plus_pair(REAL c, REAL2 pair) {
    REAL2 sum = ordered_sum(c, pair.x);
    precise REAL result = sum.x + (sum.y + pair.y);
    return result;
}

// exp(x) / 2^k, for a pair x.
REAL scaled_exp(REAL2 x, out int k) {
    return plus_pair(REAL(1), reduced_expm1(reduce_by_ln2(x, k)));
}

// exp(r) - 1 for x = r + k ln 2, with no pairs: exp and tanh are the hottest functions.
REAL quick_expm1(REAL x, out int k) {
    REAL steps = nearest(x * M_LOG2E, k);
    precise REAL r = (x - steps * M_LN2_HIGH) - steps * M_LN2_LOW;  // `precise` does not guard fma
    return fma(r * r, exp_series(r), r);
}

REAL m_exp(REAL x) {
    int k;
    const REAL far = REAL_BIAS;  // past overflow and underflow
    precise REAL m = 1 + quick_expm1(mix(mix(far, x, x < far), -far, x < -far), k);
    precise REAL result = m * TWO_TO(k >> 1) * TWO_TO(k - (k >> 1));
    return mix(result, x, is_nan(x));
}

// For the functions that are x itself near zero: this keeps -0, subnormals and NaN.
REAL unless_tiny(REAL x, REAL result) {
    return mix(result, x, any(bvec2(abs(x) < M_TINY, is_nan(x))));
}

REAL m_expm1(REAL x) {
    int k;
    REAL2 rest = reduced_expm1(reduce_by_ln2(REAL2(max(x, -REAL_DIGITS), 0), k));
    REAL m = plus_pair(1 - TWO_TO(-min(k, 2 * REAL_DIGITS)), rest);
    return unless_tiny(x, times_two_to(m, k));
}

// (sinh x, cosh x) / 2^k, from exp(r) and exp(-r), with no division.
REAL2 scaled_sinh_cosh(REAL x, out int k) {
    REAL2 r = reduce_by_ln2(REAL2(abs(x), 0), k);
    REAL weight = TWO_TO(-2 * min(k, REAL_DIGITS / 2 + 2));
    precise REAL2 up = reduced_expm1(r), down = weight * reduced_expm1(-r);
    REAL odd = plus_pair(1 - weight, up - down), even = plus_pair(1 + weight, up + down);
    precise REAL2 result = REAL2(copy_sign(odd, x), even) * 0.5;
    return REAL2(unless_tiny(x, result.x), mix(result.y, x, is_nan(x)));
}

REAL m_sinh(REAL x) {
    int k;
    REAL m = scaled_sinh_cosh(x, k).x;
    return unless_tiny(x, times_two_to(m, k));
}

REAL m_cosh(REAL x) {
    int k;
    REAL m = scaled_sinh_cosh(x, k).y;
    return times_two_to(m, k);
}

REAL m_tanh(REAL x) {
    int k;
    REAL twice = 2 * unsigned_of(x), far = REAL_DIGITS;
    REAL rest = quick_expm1(mix(far, twice, twice < far), k);
    precise REAL t = fma(rest, TWO_TO(k), TWO_TO(k) - 1);  // exp(2 |x|) - 1
#ifdef EXACT_DIVISION_AND_SQRT
    precise REAL size = t / (t + 2);
#else
    REAL size = refined_quotient(t, unrounded_sum(t, REAL(2)));
#endif
    return mix(x, copy_sign(size, x), twice >= M_TINY);  // which keeps -0, subnormals and NaN
}
