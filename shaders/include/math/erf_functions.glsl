// Read once for each precision.
#include "math/precision.glsl"

// exp(x^2) erfc(x), for x >= 0. The rough reciprocal of a GPU hardly moves t where x is small.
REAL scaled_erfc(REAL x) {
    precise REAL inverse = 1 / (x + 3), share = x * inverse;
    return erfc_series(fma(share, REAL(2), REAL(-1))) * inverse;
}

REAL m_erf(REAL x) {
    REAL size = unsigned_of(x), bounded = mix(REAL(6), size, size < 6);
    precise REAL square = bounded * bounded, far = 1 - m_exp(-square) * scaled_erfc(bounded);
    // Scaled up, so that neither a subnormal x nor its product with the series is flushed.
    int exponent;
    REAL m = significand(x, exponent);
    REAL near = times_two_to(fma(m, erf_series(square), m), exponent);
    return mix(copy_sign(mix(far, near, size < 1), x), x, is_nan(x));
}

// (1 + erf(x / sqrt 2)) / 2, to a few ulps in the lower tail too, where that formula cancels.
REAL m_normal_cdf(REAL x) {
    const REAL far = REAL_WORDS == 1 ? 14.5 : 39;  // past underflow
    REAL size = mix(far, abs(x), abs(x) < far);
    REAL2 square = unrounded_product(size, size);  // exp would magnify its rounding
    REAL ratio = 0.5 * scaled_erfc(size * REAL(0.7071067811865476LF));
    precise REAL tail = m_exp(-0.5 * square.x) * fma(ratio, -0.5 * square.y, ratio);
    return mix(mix(1 - tail, tail, x < 0), x, is_nan(x));
}
#undef REAL
