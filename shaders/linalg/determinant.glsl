// The product of a column of pivots, and its sign and logarithm. The exponents are added apart, so
// that only a determinant which is itself out of range overflows or underflows.

void main() {
    if (!take_task(invocation_number())) return;
    VALUE product = from_real(REAL(1));
    int exponent = 0;
    bool singular = false;
    [[dont_unroll]] for (uint i = 0u; i < rows_pivots(); i++) {
        int own, carried;
        VALUE pivot = get_pivots(i, 0u);
        singular = singular || is_zero_bits(pivot);
        product = normalized(times(product, normalized(pivot, own)), carried);
        exponent += own + carried;
    }
#if IS_COMPLEX
    VALUE sign = m_sign(product);
#else
    VALUE sign = product < 0 ? REAL(-1) : REAL(1);
#endif
    // From 0.75 up to 1.5, so that a logarithm near zero does not cancel.
    bool halved = modulus(product) >= 1.5;
    REAL size = modulus(product) * (halved ? 0.5 : 1.0), twos = REAL(exponent + int(halved));
    precise REAL logarithm = twos * M_LN2_HIGH + (twos * M_LN2_LOW + m_log(size));
    set_determinant(0u, 0u, singular ? VALUE(0) : times_two_to(product, exponent));
    set_sign(0u, 0u, singular ? VALUE(0) : sign);
    set_bits_logarithm(0u, 0u, encode_real(singular ? -M_INFINITY : logarithm));
}
