// Applies a Householder reflection to `a`. The including file defines reflector(row, j), an element
// of the vector v of step j. That has zeros above row j and a one in it, which are never asked for.

VALUE reflector(uint row, uint j);

#define PLUS(a, b) (a + b)
TEAM_REDUCTION(team_sum, VALUE, PLUS)

// Multiply the columns from `first` on by I - tau v v^H. Each column of the team takes one at a time.
void reflect_columns(uint j, VALUE tau, uint first) {
    // Where DOWN is 1, this lets a compiler see that the loads of v are uniform.
    uint below = j + 1u + (DOWN > 1u ? me / ACROSS : 0u);
    [[dont_unroll]] for (uint left = first; left < columns_a(); left += ACROSS) {
        uint column = left + me % ACROSS;
        VALUE head = get_a(j, column), sums[DEPTH];
        [[unroll]] for (int d = 0; d < DEPTH; d++) sums[d] = VALUE(0);
        [[dont_unroll]] for (uint start = below; start < rows_a(); start += DEPTH * DOWN) {
            [[unroll]] for (int d = 0; d < DEPTH; d++) {
                uint row = start + d * DOWN;
                VALUE next = multiply_add(conj(reflector(row, j)), get_a(row, column), sums[d]);
                sums[d] = row < rows_a() ? next : sums[d];
            }
        }
        VALUE sum = team_sum_down((sums[0] + sums[1]) + (sums[2] + sums[3]));
        VALUE share = times(tau, head + sum);
        if (column < columns_a() && tau != VALUE(0)) {
            if (me < ACROSS) set_a(j, column, head - share);
            [[dont_unroll]] for (uint start = below; start < rows_a(); start += DEPTH * DOWN) {
                VALUE next[DEPTH];
                [[unroll]] for (int d = 0; d < DEPTH; d++) {
                    uint row = start + d * DOWN;
                    next[d] = multiply_add(reflector(row, j), -share, get_a(row, column));
                }
                [[unroll]] for (int d = 0; d < DEPTH; d++) {
                    if (start + d * DOWN < rows_a()) set_a(start + d * DOWN, column, next[d]);
                }
            }
        }
    }
    meet();
}
