// Householder QR of `a` in place, in LAPACK's form: R on and above the diagonal, which is real, the
// reflectors' vectors below it, and their factors in `tau`.

#include "linalg/team.glsl"
#include "linalg/elimination.glsl"
#include "linalg/reflection.glsl"

TEAM_REDUCTION(team_maximum, REAL, max)

VALUE reflector(uint row, uint j) { return get_a(row, j); }

// Replace column j with the reflector that clears it below the diagonal, and return its factor.
// The column is scaled first, so that its squares neither overflow nor underflow.
VALUE make_reflector(uint j) {
    VALUE head = get_a(j, j);
    REAL largest = REAL(0), squares = REAL(0);
    [[dont_unroll]] for (uint row = j + 1u + me; row < rows_a(); row += TEAM) {
        largest = max(largest, merit_of(get_a(row, j)));
    }
    largest = team_maximum(largest);
    REAL scale = scale_for(max(largest, merit_of(head)));
    [[dont_unroll]] for (uint row = j + 1u + me; row < rows_a(); row += TEAM) {
        precise VALUE x = get_a(row, j) * scale;
        squares += squared_modulus(x);
    }
    precise VALUE alpha = head * scale;
    squares = real_part(team_sum(from_real(squares))) + squared_modulus(alpha);
    if (largest == 0 && imaginary_part(head) == 0) return VALUE(0);

    VALUE beta = from_real(-copy_sign(m_sqrt(squares), real_part(alpha)));
    [[dont_unroll]] for (uint row = j + 1u + me; row < rows_a(); row += TEAM) {
        precise VALUE x = get_a(row, j) * scale;
        set_a(row, j, over(x, alpha - beta));
    }
    if (me == 0u) set_a(j, j, over(beta, from_real(scale)));
    return over(beta - alpha, beta);
}

void main() {
    if (!join_team()) return;
    [[dont_unroll]] for (uint j = 0u; j < rows_tau(); j++) {
        VALUE tau = make_reflector(j);
        if (me == 0u) set_tau(j, 0u, tau);
        meet();
        reflect_columns(j, conj(tau), j + 1u);
    }
}
