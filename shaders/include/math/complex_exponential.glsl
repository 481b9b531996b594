// The complex exponential, hyperbolic and circular functions.

// a b 2^k for a moderate a, though a 2^k may overflow. A zero factor wins even over a NaN.
REAL scaled_product(REAL a, int k, REAL b) {
    int exponent;
    precise REAL product = a * normalized(b, exponent);
    REAL zero = negated_if(sign_bit(a) != sign_bit(b), REAL(0));
    bool vanishes = any(bvec2(is_zero_bits(a), is_zero_bits(b)));
    return mix(times_two_to(product, k + exponent), zero, vanishes);
}

// (a cos y, b sin y) 2^k, where a and b are functions of x. `point` is (cos y, sin y).
REAL2 turned(REAL2 z, REAL2 ab, int k, REAL2 point) {
    REAL2 result = REAL2(scaled_product(ab.x, k, point.x), scaled_product(ab.y, k, point.y));
    bool endless = all(bvec3(is_inf(z.x), k > 0, !is_finite(z.y)));
    return REAL2(mix(result.x, M_INFINITY, endless), result.y);
}

REAL2 exp_towards(REAL2 z, REAL2 point) {
    int k;
    REAL m = mix(scaled_exp(REAL2(z.x, 0), k), z.x, is_nan(z.x));
    REAL2 result = turned(z, REAL2(m), k, point);
    bool vanishes = all(bvec3(is_inf(z.x), sign_bit(z.x), !is_finite(z.y)));
    return mix(result, REAL2(0, copy_sign(REAL(0), z.y)), bvec2(vanishes));
}

REAL2 m_exp(REAL2 z) { return exp_towards(z, cos_sin(z.y)); }

REAL2 m_expm1(REAL2 z) {
    REAL2 point = cos_sin(z.y), result = exp_towards(z, point);
    REAL versine = mix(1 - point.x, point.y * point.y / (1 + point.x), point.x > 0.5);
    precise REAL near_zero = m_expm1(z.x) * point.x - versine;
    near_zero = mix(near_zero, REAL(0), is_zero_bits(z));
    return REAL2(mix(result.x - 1, near_zero, abs(z.x) < 1), result.y);
}

REAL2 m_sinh(REAL2 z) {
    int k;
    REAL2 parts = scaled_sinh_cosh(z.x, k);
    return turned(z, parts, k, cos_sin(z.y));
}

REAL2 m_cosh(REAL2 z) {
    int k;
    REAL2 parts = scaled_sinh_cosh(z.x, k);
    return turned(z, parts.yx, k, cos_sin(z.y));
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
REAL2 m_tanh(REAL2 z) {
    int k;
    REAL2 parts = scaled_sinh_cosh(z.x, k), point = cos_sin(z.y);
    REAL2 below = unrounded_sum(parts.x * parts.x, times_two_to(point.x * point.x, -2 * k));
    REAL2 result = REAL2(
        refined_quotient(parts.x * parts.y, below),
        times_two_to(refined_quotient(point.x * point.y, below), -2 * k)
    );
    result = mix(result, REAL2(sign(z.x), copy_sign(REAL(0), z.y)), bvec2(is_inf(z.x)));
    return mix(result, z, bvec2(is_zero_bits(z.x), is_zero_bits(z.y)));
}

REAL2 m_sin(REAL2 z) { return over_i(m_sinh(times_i(z))); }
REAL2 m_cos(REAL2 z) { return m_cosh(times_i(z)); }
REAL2 m_tan(REAL2 z) { return over_i(m_tanh(times_i(z))); }

REAL2 m_exp2(REAL2 z) { return m_exp(z * M_LN2); }
