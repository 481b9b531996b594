// Replaces the lower triangle of `a` with its Cholesky factor, a column at a time. `pivots` gets the
// squares of the factor's diagonal, which are all positive only if the matrix is positive definite.

#include "linalg/team.glsl"
#include "linalg/elimination.glsl"

// An element of column j, less the products of the columns before it.
VALUE eliminated(uint row, uint j) {
    VALUE x = get_a(row, j);
    [[dont_unroll]] for (uint k = 0u; k < j; k += DEPTH) {
        [[unroll]] for (int d = 0; d < DEPTH; d++) {
            VALUE next = less_product(x, get_a(row, k + d), conj(get_a(j, k + d)));
            x = k + d < j ? next : x;
        }
    }
    return x;
}

void main() {
    if (!join_team()) return;
    [[dont_unroll]] for (uint j = 0u; j < rows_a(); j++) {
        // Each member works this out, which costs less than passing it round.
        REAL pivot = real_part(eliminated(j, j)), root = m_sqrt(pivot);
        [[dont_unroll]] for (uint row = j + 1u + me; row < rows_a(); row += TEAM) {
            set_a(row, j, over(eliminated(row, j), from_real(root)));
        }
        meet();
        if (me == 0u) {
            set_a(j, j, from_real(root));
            set_bits_pivots(j, 0u, encode_real(pivot));
        }
    }
}
