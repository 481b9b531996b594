// Some sweeps of Osborne's balancing, which scales a column by a power of two and its row by the
// inverse, until their norms are alike. That keeps the eigenvalues, and shrinks their errors.

#include "linalg/spectral/team.glsl"

// So far may a scale's exponent go, for eigenvectors to survive a product with it.
const int FURTHEST = REAL_BIAS - 27;

shared REAL2 partial_norms[WORKGROUP];
shared int agreed;

REAL2 joined(REAL2 a, REAL2 b) { return REAL2(m_hypot(a.x, b.x), m_hypot(a.y, b.y)); }

// Those of a column and of its row. Only the first member gets them.
REAL2 norms_of(int k) {
    REAL2 norms = REAL2(0);
    for (int i = member(); i < int(order()); i += int(TEAM))
        norms = joined(norms, REAL2(modulus(get(i, k)), modulus(get(k, i))));
    for (int apart = int(TEAM) / 2; apart > 0; apart /= 2) {
        if (member() >= apart && member() < 2 * apart) partial_norms[member()] = norms;
        synchronize();
        if (member() < apart) norms = joined(norms, partial_norms[member() + apart]);
    }
    return norms;
}

// Return the exponent by which to scale a column, and note it in `scales`.
int choose_exponent(int k, REAL2 norms) {
    uint at = matrix_number() * order() + uint(k);
    int column, row, so_far;
    bool rounds_down = significand(norms.y, row) < significand(norms.x, column);
    significand(decode_real(load_scales(at)), so_far);
    int exponent = (row - column - int(rounds_down) + 1) >> 1;
    exponent = clamp(exponent, -FURTHEST - so_far, FURTHEST - so_far);
    REAL after = times_two_to(norms.x, exponent) + times_two_to(norms.y, -exponent);
    bool helps = after < 0.95 * norms.x + 0.95 * norms.y;
    if (!all(bvec3(helps, is_ordinary(norms.x), is_ordinary(norms.y)))) return 0;
    store_scales(at, encode_real(TWO_TO(so_far + exponent)));
    return exponent;
}

void main() {
    if (matrix_number() >= matrix_count()) return;
    bool settled = load_progress(matrix_number()) != 0u;
    if (settled) return;
    for (uint sweep = 0u; sweep < sweep_count() && !settled; sweep++) {
        settled = true;
        for (int k = 0; k < int(order()); k++) {
            REAL2 norms = norms_of(k);
            int exponent = member() == 0 ? choose_exponent(k, norms) : 0;
            if (TEAM > 1u) {
                if (member() == 0) agreed = exponent;
                synchronize();
                exponent = agreed;
            }
            settled = settled && exponent == 0;
            for (int i = member(); i < int(order()) && exponent != 0; i += int(TEAM)) {
                if (i == k) continue;
                set(i, k, times_two_to(get(i, k), exponent));
                set(k, i, times_two_to(get(k, i), -exponent));
            }
            synchronize();
        }
    }
    if (member() == 0) store_progress(matrix_number(), uint(settled));
}
