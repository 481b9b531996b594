// Some sweeps of Osborne's balancing, which scales a column by a power of two and its row by the
// inverse, until their norms are alike. That keeps the eigenvalues, and shrinks their errors.

#include "linalg/team.glsl"

PARAMETER(uint, sweep_count);

// So far may a scale's exponent go, for eigenvectors to survive a product with it.
const int FURTHEST = REAL_BIAS - 27;

// Two rough hypotenuses. The matrix is not scaled yet, so nothing may be squared.
REAL2 joined(REAL2 a, REAL2 b) {
    REAL2 greater = max(a, b), ratio = min(a, b) / max(greater, SMALLEST_NORMAL);
    return greater * sqrt(1 + ratio * ratio);
}
TEAM_REDUCTION(team_norms, REAL2, joined)

// Return the exponent by which to scale a column, given its norm and its row's, or 0 for no gain.
int choose_exponent(REAL2 norms, int so_far) {
    int column, row;
    bool rounds_down = significand(norms.y, row) < significand(norms.x, column);
    int exponent = (row - column - int(rounds_down) + 1) >> 1;
    exponent = clamp(exponent, -FURTHEST - so_far, FURTHEST - so_far);
    REAL after = times_two_to(norms.x, exponent) + times_two_to(norms.y, -exponent);
    bool helps = after < 0.95 * norms.x + 0.95 * norms.y;
    return all(bvec3(helps, is_ordinary(norms.x), is_ordinary(norms.y))) ? exponent : 0;
}

void main() {
    if (!join_team()) return;
    uint n = rows_work();
    bool settled = bits_progress(0, 0) != 0u;
    if (settled) return;
    for (uint sweep = 0u; sweep < sweep_count() && !settled; sweep++) {
        settled = true;
        for (uint k = 0u; k < n; k++) {
            int so_far;
            significand(decode_real(bits_scales(0, k)), so_far);
            REAL2 norms = REAL2(0);
            for (uint i = me; i < n; i += TEAM) {
                VALUE in_column = abs(get_work(i, k)), in_row = abs(get_work(k, i));
                norms = joined(norms, joined(REAL2(in_column.x, in_row.x), REAL2(in_column.y, in_row.y)));
            }
            int exponent = choose_exponent(team_norms(norms), so_far);
            settled = settled && exponent == 0;
            for (uint i = me; i < n && exponent != 0; i += TEAM) {
                if (i == k) {
                    set_bits_scales(0, k, encode_real(TWO_TO(so_far + exponent)));
                } else {
                    set_work(i, k, times_two_to(get_work(i, k), exponent));
                    set_work(k, i, times_two_to(get_work(k, i), -exponent));
                }
            }
            meet();
        }
    }
    if (me == 0u) set_bits_progress(0, 0, uint(settled));
}
