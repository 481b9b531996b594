// Complex logarithms, powers, and the inverse circular and hyperbolic functions.

// log |z + nudge|, for a real nudge below an ulp of z.x. The squares are summed as pairs, since
// near the unit circle their first digits cancel.
REAL log_modulus(REAL2 z, REAL nudge) {
    int exponent;
    REAL2 v = normalized(z, exponent);
    nudge = times_two_to(nudge, -exponent);
    REAL2 xx = unrounded_product(v.x, v.x), yy = unrounded_product(v.y, v.y);
    precise REAL2 sum = unrounded_sum(xx.x, yy.x);
    sum.y += (xx.y + yy.y) + nudge * (2 * v.x + nudge);
    REAL result = log_or_special(sum.x, 0.5 * log_of_pair(sum, 2 * exponent));
    return mix(result, M_INFINITY, is_inf(z));
}

REAL2 m_log(REAL2 z) { return REAL2(log_modulus(z, REAL(0)), m_atan2(z.y, z.x)); }
REAL2 m_log2(REAL2 z) { return m_log(z) * M_LOG2E; }
REAL2 m_log10(REAL2 z) { return m_log(z) * M_LOG10E; }

REAL2 m_log1p(REAL2 z) {
    REAL2 sum = unrounded_sum(REAL(1), z.x);
    return REAL2(log_modulus(REAL2(sum.x, z.y), sum.y), m_atan2(z.y, sum.x));
}

// As in NumPy, small whole powers are products, so that they are exact where they can be.
REAL2 m_pow(REAL2 a, REAL2 b) {
    REAL2 result = m_exp(multiply(b, m_log(a)));

    bool small_whole = all(bvec3(b.y == 0, abs(b.x) < 100, round_down(b.x) == b.x));
    int exponent, count = small_whole ? int(b.x) : 0;
    REAL2 square = normalized(a, exponent), product = REAL2(1, 0);
    // A modulus within a factor of 2 of 1 keeps its 99th power in range.
    bool halve = dot(square, square) > 2;
    square *= halve ? 0.5 : 1.0;
    exponent += int(halve);
    [[unroll]] for (int bit = 0; bit < 7; bit++) {
        bool first = (abs(count) & (1 << bit) - 1) == 0, wanted = (abs(count) >> bit & 1) != 0;
        product = mix(product, mix(multiply(product, square), square, bvec2(first)), bvec2(wanted));
        square = multiply(square, square);
    }
    int further;
    product = normalized(mix(product, m_reciprocal(product), bvec2(count < 0)), further);
    result = mix(result, times_two_to(product, exponent * count + further), bvec2(count != 0));

    bool positive = all(bvec3(!sign_bit(b.x), !is_zero_bits(b.x), !is_nan(b.x)));
    result = mix(result, REAL2(mix(M_NAN, REAL(0), positive)), bvec2(is_zero_bits(a)));
    return mix(result, REAL2(1, 0), bvec2(is_zero_bits(b)));
}

// (w, v) such that asin z = atan2(x, w) + i v and acos z = atan2(w, x) - i v. Kahan's products of
// the roots of 1 - z and 1 + z do not cancel.
REAL2 arcsine_parts(REAL2 z) {
    REAL2 size = REAL2(unsigned_of(z.x), unsigned_of(z.y));
    REAL2 p = m_sqrt(REAL2(1 - size.x, size.y)), q = m_sqrt(REAL2(1 + size.x, size.y));
    REAL2 parts = REAL2(p.x * q.x + p.y * q.y, m_asinh(p.x * q.y + p.y * q.x));
    bool huge = any(greaterThan(size, REAL2(M_HUGE)));
    parts = mix(parts, REAL2(size.y, log_modulus(z, REAL(0)) + M_LN2), bvec2(huge));
    parts.y = mix(parts.y, size.y, all(lessThan(size, REAL2(M_TINY))));
    return REAL2(mix(parts.x, REAL(1), is_zero_bits(z.x)), copy_sign(parts.y, z.y));
}

REAL2 m_asin(REAL2 z) {
    REAL2 parts = arcsine_parts(z);
    return REAL2(m_atan2(z.x, parts.x), parts.y);
}

REAL2 m_acos(REAL2 z) {
    REAL2 parts = arcsine_parts(z);
    return REAL2(m_atan2(parts.x, z.x), negated_if(true, parts.y));
}

REAL2 m_asinh(REAL2 z) { return m_asin(z.yx).yx; }

REAL2 m_acosh(REAL2 z) {
    REAL2 angle = m_acos(z);
    return REAL2(unsigned_of(angle.y), copy_sign(angle.x, z.y));
}

REAL2 m_atanh(REAL2 z) {
    precise REAL x = abs(z.x), y = unsigned_of(z.y), gap = 1 - x;
    REAL2 result = REAL2(
        0.25 * m_log1p(m_divide(4 * x, gap * gap + y * y)),
        0.5 * m_atan2(y, 0.5 * (gap * (1 + x) - y * y))
    );
    // Beside the pole y^2 may underflow, and far out it may overflow.
    result.x = mix(result.x, 0.5 * (M_LN2 - m_log(y)), all(bvec2(x == 1, y < M_TINY)));
    REAL2 far = REAL2(m_reciprocal(z).x, M_HALF_PI);
    result = mix(result, far, bvec2(all(bvec2(max(x, y) > M_HUGE, !is_nan(z)))));
    result.x = mix(result.x, REAL(0), any(bvec2(is_inf(z), is_zero_bits(z.x))));
    result.y = mix(result.y, M_HALF_PI, is_inf(y));
    return REAL2(copy_sign(result.x, z.x), copy_sign(result.y, z.y));
}

REAL2 m_atan(REAL2 z) { return m_atanh(z.yx).yx; }
