// The arithmetic of elimination. It is exact wherever it can be, so that a row which is a multiple
// of another cancels to zero: quotients are not products with a reciprocal, and nothing is fused.

// The power of two that takes a size to about 1, as far as a normal number can.
REAL scale_for(REAL size) {
    int exponent = clamp(int(top_word(size) << 1 >> REAL_SHIFT + 1), 1, 2 * REAL_BIAS - 1);
    return with_top_word(REAL(0), uint(2 * REAL_BIAS - exponent) << REAL_SHIFT);
}

// a / b. Unlike m_divide it keeps no special cases, and most of its work depends on b alone.
VALUE over(VALUE a, VALUE b) {
    REAL scale = scale_for(greater_part(b));
    precise VALUE top = a * scale, bottom = b * scale;
#if IS_COMPLEX
    REAL size = multiply(bottom, conj(bottom)).x;
    top = multiply(top, conj(bottom));
    return VALUE(quotient(top.x, size), quotient(top.y, size));
#else
    return quotient(top, bottom);
#endif
}

// c - a b
VALUE less_product(VALUE c, VALUE a, VALUE b) {
#if IS_COMPLEX
    precise VALUE rest = c - multiply(a, b);
#else
    precise VALUE rest = c - a * b;
#endif
    return rest;
}

// What partial pivoting maximises. A NaN is chosen, so that it spreads and is not taken for zero.
REAL merit_of(VALUE x) { return mix(sum_of_parts(x), M_INFINITY, is_nan(x)); }

// Only zeros lie below a pivot of zero, and they stay as they are.
VALUE divisor_for(VALUE pivot) { return pivot == VALUE(0) ? from_real(REAL(1)) : pivot; }
