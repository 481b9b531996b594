// Complex modulus, division and square root. Each works on operands scaled to about 1.

bool is_zero_bits(REAL2 z) { return all(bvec2(is_zero_bits(z.x), is_zero_bits(z.y))); }
REAL2 times_i(REAL2 z) { return REAL2(negated_if(true, z.y), z.x); }
REAL2 over_i(REAL2 z) { return REAL2(z.y, negated_if(true, z.x)); }
REAL2 times_two_to(REAL2 z, int n) { return REAL2(times_two_to(z.x, n), times_two_to(z.y, n)); }

REAL m_abs(REAL2 z) { return m_hypot(z.x, z.y); }

REAL2 m_sign(REAL2 z) {
    int exponent;
    REAL2 v = normalized(z, exponent);
    REAL size = m_sqrt(v.x * v.x + v.y * v.y);
    v = REAL2(m_divide(v.x, size), m_divide(v.y, size));
    bvec2 infinite = bvec2(is_inf(z.x), is_inf(z.y));
    v = mix(v, mix(REAL2(0), sign(z), infinite), bvec2(infinite.x != infinite.y));
    return mix(mix(v, REAL2(0), bvec2(is_zero_bits(z))), REAL2(M_NAN), bvec2(is_nan(z)));
}

// Smith's method, which rounds as NumPy does and gives its infinities and NaNs.
REAL2 m_divide(REAL2 a, REAL2 b) {
    int above, below, unused;
    REAL2 top = normalized(a, above), bottom = normalized(b, below);
    bool steep = abs(bottom.y) > abs(bottom.x);
    bottom = mix(bottom, bottom.yx, bvec2(steep));
    precise REAL slope = m_divide(bottom.y, bottom.x);
    precise REAL2 flat_sum = REAL2(top.x + top.y * slope, top.y - top.x * slope);
    precise REAL2 steep_sum = REAL2(top.x * slope + top.y, top.y * slope - top.x);
    precise REAL size = bottom.x + bottom.y * slope, inverse = quotient(REAL(1), size);
    precise REAL2 ratio = mix(flat_sum, steep_sum, bvec2(steep)) * inverse;
    REAL2 by_zero = REAL2(normalized(a.x, unused), normalized(a.y, unused)) * M_INFINITY;
    return mix(times_two_to(ratio, above - below), by_zero, bvec2(is_zero_bits(b)));
}

// m_divide(1, z) written out, since compilers fold its 0 - 0 to -0.
REAL2 m_reciprocal(REAL2 z) {
    int exponent;
    REAL2 v = normalized(z, exponent);
    bool steep = abs(v.y) > abs(v.x);
    v = mix(v, v.yx, bvec2(steep));
    precise REAL slope = m_divide(v.y, v.x), size = v.x + v.y * slope;
    REAL inverse = quotient(REAL(1), size);
    uint word = mix(top_word(negated_if(!steep, slope)), 0u, is_zero_bits(slope));
    REAL minor = with_top_word(slope, word) * inverse;
    REAL2 result = mix(REAL2(inverse, minor), REAL2(minor, -inverse), bvec2(steep));
    return mix(times_two_to(result, -exponent), REAL2(M_INFINITY, M_NAN), bvec2(is_zero_bits(z)));
}

REAL2 m_sqrt(REAL2 z) {
    int exponent;
    REAL2 v = normalized(z, exponent);
    v *= REAL(1 + (exponent & 1));
    REAL major = m_sqrt(0.5 * (abs(v.x) + m_sqrt(v.x * v.x + v.y * v.y)));
    major = mix(times_two_to(major, exponent >> 1), M_INFINITY, is_inf(z.x));
    REAL minor = mix(m_divide(unsigned_of(z.y), 2 * major), REAL(0), is_zero_bits(z));
    REAL2 root = mix(REAL2(major, minor), REAL2(minor, major), bvec2(sign_bit(z.x)));
    root = mix(root, REAL2(M_INFINITY), bvec2(is_inf(z.y)));
    return REAL2(root.x, copy_sign(root.y, z.y));
}
