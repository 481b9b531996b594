// Division over the whole range, and Python's // and %.

// x times the power of two that takes its quarter of the range to the middle, and that factor's top
// word. The exponent's top two bits say which quarter it is.
REAL centred(REAL x, out uint factor) {
    const uint first = 0x70000000u - (1u << REAL_SHIFT), last = first - 0x60000000u;
    uint word = top_word(x);
    factor = word & last | ~word & first;
    precise REAL scaled = x * with_top_word(REAL(0), factor);
#if REAL_WORDS == 1 && !defined(KEEPS_SUBNORMALS_32) || REAL_WORDS == 2 && !defined(KEEPS_SUBNORMALS_64)
    // The product may have taken a subnormal for zero. So give it a leading one, and subtract that.
    const uint one = first - uint(REAL_BIAS - 1 << REAL_SHIFT);
    precise REAL raised = with_top_word(x, word & 0x7fffffffu | one) - with_top_word(REAL(0), one);
    scaled = mix(scaled, copy_sign(raised, x), abs(x) < TWO_TO(1 - REAL_BIAS));
#endif
    return scaled;
}

// GLSL's own is undefined for divisors near overflow, and may take a subnormal for zero.
REAL m_divide(REAL a, REAL b) {
    uint above, below;
    REAL ratio = quotient(centred(a, above), centred(b, below));
    // The factors' own ratio may be out of range, and its square root is not. A factor's reciprocal
    // is that of the opposite quarter.
    REAL root = with_top_word(REAL(0), (above ^ 0x60000000u) + below >> 1);
    precise REAL result = ratio * root * root;
    return result;
}

REAL m_reciprocal(REAL x) { return m_divide(REAL(1), x); }

// (a 2^shift) mod b exactly, for a and b in [1, 2). It is long division with digits so short that
// their products with the halves of b are exact. The next digit makes up for one that is off.
REAL shifted_modulo(REAL a, int shift, REAL b) {
    precise REAL high = high_half(b), low = b - high, rest = a;
    REAL inverse = 1 / b;
    do {
        int digits = clamp(shift, 0, REAL_DIGITS / 2 - 3);
        rest *= TWO_TO(digits);
        REAL digit = round_to_even(rest * inverse);
        rest = (rest - digit * high) - digit * low;
        shift -= digits;
    } while (shift > 0);
    rest += rest < 0 ? b : 0;
    return rest;
}

REAL m_remainder(REAL a, REAL b) {
    int above, below;
    REAL top = significand(a, above), bottom = significand(b, below);
    int shift = above - below;
    bool opposite = sign_bit(a) != sign_bit(b), lesser = shift < 0;
    REAL rest = mix(shifted_modulo(top, shift, bottom), top * TWO_TO(max(shift, -99)), lesser);
    rest = times_two_to(mix(rest, bottom - rest, opposite && rest != 0), below);
    rest = mix(mix(rest, b, is_inf(b)), a, lesser && !opposite);
    rest = copy_sign(mix(rest, REAL(0), is_zero_bits(a)), b);
    return mix(rest, M_NAN, any(bvec4(is_nan(a), is_inf(a), is_nan(b), is_zero_bits(b))));
}

REAL m_fmod(REAL a, REAL b) { return copy_sign(m_remainder(unsigned_of(a), unsigned_of(b)), a); }

// This rounds at the same steps as NumPy's divmod, so that huge quotients agree too.
REAL m_floor_divide(REAL a, REAL b) {
    int above, below;
    REAL top = normalized(a, above), bottom = normalized(b, below);
    bool ordinary = all(bvec2(is_ordinary(a), is_ordinary(b)));
    bool opposite = sign_bit(a) != sign_bit(b);
    int shift = ordinary ? above - below : 0;
    REAL rest = mix(shifted_modulo(abs(top), shift, abs(bottom)), abs(top), shift < 0);
    precise REAL multiple = abs(top) - times_two_to(rest, -max(shift, 0));
    REAL size = times_two_to(refined_quotient(multiple, REAL2(abs(bottom), 0)), shift);
    precise REAL near = negated_if(opposite, size) - REAL(opposite && rest != 0);
    REAL under = whole(near, round_down(near));
    REAL result = negated_if(opposite, abs(under + REAL(near - under > 0.5)));
    return mix(top / bottom, result, ordinary);
}
