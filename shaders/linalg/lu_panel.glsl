// LU with partial pivoting of a panel: the columns from `first` up to `end` of a square matrix,
// from the diagonal down. The panel's own elements are eliminated, and whole rows are exchanged.
// In Crout's order an element is finished at one visit, so the inner loop stores nothing.
//
// `order` follows the exchanges. `pivots` gets U's diagonal, negated at each exchange.

#include "linalg/team.glsl"
#include "linalg/elimination.glsl"

PARAMETER(uint, first);
PARAMETER(uint, end);

struct Pivot {
    VALUE value;
    REAL merit;
    uint row;
};

Pivot better(Pivot a, Pivot b) {
    bool wins = b.merit > a.merit || (b.merit == a.merit && b.row < a.row);
    return Pivot(wins ? b.value : a.value, wins ? b.merit : a.merit, wins ? b.row : a.row);
}

TEAM_REDUCTION(best_of_team, Pivot, better)

// An element after the panel's steps before step j.
VALUE eliminated(uint row, uint column, uint j) {
    VALUE x = get_a(row, column);
    [[dont_unroll]] for (uint k = first(); k < j; k += DEPTH) {
        [[unroll]] for (int d = 0; d < DEPTH; d++) {
            VALUE next = less_product(x, get_a(row, k + d), get_a(k + d, column));
            x = k + d < j ? next : x;
        }
    }
    return x;
}

void exchange_rows(uint j, uint other) {
    [[dont_unroll]] for (uint column = me; column < columns_a(); column += TEAM) {
        VALUE upper = get_a(j, column), lower = get_a(other, column);
        set_a(j, column, lower);
        set_a(other, column, upper);
    }
    if (me == 0u) {
        uint upper = bits_order(j, 0u), lower = bits_order(other, 0u);
        set_bits_order(j, 0u, lower);
        set_bits_order(other, 0u, upper);
    }
}

void main() {
    if (!join_team()) return;
    if (first() == 0u) {
        [[dont_unroll]] for (uint row = me; row < rows_a(); row += TEAM) set_bits_order(row, 0u, row);
    }
    [[dont_unroll]] for (uint j = first(); j < end(); j++) {
        Pivot pivot = Pivot(VALUE(0), REAL(-1), j);
        [[dont_unroll]] for (uint row = j + me; row < rows_a(); row += TEAM) {
            VALUE x = eliminated(row, j, j);
            set_a(row, j, x);
            pivot = better(pivot, Pivot(x, merit_of(x), row));
        }
        pivot = best_of_team(pivot);
        meet();
        if (pivot.row != j) exchange_rows(j, pivot.row);
        if (me == 0u) set_pivots(j, 0u, pivot.row != j ? -pivot.value : pivot.value);
        meet();
        [[dont_unroll]] for (uint column = j + 1u + me; column < end(); column += TEAM) {
            set_a(j, column, eliminated(j, column, j));
        }
        VALUE divisor = divisor_for(pivot.value);
        [[dont_unroll]] for (uint row = j + 1u + me; row < rows_a(); row += TEAM) {
            set_a(row, j, over(get_a(row, j), divisor));
        }
        meet();
    }
}
