// Writes to `a` the first columns of Q, the product of the reflectors in `v` and `tau`.

#include "linalg/team.glsl"
#include "linalg/reflection.glsl"

VALUE reflector(uint row, uint j) { return get_v(row, j); }

void main() {
    if (!join_team()) return;
    [[dont_unroll]] for (uint row = me / ACROSS; row < rows_a(); row += DOWN) {
        [[dont_unroll]] for (uint column = me % ACROSS; column < columns_a(); column += ACROSS) {
            set_a(row, column, from_real(REAL(row == column)));
        }
    }
    meet();
    // From the last, since each then leaves the columns before its own as they are.
    [[dont_unroll]] for (uint done = 0u; done < rows_tau(); done++) {
        uint j = rows_tau() - 1u - done;
        reflect_columns(j, get_tau(j, 0u), j);
    }
}
