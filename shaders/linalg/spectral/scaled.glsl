// Arithmetic on a matrix that has been scaled to have its greatest element near SCALE. No sum of
// squares then overflows, and whatever is too small to square is far below the rounding errors.

#define SCALE TWO_TO(40)
#define NEGLIGIBLE TWO_TO(-REAL_BIAS / 6)

// H = I - tau v v^H takes a vector x to H^H x = (beta, 0, ..., 0). v is 1, and then the rest of x
// times `scale`. As in LAPACK, beta is real, and H = I if x has that form already.
struct Reflector {
    VALUE tau, scale;
    REAL beta;
};

// `tail` is the squared norm of all but the head of x.
Reflector reflector(VALUE head, REAL tail) {
    REAL squared = squared_modulus(head) + tail, real = real_part(head);
    if (squared < NEGLIGIBLE * NEGLIGIBLE || (tail == 0 && imaginary_part(head) == 0))
        return Reflector(VALUE(0), VALUE(0), real);
    REAL beta = -copy_sign(m_sqrt(squared), real);
    VALUE lead = head - from_real(beta);
    VALUE tau = from_real(quotient(beta - real, beta)) - (head - from_real(real)) / beta;
#if IS_COMPLEX
    return Reflector(tau, m_reciprocal(lead), beta);
#else
    return Reflector(tau, quotient(REAL(1), lead), beta);
#endif
}
