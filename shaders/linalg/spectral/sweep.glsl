// Some sweeps of the implicit QR algorithm on a real matrix that is symmetric tridiagonal, or else
// upper bidiagonal. An invocation takes a matrix, and logs its rotations for rotate.glsl.
//
// A sweep chases a bulge through the last block that no negligible element splits, from its greater
// end to its lesser, as graded matrices need. Rows are counted from where it starts.

#include "linalg/spectral/scaled.glsl"

CONSTANT(bool, BIDIAGONAL) = false;
PARAMETER(uint, sweep_count);
PARAMETER(bool, logs);

uint sweep;
int first, direction, steps;

// The diagonal, and the off-diagonal element between the rows k and k + 1.
REAL d(int k) { return get_bands(0, first + k * direction); }
REAL e(int k) { return get_bands(1, first + k * direction - int(direction < 0)); }
void set_d(int k, REAL x) { set_bands(0, first + k * direction, x); }
void set_e(int k, REAL x) { set_bands(1, first + k * direction - int(direction < 0), x); }

// Those from the left come first. Upwards, a sweep sees the transpose, which exchanges the sides.
void log_rotation(int k, bool on_right, REAL2 turn) {
    uint side = uint(BIDIAGONAL && on_right == (direction > 0));
    if (logs()) set_bits_rotations(side * sweep_count() + sweep, k, bits_of(turn));
}

// The cosine, which is not negative, and the sine of the rotation that takes (f, g) to (r, 0).
REAL2 givens(REAL f, REAL g, out REAL r) {
    REAL size = max(max(abs(f), abs(g)), SMALLEST_NORMAL);
    uint exponent = top_word(size) >> REAL_SHIFT << REAL_SHIFT;
    REAL2 v = REAL2(f, g) * with_top_word(REAL(0), top_word(TWO_TO(REAL_BIAS)) - exponent);
    REAL norm = m_sqrt(fma(v.x, v.x, v.y * v.y)) * (f < 0 ? -1 : 1);
    r = v.y == 0 ? f : norm * with_top_word(REAL(0), exponent);
    return v.y == 0 ? REAL2(1, 0) : REAL2(quotient(v.x, norm), quotient(v.y, norm));
}

// A NaN is, so that it ends the iteration.
bool is_negligible(REAL between, REAL above, REAL below) {
    REAL tolerance = BIDIAGONAL ? 5 * EPSILON : EPSILON / 2;
    REAL bound = max(tolerance * tolerance * abs(above * below), NEGLIGIBLE * NEGLIGIBLE);
    return !(between * between > bound);
}

// A symmetric 2x2 block takes one rotation. Of the four that would do, this is LAPACK's.
void diagonalize_pair() {
    REAL a = d(0), b = e(0), c = d(1), gap = a - c, r;
    REAL2 turn = givens(gap + m_hypot(gap, 2 * b) * (gap < 0 ? -1 : 1), 2 * b, r);
    REAL change = b * quotient(turn.y, turn.x);
    bool swaps = (a + c < 0) != (gap < 0);
    turn = swaps ? REAL2(-turn.y, turn.x) : -turn;
    log_rotation(0, true, gap == 0 && b > 0 ? -turn : turn);
    set_d(0, swaps ? c - change : a + change);
    set_d(1, swaps ? a + change : c - change);
    set_e(0, REAL(0));
}

// With Wilkinson's shift.
void tridiagonal_sweep() {
    REAL last = e(steps - 1), half_gap = (d(steps - 1) - d(steps)) / 2;
    REAL offset = last * (last / (half_gap + copy_sign(m_hypot(half_gap, last), half_gap)));
    REAL here = d(0), lead = here - d(steps) + offset, r;
    REAL2 turn = REAL2(1);
    for (int k = 0; k < steps; k++) {
        REAL2 coupling = turn * e(k);  // what is left of it, and the bulge
        REAL next = d(k + 1);
        turn = givens(lead, coupling.y, r);
        log_rotation(k, true, turn);
        if (k > 0) set_e(k - 1, r);
        r = (next - here) * turn.y + 2 * turn.x * coupling.x;
        set_d(k, here + turn.y * r);
        here = next - turn.y * r;
        lead = turn.x * r - coupling.x;
    }
    set_d(steps, here);
    set_e(steps - 1, lead);
}

// Golub and Kahan's, shifted by the lesser singular value of the last 2x2 block.
void bidiagonal_sweep() {
    REAL a = abs(d(steps - 1)), b = e(steps - 1), c = abs(d(steps));
    REAL shift = 2 * a * quotient(c, m_hypot(a + c, b) + m_hypot(a - c, b));
    REAL here = d(0), coupling = e(0), r;
    REAL lead = (abs(here) - shift) * (sign(here) + shift / here), bulge = coupling;
    for (int k = 0; k < steps; k++) {
        REAL next = d(k + 1), beyond = e(min(k + 1, steps - 1));
        REAL2 right = givens(lead, bulge, r);
        if (k > 0) set_e(k - 1, r);
        REAL2 left = givens(right.x * here + right.y * coupling, right.y * next, r);
        set_d(k, r);
        log_rotation(k, true, right);
        log_rotation(k, false, left);
        coupling = right.x * coupling - right.y * here;
        next *= right.x;
        lead = left.x * coupling + left.y * next;
        here = left.x * next - left.y * coupling;
        bulge = left.y * beyond;
        coupling = left.x * beyond;
    }
    set_d(steps, here);
    set_e(steps - 1, lead);
}

// Demmel and Kahan's, which subtracts nothing. It keeps tiny singular values, and deflates zeros.
void unshifted_sweep() {
    REAL2 right = REAL2(1, 0), left = right;
    REAL here = d(0), r;
    for (int k = 0; k < steps; k++) {
        right = givens(here * right.x, e(k), r);
        if (k > 0) set_e(k - 1, left.y * r);
        here = d(k + 1);
        left = givens(left.x * r, here * right.y, r);
        set_d(k, r);
        log_rotation(k, true, right);
        log_rotation(k, false, left);
    }
    set_d(steps, here * right.x * left.x);
    set_e(steps - 1, here * right.x * left.y);
}

void main() {
    if (!take_task(invocation_number())) return;
    // Progress is the values that have converged, and of the last block the rows from its top to the
    // matrix's end, and its direction, which it keeps while it shrinks.
    int n = int(columns_bands()), high = n - 1 - int(bits_progress(0, 0));
    if (high < 0) {
        set_bits_spans(0, 0, uvec2(0));
        return;
    }
    int top = n - int(bits_progress(0, 1)), heading = int(bits_progress(0, 2));

    for (sweep = 0u; sweep < sweep_count(); sweep++) {
        first = 0, direction = 1;
        int low = high;
        REAL below = abs(d(low)), least = below, greatest = below;
        while (low > 0) {
            REAL above = abs(d(low - 1)), between = abs(e(low - 1));
            if (is_negligible(between, above, below)) {
                set_e(low - 1, REAL(0));
                if (low < high) break;
                high--, least = greatest = above;
            } else {
                least = min(least, above), greatest = max(greatest, max(above, between));
            }
            low--, below = above;
        }
        steps = high - low;
        if (steps == 0) {
            high = -1;
            break;
        }

        REAL upper = abs(d(low)), lower = abs(d(high));
        if (high < top) heading = upper > lower || (BIDIAGONAL && upper == lower) ? 1 : -1;
        top = low;
        direction = !BIDIAGONAL && steps == 1 ? 1 : heading;
        first = direction > 0 ? low : high;
        if (logs()) set_bits_spans(sweep, 0, uvec2(first, direction * steps));

        if (!BIDIAGONAL) {
            if (steps == 1) diagonalize_pair();
            else tridiagonal_sweep();
        } else {
            if (least <= greatest * TWO_TO(-REAL_DIGITS / 2)) unshifted_sweep();
            else bidiagonal_sweep();
        }
    }
    if (logs() && sweep < sweep_count()) set_bits_spans(sweep, 0, uvec2(0));
    set_bits_progress(0, 0, n - 1 - high);
    set_bits_progress(0, 1, n - top);
    set_bits_progress(0, 2, heading);
}
