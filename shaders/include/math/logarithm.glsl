// Logarithms, and what is made of them: powers and the inverse hyperbolic functions.

// The f with |x| = (1 + f) 2^exponent, and 1 + f between the square roots of 1/2 and 2.
REAL reduce_near_one(REAL x, out int exponent) {
    REAL m = significand(x, exponent);
    bool halve = m > 1.4142135;
    exponent += int(halve);
    precise REAL f = mix(m, m * 0.5, halve) - 1;
    return f;
}

// log((1 + f) 2^exponent) + extra. With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2 s is
// f - s f, which keeps the division's error out of the leading term.
REAL reduced_log(REAL f, int exponent, REAL extra) {
    REAL s = f / (2 + f), z = s * s, steps = REAL(exponent);
    precise REAL rest = s * (f - z * (REAL(2.0LF / 3) + z * atanh_series(z)));
    precise REAL result = steps * M_LN2_HIGH + (f - (rest - (steps * M_LN2_LOW + extra)));
    return result;
}

// log(x 2^shift), for a positive pair x.
REAL log_of_pair(REAL2 x, int shift) {
    int exponent;
    REAL f = reduce_near_one(x.x, exponent);
    REAL slope = (1 - f + f * f) * TWO_TO(-min(exponent, REAL_BIAS - 1));  // about 1 / x
    return reduced_log(f, exponent + shift, x.y * slope);
}

// log |x| as a pair, with about 11 more digits than a REAL.
REAL2 unrounded_log(REAL x) {
    const REAL two_thirds = REAL(2.0LF / 3), two_thirds_high = 2730.0 / 4096;
    const REAL two_thirds_low = REAL(1.0LF / 6144);
    int exponent;
    REAL f = reduce_near_one(x, exponent), steps = REAL(exponent);
    // The logarithm is 2 atanh(s) + 2 atanh(d), where s is short and d so small that d^3 is lost.
    precise REAL s = high_half(f / (2 + f)), f_high = high_half(f);
    precise REAL d = ((f - 2 * s) - s * f_high - s * (f - f_high)) / (2 + f - s * f);
    precise REAL z = s * s, z_high = high_half(z), cube = high_half(s * z_high);
    precise REAL cube_low = (s * z_high - cube) + s * (z - z_high);
    precise REAL rest = cube * two_thirds_low + cube_low * two_thirds + steps * M_LN2_LOW;
    precise REAL fifth = s * z * z * atanh_series(z);
    REAL2 first = ordered_sum(steps * M_LN2_HIGH, 2 * s);
    REAL2 second = ordered_sum(first.x, cube * two_thirds_high);
    REAL2 third = ordered_sum(second.x, fifth);
    rest += 2 * d + (first.y + second.y + third.y);
    return ordered_sum(third.x, rest);
}

// `result` if x is positive and finite, else what every logarithm of x is.
REAL log_or_special(REAL x, REAL result) {
    result = mix(mix(x, result, is_ordinary(x)), M_NAN, sign_bit(x));
    return mix(result, -M_INFINITY, is_zero_bits(x));
}

REAL m_log(REAL x) {
    int exponent;
    REAL f = reduce_near_one(x, exponent);
    return log_or_special(x, reduced_log(f, exponent, REAL(0)));
}

REAL m_log2(REAL x) {
    int exponent;
    REAL f = reduce_near_one(x, exponent);
    return log_or_special(x, REAL(exponent) + reduced_log(f, 0, REAL(0)) * M_LOG2E);
}

// The further digits make it exact at powers of ten.
REAL m_log10(REAL x) {
    REAL2 natural = unrounded_log(x);
    precise REAL high = high_half(natural.x), low = (natural.x - high) + natural.y;
    precise REAL result = high * M_LOG10E_HIGH + (high * M_LOG10E_LOW + low * M_LOG10E);
    return log_or_special(x, result);
}

REAL m_log1p(REAL x) {
    REAL2 sum = ordered_sum(max(x, 1), min(x, 1));
    return unless_tiny(x, log_or_special(sum.x, log_of_pair(sum, 0)));
}

REAL m_logaddexp(REAL a, REAL b) {
    REAL high = max(a, b), low = min(a, b);
    REAL2 gap = unrounded_sum(low, -high);
    int k;
    REAL m = scaled_exp(gap, k);
    bool near = all(bvec2(is_finite(gap.x), gap.x > -REAL_BIAS));
    REAL result = high + mix(REAL(0), m_log1p(times_two_to(m, k)), near);
    return mix(result, M_NAN, any(bvec2(is_nan(a), is_nan(b))));
}

REAL m_logaddexp2(REAL a, REAL b) {
    REAL high = max(a, b), low = min(a, b);
    REAL2 gap = unrounded_sum(low, -high);
    REAL ratio = m_exp2(gap.x);
    bool near = all(bvec2(is_finite(gap.x), gap.x > -2 * REAL_BIAS));
    REAL natural = m_log1p(ratio);
    precise REAL2 excess = unrounded_product(natural, M_LOG2E_HIGH);
    excess.y += natural * M_LOG2E_LOW + gap.y * ratio / (1 + ratio);
    excess = mix(REAL2(0), mix(excess, REAL2(1, 0), bvec2(gap.x == 0)), bvec2(near));
    precise REAL result = (high + excess.x) + excess.y;
    return mix(result, M_NAN, any(bvec2(is_nan(a), is_nan(b))));
}

REAL m_pow(REAL x, REAL y) {
    // Past this bound y is even, and the power of any |x| but 1 is out of range.
    REAL bound = TWO_TO(REAL_DIGITS + 12), bounded = clamp(y, -bound, bound);
    REAL2 logarithm = unrounded_log(x), product = unrounded_product(bounded, logarithm.x);
    int k;
    REAL m = scaled_exp(REAL2(product.x, clamp(product.y + bounded * logarithm.y, -0.1, 0.1)), k);
    bool ordinary = is_ordinary(x), negative = sign_bit(x);
    REAL extreme = mix(REAL(0), M_INFINITY, is_zero_bits(x) == sign_bit(y));
    REAL result = mix(extreme, times_two_to(m, k), ordinary);

    REAL count = min(abs(y), TWO_TO(REAL_DIGITS));
    bool integer = round_down(count) == max(count, 1), odd = round_down(count * 0.5) != count * 0.5;
    result = negated_if(all(bvec3(negative, integer, odd)), result);
    bool undefined = all(bvec3(negative, ordinary, !integer));
    result = mix(result, M_NAN, any(bvec3(undefined, is_nan(x), is_nan(y))));
    result = mix(result, x * x, y == 2);  // correctly rounded, as NumPy's squares are
    return mix(result, REAL(1), any(bvec2(x == 1, is_zero_bits(y))));
}

REAL m_asinh(REAL x) {
    REAL size = abs(x), square = size * size;
    bool huge = size > M_HUGE;
    REAL excess = refined_quotient(square, ordered_sum(m_sqrt(1 + square), REAL(1)));
    REAL result = m_log1p(mix(size + excess, size, huge)) + mix(REAL(0), M_LN2, huge);
    return unless_tiny(x, copy_sign(result, x));
}

REAL m_acosh(REAL x) {
    precise REAL t = x - 1;
    bool huge = x > M_HUGE;
    REAL result = m_log1p(mix(t + m_sqrt(2 * t + t * t), x, huge)) + mix(REAL(0), M_LN2, huge);
    return mix(result, M_NAN, any(bvec2(x < 1, is_nan(x))));
}

REAL m_atanh(REAL x) {
    REAL size = abs(x);
    REAL result = 0.5 * m_log1p(refined_quotient(2 * size, ordered_sum(REAL(1), -size)));
    result = mix(mix(result, M_INFINITY, size == 1), M_NAN, size > 1);
    return unless_tiny(x, copy_sign(result, x));
}
