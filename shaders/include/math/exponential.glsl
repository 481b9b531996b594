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

// exp(r) - 1 for x = r + steps ln 2, with no pairs: exp and tanh are the hottest functions.
REAL quick_expm1(REAL x, REAL steps) {
    REAL near = fma(-steps, M_LN2_HIGH, x);  // exact, fused or not
    precise REAL r = near - steps * M_LN2_LOW;  // `precise` would not guard a second fma
    return fma(r * r, exp_series(r), r);
}

REAL m_exp(REAL x) {
    const REAL far = REAL_BIAS;  // past overflow and underflow
    x = mix(x, copy_sign(far, x), abs(x) > far);  // a NaN stays, and reaches the result
    REAL steps = round_to_even(x * M_LOG2E);
    // 2^steps may be out of range, so it is two factors. This is the sum of their exponent fields.
    precise REAL shifted = steps + (M_UNITS + 2 * REAL_BIAS);
    uint fields = low_word(shifted), field = fields >> 1;
    REAL first = with_top_word(REAL(0), field << REAL_SHIFT);
    REAL second = with_top_word(REAL(0), fields - field << REAL_SHIFT);
    precise REAL result = fma(quick_expm1(x, steps), first, first) * second;
    return result;
}

REAL m_exp2(REAL x) {
    int k;
    REAL bounded = clamp(x, -2 * REAL_BIAS, 2 * REAL_BIAS);
    precise REAL fraction = bounded - nearest(bounded, k);
    precise REAL2 r = unrounded_product(fraction, M_LN2_HIGH);
    r.y += fraction * M_LN2_LOW;
    return mix(times_two_to(plus_pair(REAL(1), reduced_expm1(r)), k), x, is_nan(x));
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
    REAL bounded = mix(far, twice, twice < far);
    REAL rest = quick_expm1(bounded, nearest(bounded * M_LOG2E, k));
    precise REAL t = fma(rest, TWO_TO(k), TWO_TO(k) - 1);  // exp(2 |x|) - 1
#ifdef EXACT_DIVISION_AND_SQRT
    precise REAL size = t / (t + 2);
#else
    REAL size = refined_quotient(t, unrounded_sum(t, REAL(2)));
#endif
    return mix(x, copy_sign(size, x), twice >= M_TINY);  // which keeps -0, subnormals and NaN
}
