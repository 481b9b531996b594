// Some sweeps of Francis's double-shift QR algorithm, which takes a complex Hessenberg matrix H to
// its triangular Schur form. Where rows are wider than H, the rest is Z^H, and the form is kept
// whole. Otherwise only its diagonal is right.
//
// A real matrix stays exactly real in the blocks that have yet to converge, since only the last
// step on a 2x2 block is complex. So its eigenvalues are exactly real, or exact conjugates.
//
// All members of a team read the same elements to make their decisions, and so reach the same barriers.

#include "linalg/spectral/scaled.glsl"
#include "linalg/team.glsl"

#define get get_work
#define set set_work

PARAMETER(uint, sweep_count);

// Sweeps with no new eigenvalue after which a shift is exceptional, and after which an element need
// only be small beside the whole matrix.
const uint STUCK = 10u, DESPERATE = 30u;

uint stalled;

// The element to the left of (k, k), by the test of Ahues and Tisseur. A NaN is negligible.
bool is_negligible(int k) {
    VALUE above = get(k - 1, k - 1), below = get(k, k);
    REAL lower = sum_of_parts(get(k, k - 1)), upper = sum_of_parts(get(k - 1, k));
    bool is_small = lower <= EPSILON * (sum_of_parts(above) + sum_of_parts(below));
    REAL harmless = EPSILON * sum_of_parts(below) * sum_of_parts(above - below);
    REAL bound = stalled < DESPERATE ? NEGLIGIBLE : EPSILON * SCALE;
    return !(lower > bound) || (is_small && (lower * upper <= harmless || stalled >= STUCK));
}

// The eigenvalues of a 2x2 block. The second is the nearer to its last element.
struct Pair {
    VALUE first, second;
    VALUE lead;  // with the subdiagonal element, the first one's eigenvector
    bool are_conjugate;
};

Pair pair_at(int k) {
    VALUE a = get(k, k), b = get(k, k + 1), c = get(k + 1, k), d = get(k + 1, k + 1);
    VALUE half_gap = (a - d) / 2, product = times(b, c);
    VALUE discriminant = multiply_add(half_gap, half_gap, product), root = m_sqrt(discriminant);
    if (REAL2(a.y, b.y) == REAL2(0) && REAL2(c.y, d.y) == REAL2(0) && discriminant.x < 0) {
        VALUE first = VALUE((a.x + d.x) / 2, abs(root.y));
        return Pair(first, conj(first), VALUE(half_gap.x, first.y), true);
    }
    VALUE lead = half_gap + (dot(half_gap, root) < 0 ? -root : root);
    VALUE change = lead == VALUE(0) ? lead : m_divide(product, lead);
    return Pair(a + change, d - change, lead, false);
}

// The first column of (H - centre)^2 + spread^2, whose shifts are centre ± i spread.
void start_bulge(int low, int high, Pair last, out VALUE x[3]) {
    VALUE centre = last.are_conjugate ? from_real(last.second.x) : last.second;
    REAL spread = last.are_conjugate ? last.first.y : 0;
    if (stalled % STUCK == 0u) {
        bool at_top = stalled % (2u * STUCK) != 0u;
        int k = at_top ? low : high - 2, corner = at_top ? low : high;
        REAL size = sum_of_parts(get(k + 1, k)) + sum_of_parts(get(k + 2, k + 1));
        centre = get(corner, corner) + from_real(0.75 * size);
        spread = 0.6614 * size;
    }
    VALUE a = get(low, low) - centre, d = get(low + 1, low + 1) - centre, c = get(low + 1, low);
    REAL inverse = 1 / (sum_of_parts(a) + spread + sum_of_parts(c));
    c *= inverse;
    x[0] = times(a, a * inverse) + from_real(spread * (spread * inverse));
    x[0] = multiply_add(c, get(low, low + 1), x[0]);
    x[1] = times(c, a + d);
    x[2] = times(c, get(low + 2, low + 1));
}

// Reflect two or three elements, which start at `at` and lie `along` a column or a row.
void reflect_at(ivec2 at, ivec2 along, bool has_third, VALUE tau, VALUE v1, VALUE v2, REAL2 signs) {
    ivec2 second = at + along, third = has_third ? second + along : second;
    VALUE a0 = get(at.x, at.y), a1 = get(second.x, second.y), a2 = get(third.x, third.y);
    VALUE weight = -times(tau, multiply_add(conj(v2), a2, multiply_add(conj(v1), a1, a0)));
    set(at.x, at.y, signs.x * (a0 + weight));
    set(second.x, second.y, signs.y * multiply_add(weight, v1, a1));
    if (has_third) set(third.x, third.y, multiply_add(weight, v2, a2));
}

// Chase a bulge through the block from `low` to `high`, or split it if it is 2x2.
void sweep_block(int low, int high) {
    bool is_whole = columns_work() > rows_work(), splits = high == low + 1;
    int top = is_whole ? 0 : low, end = is_whole ? int(columns_work()) : high + 1;
    Pair last = pair_at(high - 1);
    VALUE x[3] = {last.lead, get(high, high - 1), VALUE(0)};
    if (!splits) start_bulge(low, high, last, x);
    // These make a rotation of the reflector that splits, for eigenvectors with LAPACK's signs.
    REAL2 signs = splits ? REAL2(-1, 1) * copy_sign(REAL(1), last.lead.x) : REAL2(1);
    meet();
    if (me == 0u && low > 0) set(low, low - 1, VALUE(0));

    for (int k = low; k < high; k++) {
        bool has_third = k + 2 <= high;
        if (k > low) {
            x[0] = get(k, k - 1), x[1] = get(k + 1, k - 1);
            x[2] = has_third ? get(k + 2, k - 1) : VALUE(0);
        }
        int exponent;
        significand(max(max(greater_part(x[0]), greater_part(x[1])), greater_part(x[2])), exponent);
        [[unroll]] for (int i = 0; i < 3; i++) x[i] = times_two_to(x[i], -exponent);
        Reflector h = reflector(x[0], squared_modulus(x[1]) + squared_modulus(x[2]));
        VALUE v1 = times(x[1], h.scale), v2 = times(x[2], h.scale);

        for (int column = k + int(me); column < end; column += int(TEAM))
            reflect_at(ivec2(k, column), ivec2(1, 0), has_third, conj(h.tau), v1, v2, signs);
        meet();
        for (int row = top + int(me); row <= min(k + 3, high); row += int(TEAM))
            reflect_at(ivec2(row, k), ivec2(0, 1), has_third, h.tau, conj(v1), conj(v2), signs);
        if (me == 0u && k > low) {
            set(k, k - 1, from_real(times_two_to(h.beta, exponent)));
            set(k + 1, k - 1, VALUE(0));
            if (has_third) set(k + 2, k - 1, VALUE(0));
        }
        meet();
    }
    if (me == 0u && splits) {
        set(low, low, last.first);
        set(high, high, last.second);
        set(high, low, VALUE(0));
    }
    meet();
}

void main() {
    if (!join_team()) return;
    int last = int(rows_work()) - 1, high = last - int(bits_progress(0, 0));
    stalled = bits_progress(0, 1);
    if (high < 0) return;
    meet();

    for (uint sweep = 0u; sweep < sweep_count(); sweep++) {
        int low = high;
        for (; low > 0; low--) {
            if (!is_negligible(low)) continue;
            if (low < high) break;
            high--, stalled = 0u;
        }
        if (low == high) {
            high = -1;
            break;
        }
        stalled++;
        sweep_block(low, high);
    }
    if (me == 0u) {
        set_bits_progress(0, 0, uint(last - high));
        set_bits_progress(0, 1, stalled);
    }
}
