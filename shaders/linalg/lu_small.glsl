// Gaussian elimination with partial pivoting in one invocation's registers. Beside the matrix stand
// a column of `b` if SOLVES, the identity if INVERTS, and else nothing. `x` gets the solutions, and
// `pivots` U's diagonal, negated at each exchange of rows.

#include "linalg/elimination.glsl"

CONSTANT(int, SIZE) = 1;
#if defined(SOLVES)
const int WIDTH = SIZE + 1;
#elif defined(INVERTS)
const int WIDTH = 2 * SIZE;
#else
const int WIDTH = SIZE;
#endif

VALUE m[SIZE][WIDTH];

// Every loop here runs over a whole axis, since some compilers unroll no others.
#define EACH_ROW(i, condition) [[unroll]] for (int i = 0; i < SIZE; i++) if (condition)
#define EACH_COLUMN(k, condition) [[unroll]] for (int k = 0; k < WIDTH; k++) if (condition)

VALUE given(int row, int column) {
    if (column < SIZE) return get_a(row, column);
#ifdef SOLVES
    return get_b(row, 0u);
#else
    return from_real(REAL(column - SIZE == row));
#endif
}

void eliminate(int j) {
    int chosen = j;
    REAL best = REAL(-1);
    EACH_ROW(i, i >= j) {
        REAL merit = merit_of(m[i][j]);
        chosen = merit > best ? i : chosen;
        best = max(best, merit);
    }
    // By selection, since an index would put the matrix in memory.
    EACH_ROW(i, i > j) EACH_COLUMN(k, k >= j) {
        VALUE upper = m[j][k], lower = m[i][k];
        m[j][k] = i == chosen ? lower : upper;
        m[i][k] = i == chosen ? upper : lower;
    }
    VALUE pivot = m[j][j];
    set_pivots(j, 0u, chosen != j ? -pivot : pivot);
    EACH_ROW(i, i > j) {
        VALUE factor = over(m[i][j], divisor_for(pivot));
        EACH_COLUMN(k, k > j) m[i][k] = less_product(m[i][k], factor, m[j][k]);
    }
}

void substitute(int j) {
#if defined(SOLVES) || defined(INVERTS)
    EACH_COLUMN(k, k >= SIZE) {
        VALUE x = over(m[j][k], m[j][j]);
        set_x(j, k - SIZE, x);
        EACH_ROW(i, i < j) m[i][k] = multiply_add(m[i][j], -x, m[i][k]);
    }
#endif
}

void main() {
    if (!take_task(invocation_number())) return;
    EACH_ROW(i, true) EACH_COLUMN(k, true) m[i][k] = given(i, k);
    EACH_ROW(j, true) eliminate(j);
    EACH_ROW(j, true) substitute(SIZE - 1 - j);
}
