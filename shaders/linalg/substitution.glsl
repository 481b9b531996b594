// Forward substitution: an invocation replaces one column `x` with the solution of t y = x, where
// `t` is lower triangular. It keeps HELD rows in registers, so each element of y is loaded rarely.

#include "linalg/elimination.glsl"

// All the tasks have one triangle. A compiler then knows that its loads are uniform.
CONSTANT(bool, ONE_TRIANGLE) = false;
PARAMETER(bool, has_unit_diagonal);

const int HELD = 8 / (1 + IS_COMPLEX), DEPTH = 2;

void main() {
    if (!take_task(invocation_number())) return;
    if (ONE_TRIANGLE) corners[1] = first_position(1);
    [[dont_unroll]] for (uint top = 0u; top < rows_x(); top += HELD) {
        VALUE rest[HELD];
        [[unroll]] for (int i = 0; i < HELD; i++) rest[i] = get_x(top + i, 0u);
        [[dont_unroll]] for (uint k = 0u; k < top; k += DEPTH) {
            [[unroll]] for (int d = 0; d < DEPTH; d++) {
                VALUE y = get_x(k + d, 0u);
                [[unroll]] for (int i = 0; i < HELD; i++) {
                    rest[i] = multiply_add(get_t(top + i, k + d), -y, rest[i]);
                }
            }
        }
        [[unroll]] for (int j = 0; j < HELD; j++) {
            VALUE divided = over(rest[j], get_t(top + j, top + j));
            VALUE y = has_unit_diagonal() ? rest[j] : divided;
            if (top + j < rows_x()) set_x(top + j, 0u, y);
            [[unroll]] for (int i = 0; i < HELD; i++) {
                if (i > j) rest[i] = multiply_add(get_t(top + i, top + j), -y, rest[i]);
            }
        }
    }
}
